import fc from "fast-check";

/** Choices that follow from a seed alone. */
export function randomFrom(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 64 });
  let used = 0;
  const below = (count: number) => numbers[used++ % numbers.length] % count;
  return {
    below,
    chance: (percent: number) => below(100) < percent,
    pick: <T>(items: readonly T[]): T => items[below(items.length || 1)],
  };
}

export type Random = ReturnType<typeof randomFrom>;
