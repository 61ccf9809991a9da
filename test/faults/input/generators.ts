import fc from "fast-check";
import { TORTURE } from "../chance.js";

/** So many runs in the quick form, and fifty times as many in the full one. */
export const runs = (quick: number) => ({ seed: 8, numRuns: TORTURE ? 50 * quick : quick });

export const textOf = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));

export const oddText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("", " ", "\0", "\ud800", "\ufeff", "\r\n", "%", "__proto__", "constructor", "/", "a/", "//", "."),
  fc.constantFrom(199, 201, 256, 1001, 4097).map((length) => "x".repeat(length)),
);
