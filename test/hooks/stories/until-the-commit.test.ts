import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

const filesIn = (git: (...args: string[]) => string, revision = "HEAD") =>
  git("show", "--name-only", "--format=", revision).trim().split("\n");

test("a new file is refused once to each way of making one of that name", async () => {
  const { a, b, newcomer, text } = await stage();
  await a.write("retry.ts", "export const retry = 3;\n");
  await a.stop();
  const ways = [
    () => b.write("retry.ts", "other\n"),
    async () => (await newcomer("codex")).write("retry.ts", "other\n"),
    async () => (await newcomer()).run("cp b.ts retry.ts"),
    async () => (await newcomer()).run("cat > retry.ts <<'EOF'\nother\nEOF"),
  ];
  for (const way of ways) expect((await way()).deny).toMatch(/once.*export const retry = 3/s);
  expect(text("retry.ts")).toContain("retry");
  expect((await b.write("retry.ts", "other\n")).deny).toBeUndefined();
  await a.turn();
  expect(await a.run("kiwi restore retry.ts --list")).toMatchObject({ status: 0 });
});

test.each(["git show HEAD:a.ts > a.ts", "cp $BACKUP a.ts"])(
  "%s over a stopped agent's lines is refused once",
  async (command) => {
    const { a, b } = await stage();
    const spelled = command.replace("$BACKUP", join(scratch({ backup: FILES["a.ts"] }), "backup"));
    await a.edit("a.ts", "a1\n", "precious\n");
    await a.stop();
    expect((await b.run(spelled)).deny).toMatch(/once.*precious/s);
    expect((await b.run(spelled)).status).toBe(0);
    expect((await a.turn()).context).toContain("kiwi restore a.ts");
  },
);

test("older text over a person's save is refused once, unless the agent has read it", async () => {
  const { a, save } = await stage();
  await a.write("a.ts", "first\n");
  save("a.ts", "first\nsaved\n");
  expect((await a.write("a.ts", "second\n")).deny).toMatch(/once.*\+2: \(not shown\)/s);
  expect((await a.write("a.ts", "second\nsaved\n")).deny).toBeUndefined();
  save("a.ts", "second\nsaved\nagain\n");
  await a.read("a.ts");
  expect(await a.write("a.ts", "third\n")).toMatchObject({
    deny: undefined,
    context: undefined,
    warning: expect.stringContaining("kiwi restore a.ts"),
  });
});

test("git add -A and commit is refused once, and kiwi commit takes the caller's file alone", async () => {
  const { a, b, git } = await stage(FILES, { init: true });
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.write("new.ts", "by a\n");
  await a.stop();
  await b.edit("b.ts", "b1\n", "by b\n");
  const sweep = "git add -A && git commit -qm all";
  expect((await b.run(sweep)).deny).toMatch(/once.*kiwi commit/);
  expect((await b.run("kiwi commit -m mine")).status).toBe(0);
  expect(filesIn(git)).toEqual(["b.ts"]);
  // Once is once for the hook and the guard together.
  expect(await b.run(sweep)).toMatchObject({ deny: undefined, status: 0 });
  expect((await a.turn()).context).toMatch(new RegExp(`committed by ${b.name}`));
});

test("the guard refuses a commit that the hook could not foresee", async () => {
  const { a, b, sh } = await stage(FILES, { init: true });
  const hidden = `sh ${join(scratch({ "ship.sh": "git add -A && git commit -qm all" }), "ship.sh")}`;
  await a.edit("a.ts", "a1\n", "by a\n");
  for (const _ of [1, 2])
    expect(await b.run(hidden)).toMatchObject({ status: 1, printed: expect.stringMatching(/kiwi commit.*by a/s) });
  await a.stop();
  expect(await b.run(hidden)).toMatchObject({ status: 1, printed: expect.stringContaining("once") });
  expect((await b.run(hidden)).status).toBe(0);
  await a.turn();
  await a.edit("b.ts", "b1\n", "by a\n");
  expect(await sh("git commit -qam mine")).toMatchObject({ status: 0, stderr: expect.stringContaining("warning") });
  expect(await a.listen()).toBeUndefined();
});

