/** Which files a scan must read. A changed file that has not changed again costs one `lstat`. */

import type { Stats } from "node:fs";
import { sameEntry } from "../../git/objects.js";
import { crowdsAmong } from "../bulk.js";
import type { Evidence } from "../evidence.js";
import { changedFiles, treeEntries } from "../head.js";
import { obstacleToKeeping } from "../keep.js";
import type { OpenRecord } from "../open-record.js";
import type { ChangedFile, TreeEntry } from "../storage/state.js";
import { signatureOf, statFile } from "../working-file.js";
import { ignoredOf } from "./ignored.js";

export interface Candidate {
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
  candidates: Candidate[];
  /** Files in the record that have become ignored. */
  ignored: string[];
  /** What git has just listed, and so does not ignore. */
  listed?: ReadonlyMap<string, unknown>;
  isWhole: boolean;
}

export function findCandidates(record: OpenRecord, evidence: Evidence, reach: Reach): Found {
  const { files } = record.state;
  const { named, isWhole, headMoved } = reach;
  const listed = isWhole ? changedFiles(record) : undefined;
  const recorded = (): string[] => files.entries().map(([path]) => path);
  const paths = new Set([...named, ...(isWhole || headMoved ? recorded() : []), ...(listed?.keys() ?? [])]);

  const all: Candidate[] = [];
  const unknown: Candidate[] = [];
  for (const path of paths) {
    const candidate = candidateAt(record, path, listed?.has(path) === false);
    const { before } = candidate;
    const status = listed?.get(path);
    const fromGit = status ? status.head : "unknown";
    candidate.isReported = status && !status.isOnlyStaged;
    const remembered = before ? !headMoved && before.checked && { entry: before.head } : evidence.headFileOf(path);
    if (fromGit !== "unknown") candidate.head = fromGit;
    else if (remembered) candidate.head = remembered.entry;
    else unknown.push(candidate);
    all.push(candidate);
  }
  const entries = treeEntries(record, record.head, pathsOf(unknown));
  for (const candidate of unknown) candidate.head = entries.get(candidate.path);

  markCrowds(record, evidence, all, new Set(named));

  const changed = all.filter((candidate) => !isSettled(candidate) || wantsKeeping(record, candidate));
  const untracked = changed.filter(({ path, head, size }) => !head && size !== undefined && !listed?.has(path));
  const ignored = ignoredOf(record, pathsOf(untracked));
  const candidates = changed.filter(({ path }) => !ignored.has(path));

  // A file that went or came unforeseen may be one end of a move, and only the whole copy shows the other.
  const surprises = isWhole ? [] : candidates.filter(({ path }) => !evidence.isForeseen(path));
  const hasGone = ({ before, size }: Candidate): boolean => before?.file !== undefined && size === undefined;
  const hasCome = surprises.some(({ before, head, size }) => !before && !head && size !== undefined);
  if (surprises.some(hasGone) || (hasCome && recorded().some((path) => hasGone(candidateAt(record, path, false))))) {
    return findCandidates(record, evidence, { ...reach, isWhole: true });
  }
  return {
    candidates: inOrder(candidates, evidence),
    ignored: [...ignored].filter((path) => files.get(path)),
    listed,
    isWhole,
  };
}

/** A file leaves its crowd when a tool names it, or when it changes with few others. */
function markCrowds(record: OpenRecord, evidence: Evidence, all: Candidate[], named: Set<string>): void {
  const untracked = all.filter(({ path, head, size }) => !head && size !== undefined && !named.has(path));
  for (const candidate of untracked) candidate.inCrowd = candidate.isUntouched && candidate.before?.inCrowd;
  // A file that was moved here must be read, so that its lines keep their authors.
  const goneSizes = new Set(
    all.flatMap(({ size, before }) => (size === undefined && !before?.unkept ? (before?.file?.size ?? []) : [])),
  );
  const isWork = ({ path, before }: Candidate): boolean =>
    (before !== undefined && !before.inCrowd && !before.unkept) || evidence.editsOf(path).length > 0;
  const arrived = untracked.filter((candidate) => !candidate.isUntouched && !isWork(candidate));
  for (const candidate of crowdsAmong(arrived)) candidate.inCrowd = true;
  if (all.length <= record.limits.filesRead) return;
  for (const candidate of untracked) {
    const { path, size = 0, before, inCrowd } = candidate;
    candidate.isSurplus = inCrowd && (before ? before.unkept : !goneSizes.has(size) && !evidence.sourceOf(path));
  }
}

export function isSettled({ before, head, isUntouched, seemsClean }: Candidate): boolean {
  return isUntouched && !seemsClean && before?.checked === true && sameEntry(before?.head, head);
}

/** A version that a limit kept out earlier is kept as soon as it can be. */
export function wantsKeeping(record: OpenRecord, { before, inCrowd, isSurplus }: Candidate): boolean {
  if (isSurplus || !before?.unkept || before.forgotten || !before.file) return false;
  return obstacleToKeeping(record, { size: before.file.size, inCrowd }) === undefined;
}

function candidateAt(record: OpenRecord, path: string, isUnlisted: boolean): Candidate {
  const before = record.state.files.get(path);
  const seemsClean = before !== undefined && isUnlisted;
  try {
    const stats = statFile(record, path);
    if (!before) return { path, size: stats?.size, stats, isUntouched: false, seemsClean };
    return { path, before, size: stats?.size, isUntouched: before.signature === signatureOf(stats), seemsClean };
  } catch {
    // Reading it will fail too, and say why.
    return { path, before, size: 0, isUntouched: false, seemsClean };
  }
}

/** Sources of moves come first. Then, in case a limit is reached, the files whose lines have known authors, and small ones. */
function inOrder(candidates: Candidate[], evidence: Evidence): Candidate[] {
  const sources = new Set(candidates.map(({ path }) => evidence.sourceOf(path)));
  const rank = (candidate: Candidate): number => {
    const { path, size, before, head } = candidate;
    if (size === undefined || sources.has(path)) return before ? 0 : 1;
    if (isSettled(candidate)) return 6;
    if (before && !before.unkept) return 2;
    return head ? 3 : candidate.inCrowd ? 5 : 4;
  };
  return candidates
    .map((candidate) => ({ candidate, rank: rank(candidate), size: candidate.head ? 0 : (candidate.size ?? 0) }))
    .sort((a, b) => a.rank - b.rank || (a.rank > 3 ? a.size - b.size : 0))
    .map(({ candidate }) => candidate);
}

function pathsOf(candidates: Candidate[]): string[] {
  return candidates.map(({ path }) => path);
}
