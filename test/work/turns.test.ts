import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { withRecord } from "../../src/record/record.js";
import { RecordFolder } from "../../src/record/storage/folder.js";
import { WAKE_TEXT } from "../../src/sessions/needs.js";
import { Selection } from "../../src/work/selection.js";
import { statusOf } from "../../src/work/status.js";
import { cleanEnv } from "../support/scratch.js";
import { FILES, numbered, stage } from "../support/stage.js";

const undoTurn = (s, actor) =>
  withRecord(
    repositoryAround(s.root) as any,
    (record) => {
      record.scan();
      return record.undoLastTurn(
        new Selection(actor, {}, {}).lastTurn(() => {}),
        { actor: "outside" },
      );
    },
    { env: cleanEnv(s.env) },
  );

test("turns are shown and undone one by one, around another's later changes and commit", async () => {
  const s = await stage();
  const { a, b } = s;
  await a.edit("a.ts", "a3\n", "first\nsecond\n");
  await a.write("new.ts", "made\n");
  await a.turn();
  await a.edit("a.ts", "first\n", "reworded\n");
  await (await a.subAgent("helper")).edit("b.ts", "b1\n", "by the sub-agent\n");
  await a.run("rm new.ts");
  await a.turn();
  await b.edit("a.ts", "a15\n", "committed\n");
  expect((await b.run("kiwi commit -m later")).status).toBe(0);
  await b.edit("a.ts", "a18\n", "later\n");
  const turn = s.text("a.ts");

  const part = a.name.slice(-5);
  expect((await s.json("diff", "--by", part, "--last-turn", "--stat")).stat).toEqual([
    { path: "a.ts", added: 1, removed: 1 },
    { path: "b.ts", added: 1, removed: 1 },
    { path: "new.ts", added: 0, removed: 1 },
  ]);
  expect((await s.cli("undo", "--by", part, "--last-turn")).stdout).toContain(`--by ${a.name}`);
  const others = FILES["a.ts"].replace("a15", "committed").replace("a18", "later");
  expect(s.text("a.ts")).toBe(others.replace("a3\n", "first\nsecond\n"));
  expect(s.authors()).toEqual({ "a.ts": [a.name, b.name].sort(), "new.ts": [a.name] });

  expect((await s.cli("restore", "a.ts", "--by", part)).status).toBe(0);
  expect(s.text("a.ts")).toBe(turn);
  undoTurn(s, a.name);
  undoTurn(s, a.name);
  expect([s.text("a.ts"), s.text("new.ts")]).toEqual([others, undefined]);
  expect(() => undoTurn(s, a.name)).toThrow("no such turn");
});

test("a turn that is committed, built on or not on record changes nothing", async () => {
  const s = await stage();
  const { a, b } = s;
  await a.edit("a.ts", "a3\n", "early\n");
  await a.turn();
  await a.edit("b.ts", "b3\n", "late\n");
  await a.run("git commit -qm late b.ts");
  expect((await s.cli("undo", "--by", a.name, "--last-turn")).stderr).toContain("is committed");

  await b.edit("c.ts", "c3\n", "if (x) {\n  one();\n}\n");
  s.save("c.ts", `${s.text("c.ts")}`.replace("  one();\n", "  one();\n  somethingElse();\n"));
  expect(undoTurn(s, b.name)).toMatchObject({ files: [], conflicts: [{ path: "c.ts", authors: ["outside"] }] });
  expect((await s.cli("diff", "--by", b.name, "--last-turn")).stdout).toContain("-c3\n+if (x) {\n+  one();\n+}\n");

  // The record of 0.2 has no log.
  fs.rmSync(join(new RecordFolder(repositoryAround(s.root) as any).path, "writes"));
  expect(await s.cli("undo", "--by", a.name, "--last-turn")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no turn is on record"),
  });
  expect(s.text("a.ts")).toContain("early");
});

const block = (name: string) => `\nfunction ${name}() {\n  return 1;\n}\n`;

test.each([
  ["a rename", "git mv a.ts z.ts"],
  ["a removal", "rm a.ts b.ts"],
  ["a discard", "git checkout a.ts"],
  ["a new mode", "chmod +x a.ts"],
  ["binary content", "printf 'x\\0y' > a.ts"],
  ["a last line with no ending", "printf end >> a.ts"],
  ["a stash and its return", "git stash -q && git stash pop -q && echo more >> b.ts"],
  ["staged lines", "echo more >> b.ts && git add b.ts"],
])("undoing a turn takes back %s", async (_, command) => {
  const s = await stage();
  await s.a.edit("a.ts", "a3\n", "early\n");
  const state = () => [s.git("diff"), s.git("status", "--short"), s.authors()];
  const before = state();
  await s.a.turn();
  await s.a.run(command);
  await s.a.turn();
  expect(await s.a.run("kiwi undo --last-turn --uncertain include")).toMatchObject({ status: 0 });
  expect(state()).toEqual(before);
});

