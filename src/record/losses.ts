/** Enters losses in the record, reads them, and ends them. `accidents.ts` says which are listed. */

import { quote } from "../authorship/describe.js";
import { laidOutIn } from "../authorship/likeness.js";
import { MODE, partOf } from "../authorship/lines.js";
import { type Line, markOf, sameAuthors, unionOf, type Weave } from "../authorship/weave.js";
import { isAtOrBelow, OUTSIDE, withParents } from "../core/actors.js";
import { sameEntry } from "../git/objects.js";
import { readAgent, stateOf } from "../sessions/agents.js";
import { isAtWork } from "../sessions/at-work.js";
import { heirOf } from "../sessions/succession.js";
import type { LossKind } from "../work/api.js";
import { agentsAmong, isOwnDoing, isUnseenRemoval, reportOf } from "./accidents.js";
import type { OpenRecord } from "./open-record.js";
import type { PathTable } from "./storage/path-table.js";
import { type FileInfo, LOSS_TABLES, type LossTable, type Snapshot, snapshotOf } from "./storage/state.js";

const MOST_PER_FILE = 50;

/** One author's uncommitted lines that left a file, stored so that they can be restored, and recognised if they come back. */
export interface Loss {
  path: string;
  authors: string[];
  /** Who did it, or each one who may have. */
  by: string[];
  how: LossKind;
  foreseen: boolean;
  /** When a scan found it, and when the lines went, if the file shows that this was earlier. */
  at: number;
  wentAt?: number;
  /**
   * What shows that this was no accident, or for a removed worktree that it was. `new text` took their place, and a
   * `rewording` is new text that resembles them. `no content`: the author had only made the file, and others filled it.
   */
  cause?: "new text" | "rewording" | "own output" | "no content" | "merge" | "undo" | "removed worktree";
  report: Report;
  due?: Duty[];
  /** The version that still has the lines, and their positions in its weave. */
  before: Snapshot;
  lines: [start: number, end: number][];
  /** What replaced `before`: a file, HEAD's file or none. Absent if HEAD moved. */
  after?: FileInfo | "head" | "none";
  /** All that differs between `before` and `after` comes back together, as when a turn was undone. */
  isWhole?: true;
  /** Their own author did it. */
  own?: true;
  /** They are back, but still in a stash. */
  returned?: true;
}

/**
 * `listed`: it is lost work, the person is shown it, and its author is told how to restore it. `told`: only its author is.
 * `mentioned`: its author hears if other agents are here, and gets no advice. `kept`: nobody hears.
 */
export type Report = "listed" | "told" | "mentioned" | "kept";

/** What is done once for a loss, by whoever first can: to show it to the person, and to put it in the history. */
export type Duty = "show" | "log";

/** Names the losses that one scan found in one file. */
export type LossId = Pick<Loss, "path" | "at">;

/**
 * One loss for each author of `lines`. Without the `weave` of `before`, which was then not kept, all its changes count
 * as gone. `carried` are others' lines that moved to another file, and that a restore must bring back too.
 */
export function lossesOf(
  record: OpenRecord,
  event: Omit<Loss, "authors" | "at" | "lines" | "report">,
  weave: Weave | undefined,
  lines: Line[],
  carried: Line[] = [],
): Loss[] {
  const [gone, along, before] = [new Set(lines), new Set(carried), snapshotOf(event.before)];
  if (weave) record.weaves.set(before, weave);
  else before.unkept = true;
  const wentAt = event.wentAt === undefined ? undefined : Math.min(record.now, Math.max(before.at, event.wentAt));
  return before.tallies.flatMap(({ authors }): Loss | [] => {
    const isTheirs = (line: Line): boolean => gone.has(line) && sameAuthors(markOf(line), { authors });
    if (weave && !weave.some(isTheirs)) return [];
    const ranges = rangesOf(weave ?? [], (line) => isTheirs(line) || along.has(line));
    return { ...event, before, authors, at: record.now, wentAt, lines: ranges, report: "kept" };
  });
}