test("staging one's own lines before another edits the file still allows a plain commit", async () => {
  const { a, b, git } = await stage(FILES, { init: true });
  await b.edit("a.ts", "a1\n", "by b\n");
  await b.run("git add a.ts");
  await a.edit("a.ts", "a9\n", "by a\n");
  expect(await b.run("git commit -qm mine")).toMatchObject({ deny: undefined, status: 0 });
  expect(git("show", "HEAD:a.ts")).not.toContain("by a");
});

test("after a bare git add -A, two commits at once each hold their own lines of one file", async () => {
  const { a, b, git } = await stage(FILES, { init: true });
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "a2\n", "by b\n");
  await b.run("git add -A");
  const results = await Promise.all([a.run("kiwi commit -m a"), b.run("kiwi commit -m b")]);
  expect(results).toMatchObject([
    { status: 0, context: undefined },
    { status: 0, context: undefined },
  ]);
  for (const revision of ["HEAD", "HEAD^"]) {
    const [subject, ...patch] = git("show", "--format=%s", "-U0", revision).split("\n");
    expect(patch.filter((line) => /^\+by/.test(line))).toEqual([`+by ${subject}`]);
  }
  expect(git("status", "--porcelain")).toBe("");
});

test("a sub-agent edits under its parent, but does not discard its work", async () => {
  const { a } = await stage();
  await a.edit("a.ts", "a1\n", "by parent\n");
  const sub = await a.subAgent("one");
  for (const command of ["git stash", "git reset --hard", "git checkout -- ."]) {
    for (const _ of [1, 2]) expect((await sub.run(command)).deny).toContain("by parent");
  }
  expect((await sub.edit("a.ts", "by parent\n", "by child\n")).deny).toBeUndefined();
});

test("a parent hears when its sub-agent overwrites lines that may be the parent's", async () => {
  const { a, save } = await stage();
  save("make.sh", "echo made > made.ts");
  await a.run("sh make.sh");
  const sub = await a.subAgent("one");
  expect((await sub.write("made.ts", "other\n")).deny).toContain("once");
  await sub.write("made.ts", "other\n");
  expect(await a.listen()).toContain("kiwi restore made.ts");
});

test.each(["git switch other", "git switch -c new", "git checkout other"])(
  "%s under another's changes is refused once",
  async (command) => {
    const { a, b, git } = await stage();
    git("branch", "other");
    await a.edit("a.ts", "a1\n", "by a\n");
    expect((await b.run(command)).deny).toContain("once");
    await a.edit("a.ts", "a2\n", "more\n");
    expect(await b.run(command)).toMatchObject({ status: 0, context: undefined });
    expect((await a.run("git commit -qam mine")).deny).toContain("switched under you, from main to");
    expect((await a.run("git commit -qam mine")).status).toBe(0);
  },
);

test.each(["claude", "gemini"] as const)("%s hears once that a person switched the branch", async (agent) => {
  const { a, git } = await stage(FILES, { agents: [agent, agent] });
  git("switch", "-qc", "other");
  const { deny, context } = await a.edit("a.ts", "a1\n", "by a\n");
  expect(deny ?? context).toContain("from main to other");
  expect(await a.edit("b.ts", "b1\n", "by a\n")).toMatchObject({ deny: undefined, context: undefined });
});

test("a command that moves HEAD is refused only if it would rewrite a claimed file", async () => {
  const { a, b, git, save } = await stage();
  for (const name of ["a", "b"]) {
    git("switch", "-qc", `with-${name}`, "main");
    save(`${name}.ts`, "changed\n");
    git("commit", "-qam", name);
  }
  git("switch", "-q", "main");
  await a.run("kiwi claim a.ts");
  for (const verb of ["switch", "checkout", "reset --hard", "merge", "rebase", "cherry-pick"]) {
    expect((await b.shell(`git ${verb} with-a`)).deny, verb).toContain(`a.ts is held by ${a.name}`);
    expect((await b.shell(`git ${verb} with-b`)).deny, verb).toBeUndefined();
  }
});

test.each(["git commit -q --amend -m other", "git reset -q --hard HEAD^"])(
  "%s on another's commit is refused once",
  async (command) => {
    const { a, b, git } = await stage();
    await b.edit("b.ts", "b1\n", "by b\n");
    await b.run(command.includes("amend") ? "git commit -qam mine" : "kiwi commit -m mine");
    const id = git("rev-parse", "HEAD").slice(0, 12);
    expect((await a.run(command)).deny).toMatch(new RegExp(`once.*${id} \\(${b.name}`));
    expect((await a.run(command)).status).toBe(0);
    expect(await b.listen()).toContain(`git cherry-pick ${id}`);
  },
);