test("like lines are told apart, and what the turn committed stays", async () => {
  const s = await stage({ "a.ts": block("zero"), "b.ts": numbered("b") });
  const { a, b } = s;
  await a.write("a.ts", block("zero") + block("one"));
  await a.turn();
  await a.edit("b.ts", "b1\n", "committed\n");
  await a.run("git commit -qm part b.ts");
  await a.edit("b.ts", "committed\n", "changed again\n");
  await a.write("a.ts", block("zero") + block("one") + block("two"));
  await b.run(`printf '${block("three")}' >> a.ts`);
  expect(undoTurn(s, a.name).conflicts).toEqual([]);
  expect(s.text("a.ts")).toBe(block("zero") + block("one") + block("three"));
  expect(s.git("status", "--short").trim()).toBe("M a.ts");
  undoTurn(s, a.name);
  expect(s.text("a.ts")).toBe(block("zero") + block("three"));
});

test("a turn's uncertain changes need a choice, and a file that another has moved is in the way", async () => {
  const s = await stage({ ...FILES, "gen.sh": "echo made >> b.ts\n" });
  await s.a.edit("a.ts", "a3\n", "sure\n");
  await s.a.run("sh gen.sh");
  expect((await s.cli("undo", "--by", s.a.name, "--last-turn")).stderr).toContain("uncertain");
  await s.sh("git mv a.ts z.ts");
  expect(undoTurn(s, s.a.name)).toMatchObject({ files: [], conflicts: [{ path: "a.ts" }] });
});

test("a turn may rewrite its own lines around another's edit, and an overwritten turn is not passed over", async () => {
  const s = await stage();
  const { a, b } = s;
  await a.edit("a.ts", "a3\n", "a3\nearly\n");
  await a.turn();
  await a.edit("a.ts", "early\n", "draft\n");
  await b.edit("a.ts", "a15\n", "between\n");
  await a.edit("a.ts", "draft\n", "final\n");
  undoTurn(s, a.name);
  expect(s.text("a.ts")).toBe(FILES["a.ts"].replace("a3\n", "a3\nearly\n").replace("a15", "between"));

  await a.turn();
  await a.edit("b.ts", "b3\n", "late\n");
  await a.stop();
  await b.edit("b.ts", "late\n", "b3\n");
  expect(() => undoTurn(s, a.name)).toThrow("no such turn");
  expect(s.text("a.ts")).toContain("early");
});

test("--by takes a part of a name or a pane, and --all shows everyone", async () => {
  const s = await stage(FILES, { agents: ["claude", "codex"] });
  const c = await s.newcomer("claude", { env: { ...s.env, TMUX_PANE: "%7" } });
  await s.b.edit("b.ts", "b1\n", "bee\n");
  await (await c.subAgent("helper")).edit("c.ts", "c1\n", "sea\n");
  s.save("mine.txt", "one\ntwo\n");
  expect((await s.json("diff", "--by", "CODEX")).author).toBe(s.b.name);
  expect(await s.json("diff", "--by", "%7")).toMatchObject({ author: c.name, patch: expect.stringContaining("+sea") });
  expect(await s.cli("undo", "--by", "claude")).toMatchObject({ status: 2, stderr: expect.stringContaining(c.name) });
  for (const command of [["diff"], ["commit", "-m", "x"], ["restore"], ["release", "--force"]])
    expect(await s.cli(...command, "--by", "codx")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("nobody is called codx"),
    });
  await s.cli("claim", "a.ts", "--actor", "nightly-build");
  expect((await s.cli("release", "--force", "--by", "night")).stdout).toBe("released a.ts\n");
  expect((await s.cli("diff", "--all", "--stat")).stdout.split(/\s+/).join(" ")).toBe(
    `# Changes by ${c.name} c.ts +1 -1 # Changes by ${s.b.name} b.ts +1 -1 # Changes by outside mine.txt +2 -0 `,
  );
});

test("a person sees the prompt that began the uncommitted work", async () => {
  const s = await stage();
  const shown = (audience) => statusOf(repositoryAround(s.root), audience).agents.find((x) => x.actor === s.a.name);
  await s.a.turn("Fix the parser");
  await s.a.edit("a.ts", "a1\n", "one\n");
  await s.a.turn("go on");
  await s.a.edit("a.ts", "one\n", "two\n");
  expect(shown("person")).toMatchObject({ first_prompt: "Fix the parser", prompt: "go on" });
  expect(JSON.stringify([shown("local"), shown("network")])).not.toContain("parser");
  await s.a.run("git commit -qam done");
  expect(shown("person")?.first_prompt).toBeUndefined();
});

