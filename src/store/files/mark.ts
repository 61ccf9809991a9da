/**
 * The mark is the number of the first journal entry that the lease files may not show yet. It is only ever too low,
 * which costs a check of some files. The journal is synced before the mark is saved, so a journal that ends before the
 * mark was damaged, and not merely caught by a power cut.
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

/** Wakes the processes that watch the state folder. */
export function touchMark(layout: Layout): void {
  const now = new Date();
  fs.utimesSync(layout.mark, now, now);
}