/** Decides how each of one scan's losses is reported, and stores it. */
export function noteLosses(record: OpenRecord, losses: Loss[]): void {
  // The lines of a session that another continues are that one's. Most losses are an agent's own, and need no look-up.
  const others = losses.filter((loss) => !isOwnDoing(loss));
  const heirs = new Map(unionOf(others.map(({ authors }) => authors)).map((name) => [name, heirIn(record, name)]));
  const inherited = (loss: Loss): Loss => ({
    ...loss,
    authors: unionOf([loss.authors.map((name) => heirs.get(name) ?? name)]),
  });
  for (const loss of losses) loss.own = isOwnDoing(inherited(loss)) || undefined;
  const hit = losses.filter(isUnseenRemoval).map((loss) => agentsAmong(inherited(loss).authors));
  const agents = [...new Set(hit.flatMap((possible) => possible[0] ?? []))];
  const hitSeveralAgents = new Set(agents.map((agent) => familyOf(record, agent))).size > 1;
  const working = new Set([...new Set(hit.flat())].filter((agent) => wasWorking(record, agent)));
  for (const loss of losses) if (loss.how === "committed") endOnCommit(record, loss);
  for (const loss of losses) {
    const judged = inherited(loss);
    const isAuthorWorking = judged.authors.some((author) => working.has(author));
    loss.report = reportOf(judged, { isAuthorWorking, hitSeveralAgents });
    // What an agent did is put in the history by its own hook.
    loss.due = [
      ...(loss.report === "listed" ? ["show" as const] : []),
      ...(isUnseenRemoval(loss) ? ["log" as const] : []),
    ];
    if (!loss.own) record.newLosses.push(loss);
    store(record, loss);
  }
}

function heirIn({ repository }: OpenRecord, author: string): string {
  return author === OUTSIDE ? author : heirOf(repository, author);
}

/** An agent and its sub-agents count as one. */
function familyOf({ repository }: OpenRecord, agent: string): string {
  return withParents(agent).findLast((name) => readAgent(repository, name)) ?? agent;
}

function wasWorking(record: OpenRecord, agent: string): boolean {
  const { repository, startingAgent, now } = record;
  // The lines of a sub-agent that has finished are still part of its parent's turn.
  const family = familyOf(record, agent);
  return family !== startingAgent && [agent, family].some((name) => isAtWork(stateOf(repository, name, now)));
}

function store(record: OpenRecord, loss: Loss): void {
  const { path, authors, by, how, before, own } = loss;
  // Rewriting one's own lines is ordinary work. It is stored only if a person may have been on either side.
  const isCertain = authors.length === 1 && by.length === 1;
  if (own && (before.unkept || how === "edited" || (how === "overwritten" && isCertain))) return;
  const others = lossesAt(record, path, tableOf(loss)).filter(
    (each) => !(sameEntry(each.before.file, before.file) && sameAuthors(each, loss) && each.how === how),
  );
  const all = [...others, loss];
  const surplus = all.length > MOST_PER_FILE ? (all.find((each) => !isListed(each)) ?? all[0]) : undefined;
  record.state.losses(tableOf(loss)).set(
    path,
    all.filter((each) => each !== surplus),
  );
}

/** Takes a loss off the list when its author commits the file. A notice of it that is waiting is still delivered. */
function endOnCommit(record: OpenRecord, { path, by, authors }: Loss): void {
  const committers = by.length === 1 ? by : by.filter((name) => authors.includes(name));
  const isCommitters = (loss: Loss): boolean =>
    (agentsAmong(loss.authors)[0] ? agentsAmong(loss.authors) : loss.authors).some((author) =>
      committers.some((committer) => isAtOrBelow(author, committer) || heirIn(record, author) === committer),
    );
  const ended = lossesAt(record, path).filter((loss) => isListed(loss) && isCommitters(loss));
  updateLosses(record, ended, () => ({ report: "told" }));
}

/** Takes a loss off the list when its author has written each run of the lost lines again, even if differently. */
export function endIfWrittenAgain(record: OpenRecord, path: string, weave: Weave): void {
  const isWrittenAgain = (loss: Loss): boolean => {
    const earlier = record.weaveOf(loss.before) ?? [];
    const writers = [loss, { authors: unionOf([loss.authors.map((name) => heirIn(record, name))]) }];
    const since = weave.filter(
      (line) => writers.some((writer) => sameAuthors(markOf(line), writer)) && (markOf(line)?.at ?? 0) >= loss.at,
    );
    const changed = new Set(since.filter(isAnchor).map(({ text }) => text));
    const added = since.flatMap((line) => (line.added ? line.text : []));
    return loss.lines.every(([start, end]) => {
      const run = earlier.slice(start, end);
      const anchors = run.filter(isAnchor);
      if (anchors.length > 0) return anchors.every(({ text }) => changed.has(text));
      return laidOutIn(run, added).length === run.length;
    });
  };
  const ended = lossesAt(record, path).filter((loss) => isListed(loss) && isWrittenAgain(loss));
  updateLosses(record, ended, () => ({ report: "kept" }));
}

