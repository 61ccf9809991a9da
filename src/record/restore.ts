/** Brings back lost changes, or a whole version. The lines that come back are their first authors' again. */

import { recognise } from "../authorship/carry.js";
import { sameLines } from "../authorship/lines.js";
import { diffParts, merge, reapply, revertOverwrite } from "../authorship/merge.js";
import { fileLines, headLines, unionOf, unmarked, type Weave } from "../authorship/weave.js";
import { applyWrite } from "../authorship/write.js";
import { KiwiError } from "../core/errors.js";
import { sameEntry } from "../git/objects.js";
import { linesOfEntries, treeEntries } from "./head.js";
import { isRestorable, lossesAt, lostLines, versionId, withdraw } from "./losses.js";
import type { Loss, RestoreScope, Rewrite, RewriteOptions, Version } from "./model.js";
import { covers, type OpenRecord } from "./open-record.js";
import { type Plan, rewrite } from "./rewrite.js";
import { contentOf, presentWeave } from "./shares.js";
import type { FileInfo, Snapshot, TreeEntry } from "./storage/state.js";
import { readFile } from "./working-file.js";

/** A file as it is now. */
export interface Target {
  path: string;
  head?: TreeEntry;
  present: Weave;
}

export function restore(record: OpenRecord, scope: RestoreScope, options: RewriteOptions): Rewrite {
  const wanted = wantedLosses(record, scope);
  const plans: Plan[] = [];
  const conflicts: Rewrite["conflicts"] = [];
  for (const target of targetsAt(record, [...wanted.keys()].sort())) {
    const { path, present } = target;
    const [latest = [], ...older] = wanted.get(path) ?? [];
    let weave = bringBack(record, present, latest, options.actor);
    const before = latest[0]?.before;
    if (!weave || !before) {
      const authors = unionOf(record.state.files.get(path)?.tallies.map((each) => each.authors) ?? []);
      conflicts.push({ path, authors, version: before?.file && versionId(before.file) });
      continue;
    }
    const restored = [...latest];
    // An older loss that no longer merges stays listed, and does not hold up the latest.
    for (const event of older) {
      const merged: Weave | undefined = bringBack(record, weave, event, options.actor, { onlyAdds: true });
      if (merged) restored.push(...event);
      weave = merged ?? weave;
    }
    const authors = unionOf(restored.map((each) => each.authors));
    const onDone = (): void => withdraw(record, path, restored);
    plans.push({ ...planOf(record, target, weave, before), how: "replaced", authors, onDone });
  }
  return rewrite(record, plans, conflicts, options);
}

export function restoreVersion(record: OpenRecord, path: string, id: string, options: RewriteOptions): Rewrite {
  const matches = keptVersions(record, path).filter(({ file }) => id !== "" && file.blob.startsWith(id.toLowerCase()));
  const [version] = matches;
  const lines = version && record.linesOf(version.file);
  const [target] = targetsAt(record, [path]);
  if (!version || !lines || !target || matches.length > 1) {
    const summary = `${matches.length > 1 ? "more than one" : "no"} version ${id} of ${path} is kept`;
    throw new KiwiError("not_found", summary, { detail: "kiwi restore PATH --list shows those that are" });
  }
  const earlier = record.weaveOf(version, lines) ?? unmarked(lines);
  const weave = rewoven(record, target.present, lines, earlier, options.actor);
  const back = lossesAt(record, path).filter(({ before }) => sameEntry(before.file, version.file));
  const authors = unionOf(version.tallies.map((each) => each.authors));
  const plan = { ...planOf(record, target, weave, version), authors, onDone: () => withdraw(record, path, back) };
  return rewrite(record, [plan], [], options);
}

export function listVersions(record: OpenRecord, path: string): Version[] {
  return keptVersions(record, path).map(({ file, by, at }) => ({ id: versionId(file), actor: by.join(" or "), at }));
}

