/** Finds some authors' latest turn that changed anything, and shows it or takes it back. */

import { sameLines } from "../authorship/lines.js";
import { revert, type Step } from "../authorship/revert.js";
import { restsOn } from "../authorship/separate.js";
import {
  afterUndo,
  type ChangeFilter,
  fileLines,
  headLines,
  markOf,
  type Stamp,
  sameWrite,
  stampsOf,
  unionOf,
  unmarked,
  type Weave,
} from "../authorship/weave.js";
import { KiwiError } from "../core/errors.js";
import { sameEntry } from "../git/objects.js";
import { unfinishedIn } from "../git/unfinished.js";
import { groupBy } from "../maps.js";
import { type Turn, turnAt, turnsOf } from "../sessions/turns.js";
import { lossesAt, versionId } from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import { covers } from "./paths.js";
import { type Target, targetsAt } from "./restore.js";
import { type Plan, type Rewrite, type RewriteOptions, rewrite } from "./rewrite.js";
import { contentOf, type FileStep } from "./shares.js";
import type { Snapshot } from "./storage/state.js";
import { type LoggedWrite, loggedWrites, replaceWrites } from "./writes.js";

/** Whose last turn is meant. */
export interface TurnScope {
  /** What to try if the authors have no turn. */
  hint?: string;
  /** The name shown for them. */
  author: string;
  paths?: string[];
  owns(actor: string): boolean;
  picks: ChangeFilter;
  /** Hears of the turn's writes that may be theirs, and are not picked. */
  onUncertain(writes: { path: string; writers: string[][] }[]): void;
}

/** Writes of one turn in one file, with nobody else's between them. */
interface Run extends Step {
  writes: LoggedWrite[];
  /** Where there are several writes, each by itself. */
  parts?(): Run[];
  /** The marks that they left. */
  stamps: Stamp[];
}

interface TurnFile extends Target {
  /** Those that are neither committed nor gone, oldest first. */
  runs: Run[];
  isCommitted: boolean;
}

/** What the turn changed: as the files are now where it can be taken back, and otherwise as they were then. */
export function lastTurn(record: OpenRecord, scope: TurnScope): FileStep[][] {
  return filesOfLastTurn(record, loggedWrites(record), scope).map((file) => {
    const { path, present, runs } = file;
    const without = withoutTurn(record, file);
    const content = (weave: Weave): FileStep["before"] => contentOf(record, path, file, fileLines(weave));
    const steps = without ? [{ before: without, after: present }] : runs;
    return steps.map(({ before, after }) => ({ path, before: content(before), after: content(after) }));
  });
}

export function undoLastTurn(record: OpenRecord, scope: TurnScope, options: RewriteOptions): Rewrite {
  const { command } = unfinishedIn(record.repository) ?? {};
  if (command) throw new KiwiError("conflict", `a ${command} is under way`, { detail: "finish or abort it first" });
  const log = loggedWrites(record);
  const files = filesOfLastTurn(record, log, scope);
  const movedTo = new Map(record.state.files.entries().map(([, entry]) => [entry.from, entry]));
  const plans: Plan[] = [];
  const conflicts: Rewrite["conflicts"] = [];
  for (const file of files) {
    const { path, head, present, runs } = file;
    const writes = runs.flatMap((run) => run.writes);
    const weave = withoutTurn(record, file);
    const resting = restingOn(file, scope);
    if (!weave || resting.length > 0) {
      const others = [record.state.files.get(path), movedTo.get(path)].flatMap((entry) => entry?.tallies ?? []);
      const inTheWay = resting.length > 0 ? resting : others.filter((each) => !scope.picks(each));
      const version = writes[0]?.before?.file && versionId(writes[0].before.file);
      conflicts.push({ path, authors: unionOf(inTheWay.map(({ authors }) => authors)), version });
      continue;
    }
    const stamps = runs.flatMap((run) => run.stamps);
    plans.push({
      ...{ path, head, present, weave, isWhole: true },
      content: contentOf(record, path, file, fileLines(weave)),
      permissions: writes[0]?.before?.file?.mode === "120000" ? undefined : writes[0]?.before?.file?.permissions,
      authors: unionOf(writes.flatMap(({ writers }) => writers.filter((authors) => scope.picks({ authors })))),
      lost: present.filter((line) => stamps.some((stamp) => sameWrite(stamp, markOf(line)))),
      onDone: () => {
        for (const write of writes) write.undone = true;
      },
    });
  }
  try {
    return rewrite(record, plans, conflicts, options);
  } finally {
    if (!options.dryRun) replaceWrites(record, log);
  }
}

