/** With one agent, kiwi speaks only where a tool would take what is or may be the person's, and keeps everything. */
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import * as policy from "../../src/hooks/policy.js";
import { Outputs } from "../../src/record/scan/outputs.js";
import { State } from "../../src/record/storage/state.js";
import * as succession from "../../src/sessions/succession.js";
import { chance, seedsIn, TORTURE } from "../faults/chance.js";
import { cleanEnv } from "../support/scratch.js";
import { beginDay, MADE } from "./lone-day.js";
import { MOVES } from "./lone-moves.js";

const STEPS = Number(process.env.STEPS ?? (TORTURE ? 1000 : 40));
const SEEDS = seedsIn(process.env.SEEDS, { torture: "1-10", quick: "1" });
const BY_WEIGHT = Object.entries(MOVES).flatMap(([name, [weight]]) => Array<string>(weight).fill(name));

/** The fewest steps that show each planted fault. */
const TOUR = [
  ...["the agent generates", "the agent generates", "the agent adds a line", "/clear", "the agent resets"],
  ...["the person adds a line", "the agent resets"],
];

/** Stops at the first step with a fault. */
async function play(script: string[], seed: number) {
  const day = await beginDay(seed);
  const listed = new Set<string>();
  let played = 0;
  while (played < script.length && day.faults.length === 0) {
    const name = script[played++];
    day.isExcused = false;
    await MOVES[name][1](day);
    for (const path of Object.keys(MADE)) {
      if (day.runs[path] < 0 && !day.changed().includes(path)) day.runs[path] = 0;
    }
    // A status looks at the files, so after the person's own saves it would show kiwi more than hooks do.
    if (/^the person (adds|edits|corrects|formats)/.test(name)) continue;
    for (const { path, at, authors, by, how } of (await day.asPerson((client) => client.status())).lost) {
      const entry = `${path} of ${authors}, ${how} by ${by} at ${at}`;
      if (!listed.has(entry) && !day.isExcused) day.faults.push(`listed as lost: ${entry}`);
      listed.add(entry);
    }
  }
  await day.agent.quit();
  await day.asPerson(async (client) => {
    for (const [id, { path, text }] of day.faults.length > 0 ? [] : day.taken) {
      const failure = await client.restoreVersion(path, id.slice(0, 12)).then(() => "", String);
      if (day.text(path) !== text) day.faults.push(`cannot be restored: ${path} ${id} ${failure}`);
    }
  });
  return { ...day, story: `seed ${seed}, step ${played}:\n${script.slice(0, played).slice(-15).join("\n")}\n` };
}

// The commands use GNU sed and xargs.
describe.runIf(process.platform === "linux")("one agent and a person", () => {
  beforeAll(() => {
    for (const [name, value] of Object.entries(cleanEnv())) vi.stubEnv(name, value);
  });
  afterEach(() => vi.restoreAllMocks());

  test.each(SEEDS)("seed %i raises no false alarm", { timeout: 3_600_000 }, async (seed) => {
    const { pick } = chance(-seed);
    const script = [...TOUR, ...Array.from({ length: STEPS }, () => pick(BY_WEIGHT))];
    const { faults, counts, story, taken } = await play(script, seed);
    expect(faults, story).toEqual([]);
    expect(Math.min(counts.refusals, counts.quietDiscards)).toBeGreaterThan(0);
    if (STEPS >= 1000) console.log({ seed, ...counts, versions: taken.size });
  });

  const passing = { decision: "pass" as const, against: [], repeated: [], findings: [] };
  test.each<[string, () => unknown, RegExp]>([
    ["no session continues another", () => vi.spyOn(succession, "noteContinued").mockReturnValue(), /^a false alarm/],
    ["no file is an output", () => vi.spyOn(Outputs.prototype, "noteChange").mockReturnValue(undefined), /^a false/],
    ["the policy never refuses", () => vi.spyOn(policy, "judge").mockReturnValue(passing), /without a refusal/],
    ["no version is listed", () => vi.spyOn(State.prototype, "addToHistory").mockReturnValue(), /^cannot be restored/],
  ])("the tour fails when %s", async (_, plant, complaint) => {
    plant();
    expect((await play(TOUR, 1)).faults).toContainEqual(expect.stringMatching(complaint));
  });
});
