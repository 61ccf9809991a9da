/** While a merge or the like is unfinished, what git brought into the files differs from HEAD, and is nobody's to undo. */

import { committedAmong } from "../authorship/carry.js";
import { linesOf } from "../authorship/lines.js";
import { headLines, isOneAgent, type Line, markOf, type Stamp } from "../authorship/weave.js";
import { weaveOf } from "../authorship/write.js";
import { stagedPaths } from "../git/staged.js";
import type { CheckedFile } from "./check.js";
import { checkedOut, treeEntries } from "./head.js";
import type { OpenRecord } from "./open-record.js";
import type { TreeEntry } from "./storage/state.js";

/** The same files, in which git's lines have stamps of their own. Those are added to `gits`. */
export function withMergedLinesApart(record: OpenRecord, files: CheckedFile[], gits: Set<object>): CheckedFile[] {
  const staged = new Set(stagedPaths(record.repository.top));
  const paths = files.map(({ path }) => path).filter((path) => staged.has(path));
  const merged = mergedEntries(record, paths);
  const twins = new Map<Stamp, Stamp>();
  const apart = (stamp: Stamp): Stamp => {
    const twin = twins.get(stamp) ?? { ...stamp };
    twins.set(stamp, twin);
    gits.add(twin);
    return twin;
  };
  return files.map((file) => {
    if (!staged.has(file.path)) return file;
    const brought = new Set(broughtIn(record, file, merged?.get(file.path), merged !== undefined));
    const weave = file.weave.map((line) => {
      const mark = brought.has(line) ? markOf(line) : undefined;
      return mark ? { text: line.text, [line.added ? "added" : "removed"]: apart(mark) } : line;
    });
    return { ...file, weave };
  });
}

/** AUTO_MERGE is what git made of both sides by itself. Git keeps it since 2.38, and not for every strategy. */
function mergedEntries(record: OpenRecord, paths: string[]): Map<string, TreeEntry> | undefined {
  const tree = record.git(["rev-parse", "-q", "--verify", "AUTO_MERGE"]).stdout.toString().trim();
  return tree ? treeEntries(record, tree, paths) : undefined;
}

/** The lines that the merge brought in. Without AUTO_MERGE, that may be any line that is not certainly one agent's. */
function broughtIn(
  record: OpenRecord,
  { path, weave }: CheckedFile,
  entry: TreeEntry | undefined,
  isKnown: boolean,
): Line[] {
  const doubtful = weave.filter((line) => {
    const mark = markOf(line);
    return mark && !isOneAgent(mark);
  });
  if (!isKnown) return doubtful;
  const lines = entry ? linesOf(entry.mode, entry.blob, checkedOut(record, path, entry)) : [];
  return committedAmong(doubtful, weaveOf(headLines(weave), lines, record.stamp([], 0)));
}