function withoutTurn(record: OpenRecord, { present, runs }: TurnFile): Weave | undefined {
  const undo = (weave: Weave | undefined, run: Run): Weave | undefined => {
    if (!weave) return undefined;
    const stamp: Stamp = { ...record.stamp(run.writes[0]?.writers[0] ?? [], record.now), copied: true };
    return revert(run, weave, stamp) ?? run.parts?.().reduceRight(undo, weave);
  };
  return runs.reduceRight(undo, present);
}

function cancelsOut(record: OpenRecord, file: TurnFile): boolean {
  const without = file.runs.length > 1 && withoutTurn(record, file);
  return !!without && sameLines(fileLines(without), fileLines(file.present));
}

/** Others' later writes that make no sense without the turn's lines. */
function restingOn({ present, runs }: TurnFile, { picks }: TurnScope): Stamp[] {
  const isInTurn = (stamp: Stamp): boolean => runs.some(({ stamps }) => stamps.some((own) => sameWrite(own, stamp)));
  const later = stampsOf(present).filter((stamp) => !picks(stamp) && stamp.at > (runs[0]?.writes[0]?.at ?? 0));
  return later.filter((other) => restsOn(present, (stamp) => stamp === other).some(isInTurn));
}

/** Throws, with the reason, if there is no such turn. One that was undone or thrown away no longer counts. */
function filesOfLastTurn(record: OpenRecord, log: LoggedWrite[], scope: TurnScope): TurnFile[] {
  const { author, paths, picks, owns, hint } = scope;
  const nothing = (detail: string): KiwiError => new KiwiError("conflict", "no such turn", { detail });
  const isInScope = ({ path }: { path: string }): boolean => !paths || paths.some((each) => covers(each, path));
  for (const writes of byTurn(record, log, scope)) {
    const unclear = writes.filter(({ writers }) => !writers.some((authors) => picks({ authors })));
    if (unclear.length > 0) scope.onUncertain(unclear.filter(isInScope));
    const picked = writes.filter(({ writers }) => writers.some((authors) => picks({ authors })));
    const byPath = groupBy(picked, ({ path }) => path);
    const all = targetsAt(record, [...byPath.keys()].sort()).map((target) =>
      turnFile(record, target, byPath.get(target.path) ?? [], scope),
    );
    const isCommitted = all.some((file) => file.isCommitted);
    // Removing one's own uncommitted lines leaves no stamp, so such a removal counts as committed once the turn is.
    const files = all.filter(
      (file) => file.runs.some(({ stamps }) => stamps.length > 0 || !isCommitted) && !cancelsOut(record, file),
    );
    if (files.some(isInScope)) return files.filter(isInScope);
    if (files.length > 0) throw nothing(`the last turn of ${author} changed nothing in those paths`);
    if (picked.some(({ undone }) => undone)) continue;
    if (isCommitted) throw nothing(`the last turn of ${author} is committed`);
    const isLost = ({ path, at }: LoggedWrite): boolean =>
      lossesAt(record, path).some(
        (loss) => loss.at > at && picks(loss) && !loss.own && !loss.returned && !loss.isWhole,
      );
    if (picked.some(isLost)) throw nothing(`another has taken out what the last turn of ${author} changed`);
  }
  const hasChanges = record.state.files
    .entries()
    .some(([, { tallies }]) => tallies.some(({ authors }) => authors.every(owns)));
  if (!hasChanges) throw nothing(`${author} has no turn with uncommitted changes${hint ? `. ${hint}` : ""}`);
  throw nothing(
    `no turn is on record for the changes by ${author}. Only a coding agent has turns, kiwi 0.2 recorded none, and they are kept for a week. Leave out --last-turn to take all its changes`,
  );
}

/** The writes that may be the authors', newest turn first. */
function byTurn(record: OpenRecord, log: LoggedWrite[], { owns }: TurnScope): LoggedWrite[][] {
  const turns = new Map<string, Turn[]>();
  const startOf = ({ writers, at }: LoggedWrite): number => {
    const writer = writers.flat().find(owns);
    if (writer === undefined) return 0;
    if (!turns.has(writer)) turns.set(writer, turnsOf(record.repository, writer));
    return turnAt(turns.get(writer) ?? [], at)?.at ?? 0;
  };
  const groups = [...groupBy(log, startOf)].filter(([start]) => start > 0);
  return groups.sort(([a], [b]) => b - a).map(([, writes]) => writes);
}

