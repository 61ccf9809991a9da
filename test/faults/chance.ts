import { createHash } from "node:crypto";

export const TORTURE = Boolean(process.env.KIWI_TORTURE);

/** The seeds in a range such as `7` or `1-20`. Without one, those of the torture run or of the quick run. */
export function seedsIn(range: string | undefined, usual: { torture: string; quick?: string }) {
  const [first, last = first] = (range ?? (TORTURE ? usual.torture : usual.quick))?.split("-").map(Number) ?? [1, 0];
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Repeatable choices, for runs that are too long or too alive for fast-check to shrink. */
export function chance(seed: number) {
  let block = Buffer.from(String(seed));
  let offset = Number.POSITIVE_INFINITY;
  const below = (limit: number) => {
    if (offset >= block.length) [block, offset] = [createHash("sha512").update(block).digest(), 0];
    offset += 4;
    return block.readUInt32LE(offset - 4) % limit;
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)]!;
  return {
    below,
    pick,
    oneIn: (odds: number) => below(odds) === 0,
    /** From one to `most` different items. */
    some: <T>(items: readonly T[], most: number) => [
      ...new Set(Array.from({ length: 1 + below(most) }, () => pick(items))),
    ],
  };
}

export type Chance = ReturnType<typeof chance>;

export function overlap(a: string, b: string) {
  const within = (inner: string, outer: string) => outer === "." || `${inner}/`.startsWith(outer.replace(/\/?$/, "/"));
  return within(a, b) || within(b, a);
}