test("the guard refuses an amend that a script makes once, and once counts for it and the hook together", async () => {
  const { a, b, json } = await stage(FILES, { init: true });
  const amend = "git commit -q --amend -m other";
  const hidden = `sh ${join(scratch({ "amend.sh": amend }), "amend.sh")}`;
  for (const [line, command] of [
    ["b1", hidden],
    ["b2", amend],
  ] as const) {
    await b.edit("b.ts", `${line}\n`, "by b\n");
    await b.run("git commit -qam mine");
    const { deny, printed } = await a.run(command);
    expect(deny ?? printed).toMatch(/once.*another's commit/);
    expect((await a.run(command)).status).toBe(0);
    expect((await b.listen())?.match(/git cherry-pick/g)).toHaveLength(1);
  }
  const refusals = (await json("log")).events.filter(({ op }: any) => op === "refuse");
  expect(refusals.map(({ path }: any) => path)).toEqual(["./", "./"]);
});

test("a refusal names each kind of work at stake", async () => {
  const { a, b } = await stage();
  await b.edit("b.ts", "b1\n", "by b\n");
  await b.run("git commit -qam mine");
  await b.edit("b.ts", "b2\n", "more\n");
  await b.stop();
  expect((await a.run("git commit -qa --amend -m all")).deny).toMatch(
    /not yours: b\.ts \([^)]*\)\. .*\n.*\nAlso: .*another's commit/,
  );
});

test("a commit hook that kiwi commit has caught staging another's lines does not get them into a plain commit", async () => {
  const { a, b, root } = await stage(FILES, { init: true });
  fs.appendFileSync(join(root, ".git/hooks/pre-commit"), "\ngit add a.ts\n");
  await b.edit("a.ts", "a9\n", "by b\n");
  await b.run("git add a.ts");
  await a.edit("a.ts", "a1\n", "by a\n");
  expect((await b.run("kiwi commit -m mine")).printed).toContain("staged another's changes");
  expect((await b.run("git commit -m mine")).deny).toMatch(/until their author has committed.*by a/s);
});

test("another worktree's stash entry is refused once", async () => {
  const { b, worktree } = await stage();
  const a = await worktree("w").newcomer();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.run("git stash");
  for (const verb of ["pop", "drop", "clear"])
    expect((await b.run(`git stash ${verb}`)).deny).toMatch(/once.*stash entry/);
  expect(await a.run("git stash pop")).toMatchObject({ status: 0, context: undefined });
});

test.each(["rm -rf .claude/worktrees", "git clean -ffd", "git worktree remove --force .claude/worktrees/w"])(
  "%s is refused while an agent has changes in there",
  async (command) => {
    const { b, root, worktree } = await stage();
    const a = await worktree("w", join(root, ".claude/worktrees/w")).newcomer();
    await a.edit("a.ts", "a1\n", "by a\n");
    for (const _ of [1, 2]) expect((await b.run(command)).deny).toContain("by a");
  },
);

test("formatters, package managers and inline scripts are kept off another's files", async () => {
  const { a, b } = await stage({ ...FILES, "package.json": '{\n  "name": "x"\n}\n' });
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.edit("package.json", '"x"', '"y"');
  for (const command of ["prettier --write .", "npm install ms", `python3 -c "open('a.ts','w').write('x')"`]) {
    expect((await b.shell(command)).deny, command).toContain(a.name);
  }
  expect((await b.shell("npx prettier --write .")).deny).toMatch(/prettier --write FILE/);
  for (const command of ["prettier --check .", "prettier --write b.ts", `python3 -c "print(open('a.ts').read())"`]) {
    expect((await b.shell(command)).deny, command).toBeUndefined();
  }
});

