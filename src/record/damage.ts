/** Finds versions that were cut short before they are needed. A sound one costs a `stat`. */
import { join } from "node:path";
import { statOf } from "../workspace/stat.js";
import { allLosses, isRestorable, type Loss } from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import type { Snapshot } from "./storage/state.js";

/** Reports any damage, and gives the files whose lost lines can no longer be restored. The next scan keeps a changed file again. */
export function findDamage(record: OpenRecord): string[] {
  const { files } = record.state;
  for (const [path, entry] of files.entries()) {
    if (entry.forgotten || !isDamaged(record, entry)) continue;
    record.folder.reportDamage();
    files.set(path, { ...entry, unkept: true, signature: undefined });
  }
  const isLossDamaged = (loss: Loss): boolean => isDamaged(record, loss.before, { mayBeGone: !isRestorable(loss) });
  const damaged = allLosses(record).filter(isLossDamaged);
  if (damaged.length > 0) record.folder.reportDamage();
  return [...new Set(damaged.map(({ path }) => path))];
}

function isDamaged(record: OpenRecord, { file, unkept }: Snapshot, { mayBeGone = false } = {}): boolean {
  if (!file || unkept) return false;
  if (statOf(join(record.folder.path, "versions", file.blob))?.size === file.size) return false;
  return record.versions.has(file.blob) ? record.versions.read(file.blob) === undefined : !mayBeGone;
}
