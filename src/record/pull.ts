/** The record's part of `kiwi pull`: it merges upstream's changes into the files that have uncommitted ones. */
import { liesBetween } from "../authorship/line-diff.js";
import { isDistinctive, sameLines } from "../authorship/lines.js";
import { onBase, onShare, withoutLocalIn } from "../authorship/new-base.js";
import { mergeLines, type Rebased, rebase } from "../authorship/rebase.js";
import { fileLines, headLines, markOf, sameAuthors, unionOf, unmarked, type Weave } from "../authorship/weave.js";
import { KiwiError } from "../core/errors.js";
import { blobId, type TreeEntry as StoredEntry, SUBMODULE } from "../git/objects.js";
import type { CheckedFile } from "./check.js";
import { checkedOut, linesOfEntries } from "./head.js";
import { enter } from "./keep.js";
import type { FileContent, Incoming, PullPlan } from "./model.js";
import type { OpenRecord } from "./open-record.js";
import { type Plan, rewrite } from "./rewrite.js";
import { contentOf, pickedFiles } from "./shares.js";
import type { TreeEntry } from "./storage/state.js";
import { readFile, type WorkingFile } from "./working-file.js";

export function planPull(record: OpenRecord, incoming: Incoming[]): PullPlan {
  const paths = incoming.map(({ path }) => path);
  const changed = new Map(pickedFiles(record, () => true, paths).map((file) => [file.path, file]));
  const conflicts: PullPlan["conflicts"] = [];
  const plans: Plan[] = [];
  const staying: Parameters<typeof enter>[1][] = [];
  for (const each of incoming) {
    const { path } = each;
    const [local, head] = [changed.get(path), each.after as TreeEntry | undefined];
    if (each.after?.mode === SUBMODULE) {
      conflicts.push({ path, authors: unionOf(local?.entry.tallies.map(({ authors }) => authors) ?? []) });
      continue;
    }
    const file = readFile(record, path, each.before as TreeEntry | undefined);
    const present = local?.weave ?? unmarked(file.lines);
    const { weave, inTheWay } = local ? merged(record, each, local, file) : { weave: [], inTheWay: undefined };
    if (!weave) conflicts.push({ path, authors: inTheWay });
    else if (local && sameLines(fileLines(weave), file.lines))
      staying.push({ path, head, file, weave, by: local.entry.by });
    else {
      const isClean = !weave.some(markOf);
      const content = isClean
        ? asCheckedOut(record, path, head)
        : contentOf(record, path, { head, file: file.info }, fileLines(weave));
      plans.push({ path, head, present, weave, content, authors: [], lost: [] });
    }
  }
  const results = [
    ...plans.map(({ path, content }) => [path, nameOf(record, content)] as const),
    ...staying.map(({ path, file }) => [path, nameOfFile(file)] as const),
  ];
  return {
    conflicts,
    results: new Map(results),
    apply(actor) {
      rewrite(record, plans, [], { actor });
      for (const state of staying) enter(record, state);
    },
  };
}

function merged(
  record: OpenRecord,
  incoming: Incoming,
  { path, entry, weave }: CheckedFile,
  file: WorkingFile,
): Rebased {
  const linesAt = (stored: StoredEntry | undefined): string[] =>
    stored ? (linesOfEntries(record, [{ path, entry: stored as TreeEntry, file }]).get(path) ?? []) : [];
  const upstream = linesAt(incoming.after);
  if (incoming.isStaged || incoming.written === nameOfFile(file)) return { weave: onBase(weave, upstream) };

  // An author may have gone on with lines after they went to a branch. Upstream then has them as they were.
  const notes = (entry.onBranches ?? []).map((note) => ({ ...note, lines: [linesAt(note.head), linesAt(note.file)] }));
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
  // Upstream may have taken the lines, and then changed them.
  const versions = [...incoming.history().map(linesAt), upstream];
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