test.each(["claude", "codex", "gemini"] as const)(
  "%s, alone with a person all day, never notices kiwi, and the person only where their own lines go",
  async (agent) => {
    const day = await stage({ ...FILES, "package.json": "{}\n" }, { init: true, agents: [agent, agent] });
    const { save, text, newcomer, root } = day;
    await day.a.quit();
    await day.b.quit();
    let a = await newcomer(agent);
    const heard: unknown[] = [a.briefing];
    const note = ({ deny, context, warning, status = 0, printed }: any) =>
      heard.push(deny, context, warning, status ? printed : undefined);
    const takesPersonsLines = (path: string, { warning, ...rest }: any) => {
      expect(warning).toMatch(new RegExp(`your uncommitted lines in ${path}.*kiwi restore ${path}`));
      note(rest);
    };
    save("a.ts", `${FILES["a.ts"]}the person's line\n`);
    save("draft.md", "a draft\n");
    note(await a.edit("a.ts", "the person's line\n", "the agent's line\n"));
    note(await a.read("draft.md"));
    takesPersonsLines("draft.md", await a.write("draft.md", "a better draft\n"));
    save("c.ts", `${FILES["c.ts"]}let  x\n`);
    note(
      await a.use({ kind: "shell", command: "npx prettier --write ." }, () => save("c.ts", `${FILES["c.ts"]}let x;\n`)),
    );
    note(
      await a.use({ kind: "shell", command: "npm install ms" }, () => save("package.json", '{"dependencies":{}}\n')),
    );
    takesPersonsLines("c.ts", await a.run("sed -i s/let/const/ c.ts"));
    note(await a.run("rm draft.md"));
    note(await a.run("git stash -q"));
    note(await a.run("git stash pop -q"));
    note(await a.run("git switch -qc feature"));
    note(await a.write("new.ts", "new\n"));
    note(await a.run("git add a.ts && git commit -qm first"));
    note(await a.stop());
    note(await a.quit());
    a = await newcomer(agent);
    heard.push(a.briefing);
    note(await a.run("git commit -q --amend -m reworded"));
    note(await a.edit("new.ts", "new\n", "newer\n"));
    note(await a.run("git add -A && git commit -qm all"));
    note(await a.run("git commit -q --amend -m everything"));
    note(await a.run("git switch -q main"));
    note(await a.stop());
    note(await a.turn());
    expect(heard.filter(Boolean)).toEqual([]);
    expect([text("new.ts"), fs.existsSync(join(root, "draft.md"))]).toEqual([undefined, false]);
  },
);

test("lines that a commit hook formats count as committed, and not as lost", async () => {
  const { a, root, save, sh, json } = await stage();
  const format = "#!/bin/sh\nsed 's/ *= */ = /;s/1$/1;/' a.ts > .git/t; cat .git/t > a.ts; git add a.ts\n";
  fs.writeFileSync(join(root, ".git/hooks/pre-commit"), format, { mode: 0o755 });
  save("a.ts", `${FILES["a.ts"]}let  person=1\n`);
  expect(await a.run("git commit -qam all")).toMatchObject({ status: 0, context: undefined, warning: undefined });
  await a.edit("a.ts", "a2\n", "let agent=1\n");
  await sh("git commit -qam all");
  expect((await a.run("sh -c :")).context).toBeUndefined();
  expect((await json("status")).lost).toEqual([]);
});

test("an agent hears nothing of the work that it shares with its sub-agents", async () => {
  const { a } = await stage(FILES, { init: true });
  await a.edit("a.ts", "a1\n", "by parent\n");
  for (const id of ["one", "two"]) {
    const sub = await a.subAgent(id);
    await sub.edit("a.ts", "by parent\n", `by parent, ${id}\nby parent\n`);
    await sub.run("sed -i s/one/1/ a.ts");
    await sub.write(`${id}.ts`, "by child\n");
    await sub.stop();
  }
  const heard = [
    await a.write("one.ts", "rewritten\n"),
    await a.edit("a.ts", "two", "2"),
    await a.run("git add -A && git commit -qm all"),
    await a.turn(),
  ];
  expect(heard.flatMap(({ deny, context, warning }) => deny ?? context ?? warning ?? [])).toEqual([]);
});

/** `main` and `side` have each changed the first line of `a.ts`, and `side` has changed `b.ts` too. */
async function withConflict() {
  const day = await stage();
  day.git("branch", "side");
  for (const branch of ["side", "main"]) {
    day.git("switch", "-q", branch);
    day.save("a.ts", FILES["a.ts"].replace("a1", branch));
    if (branch === "side") day.save("b.ts", "side\n");
    day.git("commit", "-qam", branch);
  }
  return day;
}

