/** The record's part of `kiwi pull`: it merges upstream's changes into the files that have uncommitted ones. */

import { afterMove, beforeMove } from "../authorship/carry.js";
import { rebaseInUpstreamLayout } from "../authorship/layout/adopt.js";
import { languageOf } from "../authorship/layout/languages.js";
import { liesBetween } from "../authorship/line-diff.js";
import { isDistinctive, sameLines } from "../authorship/lines.js";
import { onBase, onShare, withoutLocalIn } from "../authorship/new-base.js";
import { mergeLines, type Rebased, rebase } from "../authorship/rebase.js";
import {
  authorsOf,
  fileLines,
  headLines,
  markOf,
  sameAuthors,
  unionOf,
  unmarked,
  type Weave,
} from "../authorship/weave.js";
import { weaveOf } from "../authorship/write.js";
import { KiwiError } from "../core/errors.js";
import { blobId, type TreeEntry as StoredEntry, SUBMODULE } from "../git/objects.js";
import { groupBy } from "../maps.js";
import type { CheckedFile } from "./check.js";
import { checkedOut, linesOfEntries, type Wanted } from "./head.js";
import { enter, type FileState } from "./keep.js";
import { jointStamp, type OpenRecord } from "./open-record.js";
import { keepAuthors, type Plan, type Rewrite, rewrite } from "./rewrite.js";
import { contentOf, type FileContent, pickedFiles } from "./shares.js";
import type { TreeEntry } from "./storage/state.js";
import { readFile, type WorkingFile } from "./working-file.js";

/** Upstream's change to a file that has uncommitted or staged changes, as git stores both sides. */
export interface Incoming {
  path: string;
  /** Its name here, if upstream has renamed it. `before` is then that file. */
  from?: string;
  /** If it was renamed here: to what, and HEAD's file under the old name. Upstream may have given it the same name. */
  renamed?: { to: string; base: StoredEntry };
  before?: StoredEntry;
  after?: StoredEntry;
  /** The index has upstream's file, so the working file stems from that. */
  isStaged: boolean;
  /** The result of a pull that was cut short. A file that has it is not merged again. */
  written?: string;
  /** The file's versions upstream, oldest first. */
  history(): (StoredEntry | undefined)[];
}

export interface PullPlan {
  conflicts: Rewrite["conflicts"];
  /** What names each file's merged content. */
  results: Map<string, string>;
  /** That content itself, for the files that change. */
  contents: Map<string, FileContent | undefined>;
  /** Rewrites the files. Their lines then stand on upstream's, to which HEAD must move. */
  apply(actor: string): void;
}

/** Merges upstream's changes with the files as of the last scan, and writes nothing yet. */
export function planPull(record: OpenRecord, incoming: Incoming[]): PullPlan {
  const paths = incoming.flatMap(({ path, from, renamed }) => [path, from ?? path, renamed?.to ?? path]);
  const changed = new Map(pickedFiles(record, () => true, paths).map((file) => [file.path, file]));
  const conflicts: PullPlan["conflicts"] = [];
  const [plans, oldNames]: [Plan[], Plan[]] = [[], []];
  const staying: FileState[] = [];
  const pairs = incoming.map((each) => {
    const [before, after] = [each.before, each.after] as (TreeEntry | undefined)[];
    // The file's name here, now and after the pull.
    const [from, path] = [each.renamed?.to ?? each.from ?? each.path, each.renamed?.to ?? each.path];
    return { each, before, after, from, path, local: changed.get(from), file: readFile(record, from, before) };
  });
  const read = readTogether(
    record,
    pairs.flatMap(({ each, from, local, file }) => {
      const noted = local?.entry.onBranches?.flatMap((note) => [note.head, note.file]) ?? [];
      const entries = local && each.after?.mode !== SUBMODULE ? [each.after, each.renamed?.base, ...noted] : [];
      return entries.flatMap((entry) => (entry ? { path: from, entry: entry as TreeEntry, file } : []));
    }),
  );
  for (const { each, before, after, from, path, local, file } of pairs) {
    const head = path === each.path ? after : undefined;
    const linesOf: LinesOf = (stored) => read.get(keyOf(from, stored)) ?? linesAt(record, from, stored, file);
    const target = from === path ? file : readFile(record, path, head);
    const result: Rebased = local ? mergedUnderEitherName(record, each, { ...local, file, linesOf }) : { weave: [] };
    if (!result.weave) {
      conflicts.push({ path: from, authors: result.inTheWay });
      continue;
    }
    const mover = path === each.path ? undefined : local?.weave[0]?.added;
    const weave = mover ? afterMove(result.weave, mover) : result.weave;
    const deleted = mover && changed.get(each.path);
    if (deleted) staying.push(stillDeleted(record, deleted, after));
    const plan = { present: local?.weave ?? unmarked(file.lines), authors: [], lost: [] };
    if (from !== path && file.info) oldNames.push({ ...plan, path: from, head: before, weave: [] });
    else if (from !== path) staying.push({ path: from, file, weave: [], by: [] });
    if (local && sameLines(fileLines(weave), target.lines))
      staying.push({ path, head, file: target, weave, by: local.entry.by });
    else if (from !== path && target.info) conflicts.push({ path, authors: authorsOf(changed.get(path)?.weave ?? []) });
    else {
      const content = result.weave.some(markOf)
        ? contentOf(record, path, { head: after, file: file.info }, fileLines(weave))
        : asCheckedOut(record, path, after);
      plans.push({ ...plan, ...(from !== path && { present: [] }), path, head, weave, content });
    }
  }
  rewrite(record, plans, conflicts, { actor: "", dryRun: true });
  const results = [
    ...plans.map(({ path, content }) => [path, nameOf(record, content)] as const),
    ...staying.map(({ path, file }) => [path, nameOfFile(file)] as const),
  ];
  return {
    conflicts,
    results: new Map(results),
    contents: new Map(plans.map(({ path, content }) => [path, content])),
    apply(actor) {
      for (const state of staying) keepAuthors(record, state, state.file.content, state.file);
      rewrite(record, plans, [], { actor });
      for (const state of staying) enter(record, state);
      // A renamed file's lines are under one name or both at every moment.
      for (const { path } of oldNames) {
        const entry = record.state.files.get(path);
        if (entry) record.state.files.set(path, { ...entry, isRenamed: true });
      }
      rewrite(record, oldNames, [], { actor });
    },
  };
}

