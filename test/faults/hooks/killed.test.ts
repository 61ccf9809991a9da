/** Here agents really run side by side, and hooks are processes. An agent whose hook dies goes on with its tool. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Tool } from "../../../src/hooks/events.js";
import { PAYLOADS } from "../../support/payloads.js";
import { kiwi } from "../../support/processes.js";
import { stage } from "../../support/stage.js";
import { type Chance, chance, seedsIn } from "../chance.js";

const AGENTS = 6;
const ROUNDS = 12;
/** Few hooks change the disk more often than this. */
const MOST_WRITES = 30;
const FILES = ["a.ts", "b.ts"];
const KILLER = join(import.meta.dirname, "kill-at-write.cjs");

const anchor = (agent: number) => `function part${agent}() {\n`;
const START = Array.from({ length: AGENTS }, (_, agent) => `${anchor(agent)}  next();\n}\n\n`).join("");

type Stage = Awaited<ReturnType<typeof stage>>;

/** Adds lines to its own function in each file, and commits now and then. Gives the lines and the hooks that died. */
async function work(copy: Stage, place: number, random: Chance) {
  const session = { id: `agent-${place}`, cwd: copy.root };
  const agent = await copy.newcomer("claude", session);
  const done = { lines: [] as string[], kills: 0 };
  const isRefused = async (payload: unknown) => {
    // A hook that dies early leaves no trace, and one that dies later leaves half of one.
    const at = random.below(random.oneIn(2) ? 3 : MOST_WRITES);
    const killer = random.oneIn(3) && { NODE_OPTIONS: `-r ${KILLER}`, KILL_AT_WRITE: `${at}` };
    const options = { cwd: copy.root, env: { ...agent.env, ...killer }, input: JSON.stringify(payload) };
    const { status, stdout } = await kiwi(["hook", "claude"], options);
    if (status !== 0) done.kills++;
    return status === 0 && stdout !== "" && PAYLOADS.claude.hear(JSON.parse(stdout)).deny;
  };
  const use = async (tool: Tool, callId: string, run: () => unknown) => {
    if (await isRefused(PAYLOADS.claude.before(session, { tool, callId }))) return;
    await run();
    await isRefused(PAYLOADS.claude.after(session, { tool, callId }));
  };
  for (let round = 0; round < ROUNDS; round++) {
    const [path, old, line] = [join(copy.root, random.pick(FILES)), anchor(place), `  by${place}(${round});\n`];
    await use({ kind: "edit", path, replacements: [{ old, new: old + line }] }, `edit-${round}`, () => {
      fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace(old, old + line));
      done.lines.push(line);
    });
    const command = `kiwi commit -m by${place} --uncertain skip`;
    if (random.oneIn(2)) await use({ kind: "shell", command }, `commit-${round}`, () => agent.spawn(command).done);
  }
  return done;
}

/** Nobody removes a line, so each commit may only add its own author's. */
function wrongLines(copy: Stage, start: string) {
  const commits = copy.git("log", "-p", "-U0", "--format=%x00%s", `${start}..`).split("\0").slice(1);
  return commits.flatMap((commit) => {
    const [author] = commit.split("\n");
    const changed = commit.match(/^[-+](?![-+]{2} ).*/gm) ?? [];
    return changed.filter((line) => !line.startsWith(`+  ${author}(`)).map((line) => `${author} committed ${line}`);
  });
}

async function play(seed: number) {
  const copy = await stage(Object.fromEntries(FILES.map((path) => [path, START])), { init: true });
  // As a linter would, it gives others time to write during a commit.
  fs.appendFileSync(join(copy.root, ".git/hooks/pre-commit"), "sleep 0.5\n");
  const start = copy.git("rev-parse", "HEAD").trim();
  const done = await Promise.all(
    Array.from({ length: AGENTS }, (_, place) => work(copy, place, chance(seed * AGENTS + place))),
  );
  expect(wrongLines(copy, start), `KILL_SEEDS=${seed}`).toEqual([]);
  const written = done.flatMap(({ lines }) => lines);
  const text = FILES.map(copy.text).join("");
  expect(written.filter((line) => text.split(line).length !== 2)).toEqual([]);
  expect(written.length).toBeGreaterThan(AGENTS * 2);
  expect(done.reduce((sum, { kills }) => sum + kills, 0)).toBeGreaterThan(AGENTS);
  expect(Number(copy.git("rev-list", "--count", `${start}..`))).toBeGreaterThan(AGENTS);
}

const SEEDS = seedsIn(process.env.KILL_SEEDS, { torture: "1-20" });

test.runIf(SEEDS.length > 0)(
  "with hooks killed at random, no commit has another's line and HEAD loses none",
  { timeout: 3_600_000 },
  async () => {
    for (const seed of SEEDS) await play(seed);
  },
);