test.each([
  ["git merge side", "git merge --abort"],
  ["git pull --no-rebase . side", "git reset --hard"],
  ["git rebase side", "git rebase --abort"],
  ["git cherry-pick side", "echo resolved > a.ts"],
])("after a conflict in its own %s, an agent may %s", async (merge, way) => {
  const { a } = await withConflict();
  expect((await a.run(merge)).printed).toContain("CONFLICT");
  expect(await a.run(way)).toMatchObject({ deny: undefined, context: undefined, warning: undefined, status: 0 });
});

test("a person's resolution of a conflict is guarded, even if saved during a command", async () => {
  const { a, save } = await withConflict();
  await a.run("git merge side");
  await a.use({ kind: "shell", command: "npm test" }, () => save("a.ts", "resolved\n"));
  expect((await a.run("git merge --abort")).deny).toMatch(/once.*may not be yours.*\+1: \(not shown\)/s);
});

test("a refusal does not advise kiwi commit in a merge, or when that has just failed", async () => {
  const { a, b } = await withConflict();
  await a.write("new.ts", "one\ntwo\n");
  await b.edit("new.ts", "two\n", "two\nthree\n");
  const sweep = async () => (await b.run("git add -A && git commit -qm all")).deny;
  expect(await sweep()).toContain("kiwi commit");
  expect((await b.run("kiwi commit -m mine")).printed).toContain("cannot be separated");
  expect(await sweep()).toContain("until their author has committed");
  await a.quit();
  expect((await b.run("kiwi commit -m mine")).printed).toContain(`--by ${a.name}`);
  expect((await b.run(`kiwi commit -m theirs --by ${a.name} && kiwi commit -m mine`)).status).toBe(0);

  await a.turn();
  await a.edit("c.ts", "c1\n", "by a\n");
  await b.run("git merge side; echo resolved > a.ts");
  expect(await sweep()).toContain("Add the ones that you resolved by name");
  expect((await b.run("git add a.ts && git commit -qm merged")).status).toBe(0);
});

test("a write to a path that kiwi mv has moved is refused once, with the new one", async () => {
  const { a, cli } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.stop();
  expect((await cli("mv", "a.ts", "src/moved.ts")).status).toBe(0);
  await a.turn();
  expect((await a.write("a.ts", "again\n")).deny).toMatch(/once.*a\.ts was moved to src\/moved\.ts/);
  expect((await a.write("a.ts", "again\n")).deny).toBeUndefined();
});

test("an agent that starts beside another hears who is here, and of kiwi commit", async () => {
  const { a, newcomer } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  const { briefing, name } = await newcomer();
  expect(briefing).toMatch(
    new RegExp(`You are ${name}.*kiwi commit.*${a.name} is working, with uncommitted work in a.ts`, "s"),
  );
  expect(a.briefing).toBeUndefined();
});

test.each(["rm -rf .claude/worktrees", "git worktree remove --force .claude/worktrees/w"])(
  "when %s is repeated over an idle agent's changes, it is told how to bring them back",
  async (command) => {
    const { a, b, root, git, sh, text } = await stage();
    const top = join(root, ".claude/worktrees/w");
    git("worktree", "add", "-q", top);
    await a.edit(".claude/worktrees/w/a.ts", "a1\n", "by a\n");
    await a.stop();
    expect((await b.run(command)).deny).toContain("by a");
    expect((await b.run(command)).deny).toBeUndefined();
    expect(await a.listen()).toContain("`kiwi restore a.ts`");
    await sh("kiwi restore a.ts");
    expect(text("a.ts")).toContain("by a");
  },
);

test("what a lone agent's script wrote once may be a person's save, so it is replaced only once it is read", async () => {
  const { a, b, save } = await stage();
  await b.quit();
  const generate = (path: string) =>
    a.use({ kind: "shell", command: `./generate-${path}` }, () => save(path, "made\n"));
  expect(await generate("a.ts")).toMatchObject({ deny: undefined, context: undefined, warning: undefined });
  expect((await a.write("a.ts", "new\n")).deny).toMatch(/once.*perhaps outside/s);
  await generate("b.ts");
  await a.read("b.ts");
  expect(await a.write("b.ts", "new\n")).toMatchObject({ deny: undefined, context: undefined });
});
