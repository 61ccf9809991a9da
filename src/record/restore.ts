/** Brings back lost changes, or a whole version. The lines that come back are their first authors' again. */

import { recognise, withHeadsBack } from "../authorship/carry.js";
import { languageOf } from "../authorship/layout/languages.js";
import { liesBetween } from "../authorship/line-diff.js";
import { sameLines } from "../authorship/lines.js";
import { diffParts, merge, reapply, revertOverwrite } from "../authorship/merge.js";
import { fileLines, headLines, type Line, type Stamp, unionOf, unmarked, type Weave } from "../authorship/weave.js";
import { applyWrite } from "../authorship/write.js";
import { OUTSIDE } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import { sameEntry } from "../git/objects.js";
import { linesOfEntries, treeEntries } from "./head.js";
import { type Loss, lossesAt, lostLines, versionId, withdraw } from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import { sourcesOf } from "./removed-worktrees.js";
import { type RestoreScope, type Wanted, wantedLosses } from "./restore-scope.js";
import { type Plan, type Rewrite, type RewriteOptions, rewrite } from "./rewrite.js";
import { contentOf, presentWeave } from "./shares.js";
import type { FileInfo, Snapshot, TreeEntry } from "./storage/state.js";
import { readFile } from "./working-file.js";

export interface Version {
  id: string;
  /** Who wrote it. Several possible authors are joined by " or ". */
  actor: string;
  at: number;
}

/** A file as it is now. */
export interface Target {
  path: string;
  head?: TreeEntry;
  present: Weave;
}

interface KeptVersion {
  source: OpenRecord;
  snapshot: Snapshot;
  file: FileInfo;
}

/** Brings back lost changes, and merges them with the files as of the last scan. */
export function restore(record: OpenRecord, scope: RestoreScope, options: RewriteOptions): Rewrite {
  const wanted = lossesToRestore(record, scope, sourcesOf(record, { willChange: true }));
  const targets = targetsAt(record, [...wanted.keys()].sort());
  const plans: Plan[] = [];
  const conflicts: Rewrite["conflicts"] = [];
  for (const target of targets) {
    const { path } = target;
    const { source = record, writes = [] } = wanted.get(path) ?? {};
    const merged = mergeLosses(record, target, { source, writes }, options.actor);
    const before = writes[0]?.[0]?.before;
    if (!merged || !before) {
      const authors = unionOf(record.state.files.get(path)?.tallies.map((each) => each.authors) ?? []);
      conflicts.push({
        path,
        authors,
        version: before?.file ? versionId(before.file) : undefined,
      });
      continue;
    }
    const { weave, restored } = merged;
    const authors = unionOf(restored.map((each) => each.authors));
    const onDone = (): void => withdraw(source, path, restored);
    plans.push({ ...planOf(source, target, weave, before), authors, onDone });
  }
  return rewrite(record, plans, conflicts, options);
}

/** What `restore` would bring back. */
export function lossesToRestore(
  record: OpenRecord,
  scope: RestoreScope,
  sources = sourcesOf(record),
): Map<string, Wanted> {
  return wantedLosses(sources, scope, (source, loss) =>
    targetsAt(record, [loss.path]).some((target) => isBack(record, target, source, loss)),
  );
}

/** Whether a loss's lines are in the file again, as after a pull. `source` is the record that has the loss. */
export function isBack(record: OpenRecord, target: Target, source: OpenRecord, loss: Loss): boolean {
  const merged = mergeLosses(record, target, { source, writes: [[loss]] }, OUTSIDE);
  return merged !== undefined && sameLines(fileLines(merged.weave), fileLines(target.present));
}

/** `undefined` if the first write's losses do not merge. An older loss that does not is left, and stays listed. */
export function mergeLosses(
  record: OpenRecord,
  { present }: Target,
  { source, writes: [latest = [], ...older] }: Wanted,
  actor: string,
): { weave: Weave; restored: Loss[] } | undefined {
  const stamp = (): Stamp => record.stamp([actor], record.now);
  let weave = bringBack(source, present, latest, stamp());
  if (!weave) return undefined;
  const restored = [...latest];
  for (const losses of older) {
    const merged: Weave | undefined = bringBack(source, weave, losses, stamp(), { onlyAdds: true });
    if (merged) restored.push(...losses);
    weave = merged ?? weave;
  }
  return { weave, restored };
}

/** The uncommitted lines that go if the file gets this weave. */
export function replacedBy(record: OpenRecord, { present }: Target, weave: Weave): Line[] {
  return applyWrite(present, fileLines(weave), { stamp: record.stamp([], 0) }).lost.filter((line) => line.added);
}

