/** Which files a scan must read. A changed file that has not changed again costs one `lstat`. */

import type { Stats } from "node:fs";
import { sameEntry } from "../../git/objects.js";
import { crowdsAmong } from "../bulk.js";
import type { Evidence } from "../calls.js";
import type { Copy } from "../copy.js";
import { changedFiles, treeEntries } from "../head.js";
import { obstacleToKeeping } from "../keep.js";
import type { ChangedFile, TreeEntry } from "../storage/state.js";
import { signatureOf, statFile } from "../working-file.js";
import { ignoredOf } from "./ignored.js";

export interface Suspect {
  path: string;
  before?: ChangedFile;
  head?: TreeEntry;
  /** Absent if there is no file. */
  size?: number;
  /** Only for a file that is new to the record. */
  stats?: Stats;
  /** `lstat` shows no change. */
  isUntouched: boolean;
  /** Git calls it unchanged, though the record does not. */
  seemsClean: boolean;
  /** Git has just shown a change in the working file. */
  isReported?: boolean;
  inCrowd?: boolean;
  /** There are too many files to read it. Only its author is recorded. */
  isSurplus?: boolean;
}

interface Reach {
  named: string[];
  isWhole: boolean;
  headMoved: boolean;
}

interface Found {
  /** In the order in which to read them. */
  suspects: Suspect[];
  /** Files in the record that have become ignored. */
  ignored: string[];
  /** What git has just listed, and so does not ignore. */
  listed?: ReadonlyMap<string, unknown>;
  isWhole: boolean;
}

export function findSuspects(copy: Copy, evidence: Evidence, reach: Reach): Found {
  const { files } = copy.state;
  const { named, isWhole, headMoved } = reach;
  const listed = isWhole ? changedFiles(copy) : undefined;
  const recorded = (): string[] => files.entries().map(([path]) => path);
  const paths = new Set([...named, ...(isWhole || headMoved ? recorded() : []), ...(listed?.keys() ?? [])]);

  const all: Suspect[] = [];
  const unknown: Suspect[] = [];
  for (const path of paths) {
    const suspect = suspectAt(copy, path, listed?.has(path) === false);
    const { before } = suspect;
    const status = listed?.get(path);
    const fromGit = status ? status.head : "unknown";
    suspect.isReported = status && !status.isOnlyStaged;
    const remembered = before ? !headMoved && before.checked && { entry: before.head } : evidence.headFileOf(path);
    if (fromGit !== "unknown") suspect.head = fromGit;
    else if (remembered) suspect.head = remembered.entry;
    else unknown.push(suspect);
    all.push(suspect);
  }
  const entries = treeEntries(copy, copy.head, pathsOf(unknown));
  for (const suspect of unknown) suspect.head = entries.get(suspect.path);

  markCrowds(copy, evidence, all, new Set(named));

  const changed = all.filter((suspect) => !isSettled(suspect) || wantsKeeping(copy, suspect));
  const untracked = changed.filter(({ path, head, size }) => !head && size !== undefined && !listed?.has(path));
  const ignored = ignoredOf(copy, pathsOf(untracked));
  const suspects = changed.filter(({ path }) => !ignored.has(path));

  // A file that went or came unforeseen may be one end of a move, and only the whole copy shows the other.
  const surprises = isWhole ? [] : suspects.filter(({ path }) => !evidence.isForeseen(path));
  const hasGone = ({ before, size }: Suspect): boolean => before?.file !== undefined && size === undefined;
  const hasCome = surprises.some(({ before, head, size }) => !before && !head && size !== undefined);
  if (surprises.some(hasGone) || (hasCome && recorded().some((path) => hasGone(suspectAt(copy, path, false))))) {
    return findSuspects(copy, evidence, { ...reach, isWhole: true });
  }
  return {
    suspects: inOrder(suspects, evidence),
    ignored: [...ignored].filter((path) => files.get(path)),
    listed,
    isWhole,
  };
}

/** A file leaves its crowd when a tool names it, or when it changes with few others. */
function markCrowds(copy: Copy, evidence: Evidence, all: Suspect[], named: Set<string>): void {
  const untracked = all.filter(({ path, head, size }) => !head && size !== undefined && !named.has(path));
  for (const suspect of untracked) suspect.inCrowd = suspect.isUntouched && suspect.before?.inCrowd;
  // A file that was moved here must be read, so that its lines keep their authors.
  const goneSizes = new Set(
    all.flatMap(({ size, before }) => (size === undefined && !before?.unkept ? (before?.file?.size ?? []) : [])),
  );
  const isWork = ({ path, before }: Suspect): boolean =>
    (before !== undefined && !before.inCrowd && !before.unkept) || evidence.editsOf(path).length > 0;
  const arrived = untracked.filter((suspect) => !suspect.isUntouched && !isWork(suspect));
  for (const suspect of crowdsAmong(arrived)) suspect.inCrowd = true;
  if (all.length <= copy.limits.filesRead) return;
  for (const suspect of untracked) {
    const { path, size = 0, before, inCrowd } = suspect;
    suspect.isSurplus = inCrowd && (before ? before.unkept : !goneSizes.has(size) && !evidence.sourceOf(path));
  }
}

export function isSettled({ before, head, isUntouched, seemsClean }: Suspect): boolean {
  return isUntouched && !seemsClean && before?.checked === true && sameEntry(before?.head, head);
}

/** A version that a limit kept out earlier is kept as soon as it can be. */
export function wantsKeeping(copy: Copy, { before, inCrowd, isSurplus }: Suspect): boolean {
  if (isSurplus || !before?.unkept || before.forgotten || !before.file) return false;
  return obstacleToKeeping(copy, { size: before.file.size, inCrowd }) === undefined;
}

function suspectAt(copy: Copy, path: string, isUnlisted: boolean): Suspect {
  const before = copy.state.files.get(path);
  const seemsClean = before !== undefined && isUnlisted;
  try {
    const stats = statFile(copy, path);
    if (!before) return { path, size: stats?.size, stats, isUntouched: false, seemsClean };
    return { path, before, size: stats?.size, isUntouched: before.signature === signatureOf(stats), seemsClean };
  } catch {
    // Reading it will fail too, and say why.
    return { path, before, size: 0, isUntouched: false, seemsClean };
  }
}

/** Sources of moves come first. Then, in case a limit is reached, the files whose lines have known authors, and small ones. */
function inOrder(suspects: Suspect[], evidence: Evidence): Suspect[] {
  const sources = new Set(suspects.map(({ path }) => evidence.sourceOf(path)));
  const rank = (suspect: Suspect): number => {
    const { path, size, before, head } = suspect;
    if (size === undefined || sources.has(path)) return before ? 0 : 1;
    if (isSettled(suspect)) return 6;
    if (before && !before.unkept) return 2;
    return head ? 3 : suspect.inCrowd ? 5 : 4;
  };
  return suspects
    .map((suspect) => ({ suspect, rank: rank(suspect), size: suspect.head ? 0 : (suspect.size ?? 0) }))
    .sort((a, b) => a.rank - b.rank || (a.rank > 3 ? a.size - b.size : 0))
    .map(({ suspect }) => suspect);
}

function pathsOf(suspects: Suspect[]): string[] {
  return suspects.map(({ path }) => path);
}
