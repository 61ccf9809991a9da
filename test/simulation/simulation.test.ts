import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { seedsIn } from "../faults/chance.js";
import { cleanEnv } from "../support/scratch.js";
import { brokenLimits, type Counts, sumOf } from "./counts.js";
import { PLANTED, TOUR } from "./planted.js";
import { type Step, scriptFor, shrink } from "./script.js";
import { isSelection } from "./selection.js";
import { shippingScript } from "./shipping.js";
import { simulate } from "./verdict.js";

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
const SEEDS = seedsIn(process.env.SEEDS, { torture: "1-1200", quick: "1" });
const SHIPPING_SEEDS = seedsIn(process.env.SHIPPING_SEEDS, { torture: "1-200" });

/** The story of the shortest script that still breaks the same promise. */
async function explain(script: Step[], fault: string) {
  const kind = fault.split(":")[0];
  const fails = async (steps: Step[]) => (await simulate(steps)).faults.some((each) => each.startsWith(kind));
  const shortest = await shrink(script, fails);
  const { trace, faults } = await simulate(shortest);
  return [...trace, ...faults, JSON.stringify(shortest)].join("\n");
}

// Each text is a list of lines. `w1` and `w2` are in both files, and `w3` has become `w4`.
test.each([
  ["HEAD", "w1 } w2 w3 }", true],
  ["the working file", "w1 } w2 w4 } w5 }", true],
  ["one of the changes", "w1 } w2 w3 } w5 }", true],
  ["a line that neither file has", "w1 } w2 w6 }", false],
  ["a doubled line", "w1 } w2 w2 w4 }", false],
  ["a doubled brace where nothing changed", "w1 } } w2 w4 }", false],
  ["a dropped line", "} w2 w4 }", false],
  ["lines out of order", "w1 } w2 w5 } w4 }", false],
])("the check of a selection judges %s", (_, lines, expected) => {
  const [head, working, result] = ["w1 } w2 w3 }", "w1 } w2 w4 } w5 }", lines].map(
    (each) => `${each.replaceAll(" ", "\n")}\n`,
  );
  expect(isSelection({ head, working, result })).toBe(expected);
});

// The commands use GNU sed.
describe.runIf(process.platform === "linux")("six agents and a person in two worktrees", () => {
  const [withKiwi, without]: Counts[][] = [[], []];
  beforeAll(() => {
    for (const [name, value] of Object.entries(cleanEnv())) vi.stubEnv(name, value);
    return () =>
      SEEDS.length > 1 ? console.log({ "with kiwi": sumOf(withKiwi), without: sumOf(without) }) : undefined;
  });
  afterEach(() => vi.restoreAllMocks());

  test.each(SEEDS)("seed %i breaks no promise", { timeout: 3_600_000 }, async (seed) => {
    const script = scriptFor(seed, STEPS);
    const { faults, counts } = await simulate(script);
    withKiwi.push(counts);
    // Shrinking takes a while, so it is done only for a seed that is run alone.
    expect(
      faults,
      faults[0] && process.env.SEEDS === String(seed) ? await explain(script, faults[0]) : `SEEDS=${seed}`,
    ).toEqual([]);
  });

  test.each(SHIPPING_SEEDS)(
    "with branches and pulls, seed %i breaks no promise",
    { timeout: 3_600_000 },
    async (seed) => {
      const script = shippingScript(seed, STEPS);
      const { faults, counts } = await simulate(script, { hasGuard: false });
      const isAlone = faults[0] && process.env.SHIPPING_SEEDS === String(seed);
      expect(faults, isAlone ? await explain(script, faults[0]) : `SHIPPING_SEEDS=${seed}`).toEqual([]);
      expect(counts.branchCommits + counts.pulls + counts.tries).toBeGreaterThan(0);
    },
  );

  test("enough happens in them and in a short tour, and little is excused", async () => {
    const { faults, counts } = await simulate(TOUR, { hasGuard: false });
    expect([...faults, ...brokenLimits(counts)]).toEqual([]);
    expect(brokenLimits(sumOf([counts, ...withKiwi]))).toEqual([]);
  });

  test("without kiwi, the same seeds lose lines and mix commits", { timeout: 3_600_000 }, async () => {
    for (const seed of SEEDS) without.push((await simulate(scriptFor(seed, STEPS), { hasKiwi: false })).counts);
    expect(sumOf(without).lost).toBeGreaterThan(0);
    expect(sumOf(without).mixedCommits).toBeGreaterThan(0);
  });

  test.each(Object.entries(PLANTED))("the tour fails when %s", async (_, { plant, caughtAs }) => {
    plant();
    const { faults, counts } = await simulate(TOUR, { hasGuard: false });
    for (const complaint of caughtAs)
      expect([...faults, ...brokenLimits(counts)]).toContainEqual(expect.stringMatching(complaint));
  });
});
