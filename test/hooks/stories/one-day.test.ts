/** Two agents ship two features that meet in one file, from one checkout, through their hooks. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { remoteFor } from "../../support/remote.js";
import { stage } from "../../support/stage.js";

const route = (name: string) => `\nexport function ${name}() {\n  return "${name}";\n}\n`;
const START = `import "base";\n${route("home")}`;

test("each feature goes to its branch, one is squashed upstream, and the other goes on after a pull", async () => {
  const scene = await stage({ "app.ts": START, "notes.md": "notes\n" }, { init: true, agents: ["claude", "codex"] });
  const { a, b, git, text, authors } = scene;
  const up = remoteFor(scene.root);
  const passes = async (agent: typeof a, command: string) => {
    const { deny, status, printed, context } = await agent.run(command);
    expect({ deny, status, context }, `${command}: ${printed}`).toEqual({ status: 0 });
    return printed;
  };
  await a.edit("app.ts", 'import "base";\n', 'import "base";\nimport "login";\n');
  await a.edit("app.ts", '"home";\n}\n', `"home";\n}\n${route("login")}`);
  await a.write("login.ts", "login\n");
  await b.edit("app.ts", 'import "login";\n', 'import "login";\nimport "search";\n');
  await b.edit("app.ts", '  return "login";\n}\n', `  return "login";\n}\n${route("search")}`);
  scene.save("notes.md", "notes\na person's\n");
  for (const agent of [a, b]) await agent.listen();

  expect((await a.run("git switch -c login")).deny).toContain("kiwi commit --branch");
  expect((await a.run("git stash")).deny).toContain("kiwi pull");
  expect((await a.run("git pull --rebase --autostash")).deny).toContain("kiwi pull");
  await passes(a, "kiwi commit --branch login -m 'Add login' && git push -q origin login");
  await passes(b, "kiwi commit --branch search -m 'Add search' && git push -q origin search");
  expect(git("show", "login:app.ts")).toBe(`import "base";\nimport "login";\n${route("home")}${route("login")}`);
  expect(git("show", "search:app.ts")).toBe(`import "base";\nimport "search";\n${route("home")}${route("search")}`);
  expect((await scene.cli("status")).stdout).toMatch(new RegExp(`${a.name} +on login\n.*${b.name} +on search\n`));

  up.squash("login");
  const commit = up.push({ "theirs.ts": "theirs\n" });
  const before = text("app.ts");
  expect(await passes(b, "kiwi pull")).toMatch(/added +theirs\.ts[\s\S]*Left uncommitted/);
  expect([git("rev-parse", "HEAD").trim(), text("app.ts"), text("theirs.ts")]).toEqual([commit, before, "theirs\n"]);
  expect(authors()).toEqual({ "app.ts": [b.name], "notes.md": ["outside"] });
  expect([await a.listen(), await b.listen(), (await scene.json("status")).lost]).toEqual([undefined, undefined, []]);

  await b.edit("app.ts", 'return "search"', 'return "results"');
  await passes(b, "kiwi commit --branch search -m 'Show results' && git push -q origin search");
  expect(git("diff", "-U0", "search^", "search").match(/^[-+] .*/gm)).toEqual([
    '-  return "search";',
    '+  return "results";',
  ]);

  up.push({ "app.ts": text("app.ts")!.replace('"home";', '"start";') });
  expect(JSON.parse((await passes(a, "kiwi pull --json"))!).files).toEqual([{ path: "app.ts", status: "modified" }]);
  expect([git("status", "-s"), await b.listen(), (await scene.json("status")).lost]).toEqual([
    " M notes.md\n",
    undefined,
    [],
  ]);
});

test("another's edit waits while a pull holds the copy", async () => {
  const scene = await stage();
  const { a, b, root } = scene;
  remoteFor(root).push({ "a.ts": scene.text("a.ts")!.replace("a9\n", "theirs\n") });
  // Git runs this hook as HEAD is about to move.
  const [reached, release] = [join(root, ".git/reached"), join(root, ".git/release")];
  const script = `grep -q ORIG_HEAD || exit 0\ntouch '${reached}'\nwhile [ -d '${root}' ] && [ ! -e '${release}' ]; do sleep 0.05; done\n`;
  fs.writeFileSync(join(root, ".git/hooks/reference-transaction"), `#!/bin/sh\n${script}`, { mode: 0o755 });
  const pulling = a.run("kiwi pull");
  await expect.poll(() => fs.existsSync(reached), { timeout: 30_000 }).toBe(true);
  expect((await b.edit("a.ts", "a1\n", "by b\n")).deny).toMatch(/pulling.*Try again/);
  fs.writeFileSync(release, "");
  expect((await pulling).status).toBe(0);
  expect((await b.edit("a.ts", "a1\n", "by b\n")).deny).toBeUndefined();
  expect(scene.authors()).toEqual({ "a.ts": [b.name] });
});
