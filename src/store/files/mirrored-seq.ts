/**
 * The mirrored seq is the number of the first journal entry that the lease files may not show yet. It is only ever too low,
 * which costs a check of some files. The journal is synced before it is saved, so a journal that ends earlier was damaged,
 * and not merely caught by a power cut.
 *
 * It is kept in the name of a file. So an older state that is copied over this one, or popped from git's stash, cannot
 * set it back, and is recognised by the second such file that it brings.
 */
import fs from "node:fs";
import { type Layout, namesMatching, unlessMissing } from "./layout.js";

/** Format 1 kept the number inside a file of this name. */
const PLAIN_NAME = "mirrored";

export interface MirroredSeq {
  seq: number;
  file: string | undefined;
  /** The files that have come back with an older state. */
  olderFiles: string[];
}

export function readMirroredSeq(layout: Layout): MirroredSeq {
  const names = namesMatching(layout.state, /^mirrored(-[0-8]\d{15})?$/).sort();
  const name = names.pop();
  const file = name && layout.state + name;
  const digits = name === PLAIN_NAME ? unlessMissing(() => fs.readFileSync(layout.state + name, "latin1")) : name;
  const seq = Number(digits?.match(/(?:^|-)([0-8]\d{15})\n?$/)?.[1] ?? 0);
  return { seq, file, olderFiles: names.map((older) => layout.state + older) };
}

/** Never lowers it. It needs no lock: of two processes that rename the file at once, one fails and looks again. */
export function raiseMirroredSeq(layout: Layout, seq: number): void {
  const raised = `${layout.state}${PLAIN_NAME}-${String(seq).padStart(16, "0")}`;
  for (let saved = readMirroredSeq(layout); saved.seq < seq; saved = readMirroredSeq(layout)) {
    const { file } = saved;
    if (!file) layout.write(raised, "");
    if (!file || unlessMissing(() => fs.renameSync(file, raised) ?? true)) return;
  }
}

/** Wakes the processes that watch the state folder. */
export function touchMirroredSeq(layout: Layout): void {
  const { file } = readMirroredSeq(layout);
  const now = new Date();
  if (file) fs.utimesSync(file, now, now);
}