// Each line has a fixed place in one order, so what any set of turns gives is known without a merge.
test("undoing a turn gives what the other turns and authors alone would have given, or changes nothing", async () => {
  const seeds = Number(process.env.SEEDS ?? 6);
  let [tried, undone] = [0, 0];
  for (let seed = 1; seed <= seeds; seed++) {
    let state = seed * 7919;
    const random = (n: number) => {
      state = (state * 48271) % 2147483647;
      return state % n;
    };
    const ending = seed % 3 === 0 ? "\r\n" : "\n";
    const head = numbered("line", 12)
      .trim()
      .split("\n")
      .map((text, place) => ({ text, place }));
    type Step = { by: string; turn: number; adds: typeof head; removes: typeof head };
    let steps: Step[] = [];
    const linesOf = (list: Step[]) =>
      [...head, ...list.flatMap(({ adds }) => adds)]
        .filter((line) => !list.some(({ removes }) => removes.includes(line)))
        .sort((x, y) => x.place - y.place);
    const textOf = (lines: typeof head) => lines.map(({ text }) => text + ending).join("");
    const s = await stage({ "f.txt": textOf(head) });
    const { a, b } = s;
    let turn = 0;
    for (let count = 0; count < 11; count++) {
      const player = random(3) === 0 ? b : a;
      if (player === a && random(3) === 0) {
        await a.turn();
        turn++;
      }
      const lines = linesOf(steps);
      const othersLines = steps.filter(({ by }) => by !== player.name).flatMap(({ adds }) => adds);
      const own = steps.filter(({ by }) => by === player.name).flatMap(({ adds }) => adds);
      const free = lines.filter((line) => !othersLines.includes(line));
      const pool = random(2) === 0 && free.some((x) => own.includes(x)) ? free.filter((x) => own.includes(x)) : free;
      const line = pool[random(pool.length)];
      const kind = ["replace", "insert", "remove"][random(3)];
      const fresh = { text: `step ${count} of ${seed}`, place: line.place + 4 ** -(count + 1) };
      const step = {
        by: player.name,
        turn,
        adds: kind === "remove" ? [] : [fresh],
        removes: kind === "insert" ? [] : [line],
      };
      steps.push(step);
      await player.edit("f.txt", textOf([line]), textOf(kind === "insert" ? [line, fresh] : step.adds));
      expect(s.text("f.txt")).toBe(textOf(linesOf(steps)));
    }
    if (seed % 2 === 0 && steps.some(({ by }) => by === b.name)) await b.run("kiwi commit -m theirs");
    const committed = s.git("rev-parse", "HEAD");
    for (; turn >= 0; turn--) {
      const rest = steps.filter((step) => step.by !== a.name || step.turn !== turn);
      const [before, wanted] = [steps, rest].map((list) => textOf(linesOf(list)));
      steps = rest;
      if (before === wanted) continue;
      tried++;
      const { conflicts } = undoTurn(s, a.name);
      expect(s.text("f.txt"), `seed ${seed}, turn ${turn}`).toBe(conflicts.length > 0 ? before : wanted);
      if (conflicts.length > 0) break;
      undone++;
      const share = withRecord(repositoryAround(s.root) as any, (record) => record.changes(), { env: cleanEnv(s.env) })
        .filter(({ authors }) => authors.join() === a.name)
        .reduce((sum, { added }) => sum + added, 0);
      const kept = linesOf(steps).filter((line) => steps.some(({ by, adds }) => by === a.name && adds.includes(line)));
      expect(share, `seed ${seed}, turn ${turn}`).toBe(kept.length);
    }
    expect(s.git("rev-parse", "HEAD")).toBe(committed);
  }
  if (process.env.SEEDS) console.log({ tried, undone });
  expect(undone / tried).toBeGreaterThan(0.85);
}, 600_000);

test("a wake is no new turn", async () => {
  const s = await stage();
  await s.a.edit("c.ts", "c1\n", "earlier\n");
  await s.a.turn();
  await s.a.edit("a.ts", "a1\n", "before\n");
  await s.a.stop();
  await s.a.turn(WAKE_TEXT);
  await s.a.edit("b.ts", "b1\n", "after\n");
  undoTurn(s, s.a.name);
  expect(s.authors()).toEqual({ "c.ts": [s.a.name] });
});
