import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { Versions } from "../../src/changes/record/storage/versions.js";
import { TORTURE } from "../faults/chance.js";
import { cleanEnv } from "../support/scratch.js";
import { type Step, scriptFor, shrink } from "./script.js";
import { type Counts, simulate } from "./verdict.js";

// One process plays everyone, so nothing can happen while a hook waits. The wait is skipped, and its time counted.
vi.mock("../../src/sleep.js", async (original) => {
  const real: any = await original();
  let skipped = 0;
  const sleep = (ms: number) => {
    skipped += ms;
    return new Promise((resolve) => setImmediate(resolve));
  };
  return { ...real, sleep, elapsedMs: () => real.elapsedMs() + skipped };
});

const STEPS = 100;
const [FIRST, LAST = FIRST] = (process.env.SEEDS ?? (TORTURE ? "1-1200" : "1-2")).split("-").map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);

function add(total: Partial<Counts>, counts: Counts) {
  for (const [name, count] of Object.entries(counts)) total[name] = (total[name] ?? 0) + count;
}

/** The story of the shortest script that still breaks the same promise. */
async function explain(script: Step[], fault: string) {
  const kind = fault.split(":")[0];
  const fails = async (steps: Step[]) => (await simulate(steps)).faults.some((each) => each.startsWith(kind));
  const shortest = await shrink(script, fails);
  const { trace, faults } = await simulate(shortest);
  return [...trace, ...faults, JSON.stringify(shortest)].join("\n");
}

// The commands use GNU sed.
describe.runIf(process.platform === "linux")("six agents and a person in two worktrees", () => {
  const totals: Record<string, Partial<Counts>> = { "with kiwi": {}, without: {} };
  beforeAll(() => {
    for (const [name, value] of Object.entries(cleanEnv())) vi.stubEnv(name, value);
    return () => (SEEDS.length > 2 ? console.table(totals) : undefined);
  });
  afterEach(() => vi.restoreAllMocks());

  test.each(SEEDS)("seed %i breaks no promise", { timeout: 3_600_000 }, async (seed) => {
    const script = scriptFor(seed, STEPS);
    const { faults, counts } = await simulate(script);
    add(totals["with kiwi"], counts);
    // Shrinking takes a while, so it is done only for a seed that is run alone.
    expect(faults, faults[0] && SEEDS.length === 1 ? await explain(script, faults[0]) : `SEEDS=${seed}`).toEqual([]);
  });

  test("without kiwi, the same seeds lose lines and mix commits", { timeout: 3_600_000 }, async () => {
    for (const seed of SEEDS) add(totals.without, (await simulate(scriptFor(seed, STEPS), { hasKiwi: false })).counts);
    expect(totals.without.lost).toBeGreaterThan(0);
    expect(totals.without.mixedCommits).toBeGreaterThan(0);
  });

  test("the checker fails when versions are not kept", async () => {
    vi.spyOn(Versions.prototype, "store").mockReturnValue(true);
    const { faults } = await simulate(scriptFor(1, STEPS / 2));
    expect(faults).toContainEqual(expect.stringMatching(/^it cannot be restored/));
  });
});
