/** Stashed lines are safe only while the stash has them. Once their entry is gone they are lost, unless they live on. */

import { bestEffort } from "../../attempt.js";
import { laidOutIn } from "../../authorship/likeness.js";
import { type FileMode, isDistinctive, linesOf } from "../../authorship/lines.js";
import { headLines, type Line } from "../../authorship/weave.js";
import { OUTSIDE } from "../../core/actors.js";
import { changesIn } from "../../git/differences.js";
import { readObjects, type TreeEntry } from "../../git/objects.js";
import { followStash, type StashMark } from "../../git/reflog.js";
import { worktreesOf } from "../../git/repository.js";
import { groupBy } from "../../maps.js";
import { agentCalls } from "../../sessions/calls.js";
import { allLosses, type Loss, lostLines, noteLosses, withdraw } from "../losses.js";
import { OpenRecord } from "../open-record.js";
import { readFile } from "../working-file.js";

/** Where lines are looked for that were applied on some branch and committed there. */
const RECENT_COMMITS = ["--branches", "--max-count=20"];

interface Stashed {
  loss: Loss;
  /** The new lines by which it can be known, less those that have been found. */
  sought: Line[];
}

/** As of the last scan. */
export function knownStash({ state: { summary } }: OpenRecord): StashMark {
  return { signature: summary.stashesSignature, ids: summary.stashes };
}

export function noteDroppedStashes(record: OpenRecord, newCommits: () => string[]): void {
  const { summary } = record.state;
  const { mark, gone } = followStash(record.repository, knownStash(record), record.gitOptions);
  Object.assign(summary, { stashes: mark.ids, stashesSignature: mark.signature });
  if (gone.length === 0) return;
  let dropped = notInFiles(record, heldByEntries(record, gone, stashedFrom(record)));
  const keepers = ["HEAD", ...newCommits(), ...withUntracked(summary.stashes ?? [])];
  dropped = notInCommits(record, ["--no-walk", ...keepers], dropped);
  dropped = notInCommits(record, RECENT_COMMITS, dropped);
  if (dropped.length === 0) return;
  const by = whoTook(record, gone);
  for (const { loss } of dropped) {
    // The hook judged the drop only against the agent that made the entry, so it did not foresee harm to a person's lines.
    const foreseen = ![...by, ...loss.authors].includes(OUTSIDE);
    withdraw(record, loss.path, [loss]);
    noteLosses(record, [
      { ...loss, by, foreseen, how: "discarded", at: record.now, wentAt: undefined, cause: undefined },
    ]);
  }
}

/** The agents whose commands account for the entries or, if they do not, anyone who may have. They can be in any worktree. */
function whoTook({ repository }: OpenRecord, gone: string[]): string[] {
  const hasGone = (id: string): boolean => gone.includes(id);
  const running = agentCalls(repository).flatMap(({ actor, marks, takes = [] }) =>
    marks?.stash.ids?.some(hasGone) ? { actor, takes } : [],
  );
  const named = running.filter(({ takes }) => takes.some(hasGone));
  const isAccounted = gone.every((id) => named.some(({ takes }) => takes.includes(id)));
  return [...new Set((isAccounted ? named : [...running, { actor: OUTSIDE }]).map(({ actor }) => actor))];
}

function stashedFrom(record: OpenRecord): Stashed[] {
  const stashed = allLosses(record).filter(({ how, returned }) => how === "stashed" && !returned);
  return stashed.map((loss) => seeking(record, loss)).filter(({ sought }) => sought.length > 0);
}

function seeking(record: OpenRecord, loss: Loss): Stashed {
  const weave = record.weaveOf(loss.before) ?? [];
  const old = new Set(headLines(weave).map((text) => text.trim()));
  const isNew = ({ text, added }: Line): boolean => !!added && isDistinctive(text) && !old.has(text.trim());
  return { loss, sought: lostLines(loss, weave).filter(isNew) };
}

/** Leaves out the losses whose new lines are all in some branch's recent commits. */
export function notLatelyCommitted(record: OpenRecord, losses: Loss[]): Loss[] {
  const all = losses.map((loss) => seeking(record, loss));
  const missing = bestEffort(() => notInCommits(record, RECENT_COMMITS, all)) ?? all;
  return [...new Set([...all.filter(({ sought }) => sought.length === 0), ...missing].map(({ loss }) => loss))];
}

/** An entry that `git gc` has already pruned may have held any of them. */
function heldByEntries(record: OpenRecord, entries: string[], candidates: Stashed[]): Stashed[] {
  if (candidates.length === 0 || readObjects(record.repository.top, entries, record.gitOptions).includes(undefined))
    return candidates;
  const rest = notInCommits(record, ["--no-walk", ...withUntracked(entries)], candidates);
  const counts = new Map(rest.map(({ loss, sought }) => [loss, sought.length]));
  return candidates.filter(({ loss, sought }) => counts.get(loss) !== sought.length);
}

/** An entry's third parent holds its untracked files. */
function withUntracked(entries: string[]): string[] {
  return entries.flatMap((id) => [id, `${id}^3`]);
}

/** Worktrees share the stash, so an entry may have been popped in any of them, and its file may have a new name. */
function notInFiles(own: OpenRecord, candidates: Stashed[]): Stashed[] {
  const { repository, limits } = own;
  let rest = candidates;
  for (const worktree of rest.length > 0 ? worktreesOf(repository) : []) {
    if (worktree.missing) continue;
    const record = worktree.top === repository.top ? own : new OpenRecord(worktree, { limits, readOnly: true });
    let added: Set<string> | undefined;
    rest = notFound(rest, ({ loss: { path }, sought }) => {
      const { lines } = readFile(record, path, undefined);
      if (lines.length > 0) return laidOutIn(sought, lines);
      added ??= addedTexts(record);
      return sought.filter(({ text }) => added?.has(text));
    });
  }
  return rest;
}

function addedTexts(record: OpenRecord): Set<string> {
  const lines = record.state.files.entries().flatMap(([, entry]) => record.weaveOf(entry) ?? []);
  return new Set(lines.flatMap(({ text, added, removed }) => (added && !removed ? text : [])));
}

function notInCommits(record: OpenRecord, revisions: string[], candidates: Stashed[]): Stashed[] {
  if (candidates.length === 0) return [];
  const { top } = record.repository;
  const changes = groupBy(changesIn(top, revisions, record.gitOptions), ({ path }) => path);
  const entriesAt = (path: string): TreeEntry[] => changes.get(path)?.flatMap(({ after }) => after ?? []) ?? [];
  const texts = candidates.filter(({ loss }) => !loss.before.file?.opaque);
  const ids = [...new Set(texts.flatMap(({ loss }) => entriesAt(loss.path).map(({ blob }) => blob)))];
  const contents = new Map(readObjects(top, ids, record.gitOptions).map((content, index) => [ids[index], content]));
  return notFound(candidates, ({ loss: { path }, sought }) =>
    entriesAt(path).flatMap(({ mode, blob }) => laidOutIn(sought, linesOf(mode as FileMode, blob, contents.get(blob)))),
  );
}

/** The candidates that still have a line which `find` does not give. */
function notFound(candidates: Stashed[], find: (stashed: Stashed) => Line[]): Stashed[] {
  return candidates.flatMap((each) => {
    const found = new Set(find(each));
    const sought = each.sought.filter((line) => !found.has(line));
    return sought.length > 0 ? { ...each, sought } : [];
  });
}