type LinesOf = (stored: StoredEntry | undefined) => string[];

/** A changed file. `linesOf` gives any version's lines as they would lie beside it. */
type Local = CheckedFile & { file: WorkingFile; linesOf: LinesOf };

/** Git is asked for one version of every file at a time. */
function readTogether(record: OpenRecord, wanted: Wanted[]): Map<string, string[] | undefined> {
  const read = new Map<string, string[] | undefined>();
  const lists = [...groupBy(wanted, ({ path }) => path).values()];
  while (lists.some((list) => list.length > 0)) {
    const batch = lists.flatMap((list) => list.pop() ?? []);
    const lines = linesOfEntries(record, batch);
    for (const { path, entry } of batch) read.set(keyOf(path, entry), lines.get(path));
  }
  return read;
}

function keyOf(path: string, entry: StoredEntry | undefined): string {
  return `${entry?.mode} ${entry?.blob} ${path}`;
}

/** The result stands on upstream's file. */
function mergedUnderEitherName(record: OpenRecord, incoming: Incoming, local: Local): Rebased {
  const { renamed, path } = incoming;
  const mover = local.weave[0]?.added;
  if (!renamed || !mover) return merged(record, incoming, local);
  // What went to a branch was noted under the new name.
  const asNew = renamed.to === path ? merged(record, incoming, local) : undefined;
  if (asNew?.weave) return asNew;
  const base = local.linesOf(renamed.base);
  const weave = beforeMove(local.weave, base, mover, (stamp) => sameAuthors(stamp, mover));
  return merged(record, incoming, { ...local, weave });
}

/** The old name of a file that was renamed here, once HEAD has upstream's file there. */
function stillDeleted(record: OpenRecord, { path, entry, weave }: CheckedFile, head?: TreeEntry): FileState {
  const file = readFile(record, path, head);
  const remover = weave[0]?.removed ?? jointStamp(entry);
  return { path, head, file, weave: weaveOf(linesAt(record, path, head, file), [], remover), by: entry.by };
}

function linesAt(record: OpenRecord, path: string, stored: StoredEntry | undefined, file: WorkingFile): string[] {
  return stored ? (linesOfEntries(record, [{ path, entry: stored as TreeEntry, file }]).get(path) ?? []) : [];
}

function merged(record: OpenRecord, incoming: Incoming, { entry, weave, file, linesOf }: Local): Rebased {
  if (incoming.after?.mode === SUBMODULE) return { inTheWay: authorsOf(weave) };
  const upstream = linesOf(incoming.after);
  if (incoming.isStaged || incoming.written === nameOfFile(file)) return { weave: onBase(weave, upstream) };

  // An author may have gone on with lines after they went to a branch. Upstream then has them as they were.
  const notes = (entry.onBranches ?? []).map((note) => ({ ...note, lines: [linesOf(note.head), linesOf(note.file)] }));
  const withoutNoted = (earlier: Weave, version: string[]): Weave =>
    notes.reduce((result, { shares, lines: [then = [], noted = []] }) => {
      const base = headLines(result);
      const known = new Set(base);
      const sent = (["upstream", "local"] as const)
        .map((order) => mergeLines(then, base, noted, order))
        .find(
          (lines) =>
            lines?.some((text) => isDistinctive(text) && !known.has(text)) && liesBetween(base, lines, version),
        );
      if (!sent) return result;
      const stamp = record.stamp(unionOf(shares.map(({ authors }) => authors)), file.stats?.ctimeMs ?? record.now);
      return onShare(result, (mark) => shares.some((share) => sameAuthors(share, mark)), sent, stamp);
    }, earlier);

  const direct = rebase(withoutNoted(weave, upstream), upstream, "conflict");
  if (direct.weave) return direct;
  const relaid = rebaseInUpstreamLayout(weave, upstream, languageOf(incoming.path));
  if (relaid) return relaid;
  // Upstream may have taken the lines, and then changed them.
  const versions = [...incoming.history().map(linesOf), upstream];
  return rebase(
    versions.reduce((result, version) => withoutLocalIn(withoutNoted(result, version), version), weave),
    upstream,
  );
}

function asCheckedOut(record: OpenRecord, path: string, head: TreeEntry | undefined): FileContent | undefined {
  if (!head) return undefined;
  const content = checkedOut(record, path, head, { timeout: undefined });
  if (content) return { mode: head.mode, content };
  throw new KiwiError("unavailable", `git cannot check out ${path}`, {
    detail: "its filter failed. Nothing was changed",
  });
}

function nameOf(record: OpenRecord, file: FileContent | undefined): string {
  return file ? `${file.mode} ${blobId(file.content, record.head?.length)}` : "";
}

function nameOfFile({ info }: WorkingFile): string {
  return info ? `${info.mode} ${info.blob}` : "";
}