/** Newest first, and each content once. */
function keptVersions({ state, versions, now, limits }: OpenRecord, path: string): (Snapshot & { file: FileInfo })[] {
  const past = state.history().filter((each) => each.path === path && now - each.until <= limits.keptMs);
  const found = new Map<string, Snapshot & { file: FileInfo }>();
  for (const snapshot of [state.files.get(path), ...past.reverse()]) {
    const file = snapshot?.unkept ? undefined : snapshot?.file;
    if (snapshot && file && !found.has(file.blob) && versions.has(file.blob))
      found.set(file.blob, { ...snapshot, file });
  }
  return [...found.values()];
}

/**
 * For each file, the losses to bring back, newest first and grouped by the write that caused them. What authors threw
 * away themselves counts only where nothing else is lost, and then only the last time.
 *
 * Both sides of an overwrite are told to restore the file, and the second must not reverse the first. So lines that a
 * restore replaced come back only if both a path and an author are given. That also asks for the author's latest lines
 * in a named file, whoever took them out.
 */
function wantedLosses(record: OpenRecord, { paths, by }: RestoreScope): Map<string, Loss[][]> {
  const isSpecific = paths !== undefined && by !== undefined;
  const isWanted = (loss: Loss): boolean =>
    !loss.returned && !loss.before.unkept && (isSpecific || loss.how !== "replaced") && (!by || by(loss));
  const all = record.state
    .losses("lost")
    .entries()
    .filter(([path]) => !paths || paths.some((scope) => covers(scope, path)))
    .map(([path]): [string, Loss[]] => [path, lossesAt(record, path).filter(isWanted).reverse()]);
  const losses = all.flatMap(([, list]) => list);
  const lastOwn = losses.some(isRestorable) ? undefined : losses.reduce((at, each) => Math.max(at, each.at), 0);

  const wanted = new Map<string, Loss[][]>();
  for (const [path, list] of all) {
    const isNamed = paths?.includes(path) === true;
    const first =
      isNamed && by ? list[0] : (list.find(isRestorable) ?? list.find(({ at }) => isNamed || at === lastOwn));
    if (!first) continue;
    const isWith = (a: Loss, b: Loss): boolean => a.at === b.at && sameEntry(a.before.file, b.before.file);
    const older = list.filter(
      (each) => !isWith(each, first) && isRestorable(each) && /discarded|overwritten/.test(each.how),
    );
    wanted.set(path, [list.filter((each) => isWith(each, first)), ...older.map((each) => [each])]);
  }
  return wanted;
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

/** `undefined` if it conflicts. Unless it `onlyAdds`, it may take back the very lines that overwrote the lost ones. */
function bringBack(
  record: OpenRecord,
  weave: Weave,
  event: Loss[],
  actor: string,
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
    else lines = overwritten && revertOverwrite(earlier, lost, overwritten, present);
  }
  return lines && rewoven(record, weave, lines, earlier, actor);
}

/** The weave of a file that was `weave`, and is now `lines` because some of `earlier` came back. */
function rewoven(record: OpenRecord, weave: Weave, lines: string[], earlier: Weave, actor: string): Weave {
  if (sameLines(lines, fileLines(earlier)) && sameLines(headLines(weave), headLines(earlier))) return earlier;
  const stamp = record.stamp([actor], record.now);
  return recognise(applyWrite(weave, lines, { stamp }).weave, stamp, earlier, true).weave;
}

function planOf(record: OpenRecord, target: Target, weave: Weave, source: Snapshot): Omit<Plan, "authors"> {
  const lines = fileLines(weave);
  const { lost } = applyWrite(target.present, lines, { stamp: record.stamp([], 0) });
  const content = contentOf(record, target.path, { head: target.head, file: source.file }, lines);
  const permissions = source.file?.mode === "120000" ? undefined : source.file?.permissions;
  return { ...target, weave, content, permissions, lost: lost.filter((line) => line.added) };
}
