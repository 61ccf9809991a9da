import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { seedsIn } from "../faults/chance.js";
import { cleanEnv } from "../support/scratch.js";
import { scriptFor } from "./script.js";
import { simulate } from "./verdict.js";
import { WarmHooks } from "./warm-hooks.js";

/** Few, because each wait of a hook really passes. */
const STEPS = 50;
const SEEDS = seedsIn(process.env.WARM_SEEDS, { torture: "1-20" });

describe.runIf(process.platform === "linux" && SEEDS.length > 0)("through warm processes that are killed", () => {
  const total: Record<string, number> = {};
  beforeAll(() => {
    for (const [name, value] of Object.entries(cleanEnv())) vi.stubEnv(name, value);
    return () => console.log(total);
  });

  test.each(SEEDS)("seed %i breaks no promise", { timeout: 600_000 }, async (seed) => {
    const hooks = new WarmHooks(seed);
    onTestFinished(() => hooks.close());

    const { faults, trace } = await simulate(scriptFor(seed, STEPS), { hooks });

    for (const [name, count] of Object.entries(hooks.counts)) total[name] = (total[name] ?? 0) + count;
    expect(faults, [...trace, `WARM_SEEDS=${seed}`].join("\n")).toEqual([]);
    expect(hooks.counts.served).toBeGreaterThan(hooks.counts.calls / 2);
  });

  test("some kills cut a call short", () => {
    expect(total.cutShort).toBeGreaterThan(0);
  });
});