/** A line that shows where a change is: one of HEAD's that it removes, or the mode of a file that it makes. */
function isAnchor({ text, removed }: Line): boolean {
  return removed !== undefined || partOf(text) === MODE;
}

export function updateLosses(record: OpenRecord, losses: Loss[], change: (loss: Loss) => Partial<Loss>): void {
  for (const loss of losses) {
    Object.assign(loss, change(loss));
    record.state.losses(tableOf(loss)).isChanged = true;
  }
}

/** Oldest first. */
export function lossesAt(record: OpenRecord, path: string, table: LossTable = "lost"): Loss[] {
  const stored = record.state.losses(table).get(path) ?? [];
  // kiwi 0.2 stored neither of these.
  for (const loss of stored) {
    loss.path = path;
    loss.report ??= reportOf(loss, { isAuthorWorking: true, hitSeveralAgents: false });
  }
  return stored.filter(({ at }) => record.now - at <= record.limits.keptMs);
}

/** Newest first, and without the committed ones. */
export function allLosses(record: OpenRecord): Loss[] {
  const paths = record.state.losses("lost").entries();
  return paths.flatMap(([path]) => lossesAt(record, path).reverse()).sort((a, b) => b.at - a.at);
}

export function storedLosses({ state }: OpenRecord): { table: PathTable<Loss[]>; path: string; list: Loss[] }[] {
  const tables = LOSS_TABLES.map((kind) => state.losses(kind));
  return tables.flatMap((table) => table.entries().map(([path, list]) => ({ table, path, list })));
}

function tableOf({ how }: Loss): LossTable {
  return how === "committed" ? "committed" : "lost";
}

/** Another took the lines out, they are still missing, and a version has them. */
export function isRestorable({ how, own, returned, before }: Loss): boolean {
  return how !== "committed" && !own && !returned && !before.unkept;
}

export function isListed(loss: Loss): boolean {
  return loss.report === "listed" && isRestorable(loss);
}

/** The name by which users ask for a version. */
export function versionId({ blob }: FileInfo): string {
  return blob.slice(0, 12);
}

export function lostLines({ lines }: Loss, weave: Weave): Line[] {
  return lines.flatMap(([start, end]) => weave.slice(start, end));
}

/** The same loss with only some of its lines, or none if that leaves no line. */
export function narrowed(loss: Loss, weave: Weave, picks: (line: Line) => boolean): Loss[] {
  const kept = new Set(lostLines(loss, weave).filter(picks));
  return kept.size > 0 ? [{ ...loss, lines: rangesOf(weave, (line) => kept.has(line)) }] : [];
}

/** The lines as a hook may quote them. */
export function quoteLoss(record: OpenRecord, loss: Loss): string {
  const weave = record.weaveOf(loss.before) ?? [];
  const gone = new Set(lostLines(loss, weave));
  return quote(weave, (_, line) => gone.has(line));
}

/**
 * Removes losses whose lines are back, or cuts them down to `rest`. A stashed one stays, as the stash can be applied
 * again.
 */
export function withdraw(record: OpenRecord, path: string, losses: Loss[], rest?: Loss): void {
  for (const table of new Set(losses.map(tableOf))) {
    const left = lossesAt(record, path, table).flatMap((each): Loss | [] => {
      if (!losses.includes(each)) return each;
      return rest ?? (each.how === "stashed" ? { ...each, returned: true } : []);
    });
    record.state.losses(table).set(path, left.length > 0 ? left : undefined);
  }
}

function rangesOf(weave: Weave, picks: (line: Line) => boolean): Loss["lines"] {
  const ranges: Loss["lines"] = [];
  weave.forEach((line, index) => {
    if (!picks(line)) return;
    const last = ranges.at(-1);
    if (last?.[1] === index) last[1]++;
    else ranges.push([index, index + 1]);
  });
  return ranges;
}