/** Puts a version in place. The start of its id is enough. */
export function restoreVersion(record: OpenRecord, path: string, id: string, options: RewriteOptions): Rewrite {
  const kept = keptVersions(sourcesOf(record, { willChange: true }), path);
  const matches = kept.filter(({ file }) => id !== "" && file.blob.startsWith(id.toLowerCase()));
  const [version] = matches;
  const lines = version?.source.linesOf(version.file);
  const [target] = targetsAt(record, [path]);
  if (!version || !lines || !target || matches.length > 1) {
    const summary = `${matches.length > 1 ? "more than one" : "no"} version ${id} of ${path} is kept`;
    throw new KiwiError("not_found", summary, { detail: "kiwi restore PATH --list shows those that are" });
  }
  const { source, snapshot } = version;
  const earlier = source.weaveOf(snapshot, lines) ?? unmarked(lines);
  const weave = rewoven(path, target.present, lines, earlier, record.stamp([options.actor], record.now));
  const back = lossesAt(source, path).filter(({ before }) => sameEntry(before.file, version.file));
  const authors = unionOf(snapshot.tallies.map((each) => each.authors));
  const plan = { ...planOf(source, target, weave, snapshot), authors, onDone: () => withdraw(source, path, back) };
  return rewrite(record, [plan], [], options);
}

/** Newest first. */
export function listVersions(record: OpenRecord, path: string): Version[] {
  return keptVersions(sourcesOf(record), path).map(({ file, snapshot: { by, at } }) => ({
    id: versionId(file),
    actor: by.join(" or "),
    at,
  }));
}

/** Newest first for each record, and each content once. */
function keptVersions(sources: OpenRecord[], path: string): KeptVersion[] {
  const found = new Map<string, KeptVersion>();
  for (const source of sources) {
    const { state, versions, now, limits } = source;
    const past = state.history().filter((each) => each.path === path && now - each.until <= limits.keptMs);
    for (const snapshot of [state.files.get(path), ...past.reverse()]) {
      const file = snapshot?.unkept ? undefined : snapshot?.file;
      if (snapshot && file && !found.has(file.blob) && versions.has(file.blob))
        found.set(file.blob, { source, snapshot, file });
    }
  }
  return [...found.values()];
}

export function targetsAt(record: OpenRecord, paths: string[]): Target[] {
  const { files } = record.state;
  const clean = paths.filter((path) => !files.get(path));
  const entries = treeEntries(record, record.head, clean);
  const wanted = clean.flatMap((path) => {
    const entry = entries.get(path);
    return entry ? { path, entry, file: readFile(record, path, entry) } : [];
  });
  const heads = linesOfEntries(record, wanted);
  return paths.map((path) => {
    const entry = files.get(path);
    if (entry) return { path, head: entry.head, present: presentWeave(record, path, entry) };
    return { path, head: entries.get(path), present: unmarked(heads.get(path) ?? []) };
  });
}

/** `undefined` if it conflicts. Unless it `onlyAdds`, it may replace the lines that overwrote the lost ones. */
function bringBack(
  record: OpenRecord,
  weave: Weave,
  event: Loss[],
  stamp: Stamp,
  { onlyAdds = false } = {},
): Weave | undefined {
  const [first] = event;
  const earlier = first && record.weaveOf(first.before);
  if (!earlier) return undefined;
  const lost = new Set(event.flatMap((loss) => lostLines(loss, earlier)));
  const present = fileLines(weave);
  let lines = first.isWhole ? undefined : reapply(earlier, lost, present, first.how !== "edited");
  if (!lines && !onlyAdds && first.after) {
    const { after } = first;
    const overwritten = after === "head" ? headLines(earlier) : record.linesOf(after === "none" ? undefined : after);
    const wanted = fileLines(earlier);
    if (overwritten && first.isWhole)
      lines = merge(overwritten, present, wanted, diffParts(overwritten, wanted), false);
    else if (overwritten) {
      // Another author's part of the same overwrite may be back already.
      const base = liesBetween(overwritten, present, wanted) ? present : overwritten;
      lines = revertOverwrite(earlier, lost, base, present);
    }
  }
  return lines && rewoven(first.path, weave, lines, earlier, stamp);
}

/** The weave of a file that was `weave`, and is now `lines` because some of `earlier` came back. */
function rewoven(path: string, weave: Weave, lines: string[], earlier: Weave, stamp: Stamp): Weave {
  if (sameLines(lines, fileLines(earlier)) && sameLines(headLines(weave), headLines(earlier))) return earlier;
  const written = applyWrite(weave, lines, { stamp, language: languageOf(path) }).weave;
  return recognise(withHeadsBack(written, stamp), stamp, earlier, true).weave;
}

function planOf(record: OpenRecord, target: Target, weave: Weave, source: Snapshot): Omit<Plan, "authors"> {
  const lines = fileLines(weave);
  const content = contentOf(record, target.path, { head: target.head, file: source.file }, lines);
  const permissions = source.file?.mode === "120000" ? undefined : source.file?.permissions;
  return { ...target, weave, content, permissions, how: "replaced", lost: replacedBy(record, target, weave) };
}
