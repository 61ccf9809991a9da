/**
 * The mark is the number of the first journal entry that the lease files may not show yet. It is only ever too low,
 * which costs a check of some files. A journal that ends before the mark has lost entries.
 */
import fs from "node:fs";
import { type Layout, overwrite, unlessMissing } from "./layout.js";

export function readMark(layout: Layout): number {
  const text = unlessMissing(() => fs.readFileSync(layout.mark, "latin1")) ?? "";
  return /^\d{16}\n$/.test(text) ? Number(text) : 0;
}

export function writeMark(layout: Layout, seq: number): void {
  overwrite(layout.mark, `${String(seq).padStart(16, "0")}\n`);
}