function turnFile(record: OpenRecord, target: Target, writes: LoggedWrite[], scope: TurnScope): TurnFile {
  const marks = new Set(stampsOf(target.present).map(({ serial }) => serial));
  const isMarked = (stamps: Stamp[]): boolean => stamps.some(({ serial }) => marks.has(serial));
  const hasMoved = (): boolean =>
    record.state.files.entries().some(([, { from, tallies }]) => from === target.path && tallies.some(scope.picks));
  const file: TurnFile = { ...target, runs: [], isCommitted: false };
  for (const group of consecutive(writes).toReversed()) {
    const run = runOf(record, target, group, scope);
    const last = group.at(-1);
    if (!run || !last) {
      file.isCommitted ||= last?.headMoved === true;
      continue;
    }
    // An undone turn counts again if its marks are in the file, since a restore has then brought them back.
    const signs = run.stamps.length > 0 ? run.stamps : stampsOf(run.after).filter(scope.picks);
    const isThere =
      signs.length === 0 || isMarked(signs) || (target.present.every(({ removed }) => removed) && hasMoved());
    if (last.undone ? isMarked(run.stamps) : isThere) {
      file.runs.unshift(run);
      // The lines that it replaced may be those of an earlier run.
      for (const { serial } of stampsOf(run.before)) marks.add(serial);
    } else if (!last.undone) file.isCommitted ||= !sameEntry((last.after ?? last.before)?.head, target.head);
  }
  return file;
}

function consecutive(writes: LoggedWrite[]): LoggedWrite[][] {
  const isPlain = ({ headMoved, writers }: LoggedWrite): boolean => !headMoved && writers.length === 1;
  const idOf = (snapshot?: Snapshot): string => JSON.stringify([snapshot?.head, snapshot?.file, snapshot?.marks]);
  const groups: LoggedWrite[][] = [];
  for (const write of writes) {
    const last = groups.at(-1)?.at(-1);
    const follows = last && isPlain(last) && isPlain(write) && last.undone === write.undone;
    const isSameHead = sameEntry((last?.after ?? last?.before)?.head, (write.before ?? write.after)?.head);
    if (follows && isSameHead && idOf(last.after) === idOf(write.before)) groups.at(-1)?.push(write);
    else groups.push([write]);
  }
  return groups;
}

/** `undefined` if the writes left no uncommitted change. */
function runOf(record: OpenRecord, target: Target, writes: LoggedWrite[], scope: TurnScope): Run | undefined {
  const { picks } = scope;
  const [first, last] = [writes[0], writes.at(-1)];
  if (!first || !last || (!last.after && (last.headMoved || !first.before))) return undefined;
  const unknown = (why: string): KiwiError =>
    new KiwiError("conflict", `cannot tell what the turn changed in ${target.path}`, {
      detail: `${why}. Nothing was changed`,
    });
  const weaveOf = (snapshot: Snapshot): Weave => {
    const weave = record.weaveOf(snapshot);
    if (!weave) throw unknown("a version of it was not kept");
    return weave;
  };
  const [earlier, later] = [first.before && weaveOf(first.before), last.after && weaveOf(last.after)];
  const clean = unmarked(headLines(later ?? earlier ?? []));
  const after = later ?? clean;
  const times = new Set(writes.map(({ at }) => at));
  const stamps = stampsOf(after).filter((stamp) => times.has(stamp.at) && picks(stamp));
  let before = earlier ?? clean;
  if (first.headMoved || !first.writers.every((authors) => picks({ authors }))) {
    // The earlier version lacks more than this write, so only the marks tell what it did.
    const texts = new Set(after.map(({ text }) => text));
    if (before.some(({ added, text }) => added && picks(added) && !texts.has(text)))
      throw unknown("another change of that file came at the same moment");
    before = afterUndo(after, (stamp) => stamps.some((own) => own === stamp));
  }
  if (sameLines(fileLines(before), fileLines(after))) return undefined;
  const parts = (): Run[] => writes.flatMap((write) => runOf(record, target, [write], scope) ?? []);
  return { writes, before, after, stamps, ...(writes.length > 1 && { isSeveral: true, parts }) };
}
