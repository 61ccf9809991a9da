import { spawn } from "node:child_process";
import fs from "node:fs";
import { join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { readingOnce } from "../../src/record/small-files.js";
import { agentFolder, readAgent, updateAgent } from "../../src/sessions/agents.js";
import { agentCalls, callState } from "../../src/sessions/calls.js";
import { glance } from "../../src/shell/glance.js";
import { sleep } from "../../src/sleep.js";
import { intercepting } from "../faults/disk/calls.js";
import { agentIn } from "../support/agents.js";
import { scratch } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";

const HOUR = 3_600_000;
const [LIVE, GONE] = [1, 2].map((pid) => ({ pid, started: "" }));
const command = { isCommand: true, command: "make" };
const later = (action: object, callsInTurn = false) => ({ hook: { action, callsInTurn } });
const agent = (state: string, lastSeen = 0) => ({ agent: { state, lastSeen } });

test.each<[string, object, object, string]>([
  ["a working agent's edit", {}, agent("working"), "running"],
  ["an edit left unanswered", {}, { ...agent("working"), now: HOUR }, "stalled"],
  ["a long command", command, { ...agent("working"), now: HOUR }, "running"],
  ["an idle agent's command", command, agent("idle"), "stalled"],
  ["an ended agent's command", command, agent("ended"), "over"],
  ["a call whose process has gone", { process: GONE }, {}, "over"],
  ["a day-old call without a process", {}, { now: 25 * HOUR }, "over"],
  ["kiwi's own call for an ended agent", { byHook: undefined, process: LIVE }, agent("ended"), "running"],
  ["a background process that outlives its agent", { background: { process: LIVE } }, agent("ended"), "running"],
  ["a background process that has gone", { background: { process: GONE } }, agent("working"), "over"],
  ["an unseen background command of a silent agent", { background: {} }, { ...agent("idle"), now: HOUR }, "stalled"],
  ["a command at the next hook, if calls take turns", command, later({ kind: "before" }, true), "over"],
  ["a command at the next hook, if calls overlap", command, { ...later({ kind: "before" }), now: HOUR }, "running"],
  ["a command at its turn's end", command, later({ kind: "end", of: "turn" }), "over"],
  ["a listed background command", { ...command, background: {} }, later({ kind: "end", running: ["make"] }), "running"],
  ["an unlisted background command", { ...command, background: {} }, later({ kind: "end", running: [] }), "over"],
])("%s", (_, call, facts, state) => {
  const isGone = (process: unknown) => process === GONE;
  expect(callState({ byHook: true, since: 0, ...call } as any, { now: 0, isGone, ...facts })).toBe(state);
});

test("hooks of one agent that run at once lose neither a call nor a read", async () => {
  const { root, env } = await stage();
  const session = agentIn(root, "codex", "parallel", { env });
  const names = ["a", "b", "c", "src/d"];
  await Promise.all(names.map((name) => session.shell(`cat ${name}.ts; echo x > ${name}.out`)));
  const repository = repositoryAround(root)!;
  expect(agentCalls(repository, session.name)).toHaveLength(names.length);
  expect(Object.keys(readAgent(repository, session.name)!.reads)).toHaveLength(names.length);
});

test("an update of an agent keeps one that another process makes meanwhile", async () => {
  const { root, a } = await stage();
  const repository = repositoryAround(root)!;
  let isFirst = true;
  const theirs = JSON.stringify({ ...readAgent(repository, a.name), released: { theirs: 1 } });
  await readingOnce(async () =>
    updateAgent(repository, a.name, (agent) => {
      agent.released.mine = 1;
      if (isFirst) fs.writeFileSync(join(agentFolder(repository, a.name), "agent.json"), theirs);
      isFirst = false;
    }),
  );
  expect(readAgent(repository, a.name)!.released).toEqual({ mine: 1, theirs: 1 });
});

test.each(["a first edit", "a later edit", "an edit beside a worktree"])(
  "each hook of %s reads a state file once at most",
  async (kind) => {
    const { root, a, b, save, text, worktree } = await stage();
    await b.edit("a.ts", "a20\n", "by b\n");
    if (kind !== "a first edit") await a.edit("a.ts", "a9\n", "nine\n");
    if (kind.endsWith("worktree")) worktree("other");
    const folder = join(root, ".git", "kiwi");
    const readsOf = async (hook: () => Promise<unknown>) => {
      const reads: string[] = [];
      const count = ({ name, args, proceed }: any) => {
        if (name === "readFileSync" && typeof args[0] === "string") reads.push(relative(folder, args[0]));
        return proceed();
      };
      await intercepting(folder, count, hook);
      return reads.sort();
    };
    const tool = { kind: "edit" as const, path: join(root, "a.ts"), replacements: [{ old: "a1\n", new: "one\n" }] };
    const before = await readsOf(() => a.before(tool, "edit"));
    save("a.ts", text("a.ts")!.replace("a1\n", "one\n"));
    const after = await readsOf(() => a.after(tool, "edit"));
    for (const reads of [before, after]) {
      expect(reads).toContain(join("changes", "state"));
      expect(reads).toEqual([...new Set(reads)]);
    }
  },
);

test.skipIf(process.platform !== "linux").each([
  ["was there before it", true, false, false],
  ["works elsewhere", false, true, false],
  ["began with it, in the copy", false, false, true],
])("a process like a background command's that %s", async (_, isEarlier, isElsewhere, isTaken) => {
  const { root, a, b } = await stage();
  const seconds = `47.${Math.floor(Math.random() * 1e6)}`;
  const begin = async () => {
    const child = spawn("sleep", [seconds], { cwd: isElsewhere ? scratch() : root });
    onTestFinished(() => void child.kill());
    await sleep(100);
  };
  if (isEarlier) await begin();
  await a.use({ kind: "shell", command: `sleep ${seconds} > out.txt &` }, isEarlier ? undefined : begin);
  await a.stop();
  expect(/background/.test((await b.write("out.txt", "x\n")).deny ?? "")).toBe(isTaken);
});

test("lines that an agent's own undo takes from an idle agent are found when its turn ends", async () => {
  const { a, b, save } = await stage();
  await b.edit("b.ts", "b1\n", "by b\n");
  await b.stop();
  save("b.ts", FILES["b.ts"]);
  await a.stop();
  expect(await b.listen()).toContain("your uncommitted lines in b.ts were discarded");
});

test("a person's edit between turns is kept when the next turn starts", async () => {
  const { a, save, git, json, cli, text } = await stage();
  await a.stop();
  save("c.ts", "a person's\n");
  await a.turn();
  git("reset", "-q", "--hard");
  const { versions } = await json("restore", "c.ts", "--list");
  expect(versions).toHaveLength(1);
  await cli("restore", "c.ts");
  expect(text("c.ts")).toBe("a person's\n");
});

test.each([
  ["git switch -c topic", true],
  ["timeout 5 git -C . checkout main && make", true],
  ["bash -c 'gh pr checkout 7'", true],
  ["git commit -m 'Add a switch to checkout'", false],
  ["git add src/branch.ts && npm run rebase", false],
])("whether `%s` may switch the branch", (text, switches) => {
  expect(glance(text, "/").switches === true).toBe(switches);
});

test("a harmless hook loads neither the record nor the store", () => {
  const loaded = new Set([join(import.meta.dirname, "../../src/hooks/handle-hook.ts")]);
  for (const file of loaded) {
    for (const [, name] of fs.readFileSync(file, "utf8").matchAll(/^import (?!type )[^;"]*"(\.[^"]+)\.js";/gm))
      loaded.add(join(file, "..", `${name}.ts`));
  }
  expect([...loaded].filter((file) => /sessions.calls\.ts$/.test(file))).toHaveLength(1);
  expect([...loaded].filter((file) => /src.(store|authorship|record.scan)\b|record\.ts$/.test(file))).toEqual([]);
});
