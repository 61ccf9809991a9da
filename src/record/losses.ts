/** Enters losses in the record, reads them, and withdraws them when their lines come back. */

import { recognise } from "../authorship/carry.js";
import { quote } from "../authorship/describe.js";
import { isDistinctive, sameLines } from "../authorship/lines.js";
import { type Line, markOf, type Stamp, sameAuthors, type Weave } from "../authorship/weave.js";
import { sameEntry } from "../git/objects.js";
import { type Loss, OUTSIDE } from "./model.js";
import type { OpenRecord } from "./open-record.js";
import { type FileInfo, type LossTable, snapshotOf, type TreeEntry } from "./storage/state.js";

const MOST_PER_FILE = 50;
/** Each loss costs a read and a diff whenever its file changes, so a long file gets fewer. */
const MOST_RECOGNISED = { losses: 10, lines: 200_000 };

/**
 * One loss for each author of `lines`. Without the `weave` of `before`, which was then not kept, all its changes count
 * as gone. `carried` are others' lines that moved to another file, and that a restore must bring back too.
 */
export function lossesOf(
  record: OpenRecord,
  event: Omit<Loss, "authors" | "at" | "lines">,
  weave: Weave | undefined,
  lines: Line[],
  carried: Line[] = [],
): Loss[] {
  const [gone, along, before] = [new Set(lines), new Set(carried), snapshotOf(event.before)];
  if (weave) record.weaves.set(before, weave);
  else before.unkept = true;
  return before.tallies.flatMap(({ authors }) => {
    const isTheirs = (line: Line): boolean => gone.has(line) && sameAuthors(markOf(line), { authors });
    if (weave && !weave.some(isTheirs)) return [];
    const ranges = rangesOf(weave ?? [], (line) => isTheirs(line) || along.has(line));
    return { ...event, before, authors, at: record.now, lines: ranges };
  });
}

export function noteLosses(record: OpenRecord, losses: Loss[]): void {
  for (const loss of losses) {
    const { path, authors, by, how, before } = loss;
    const own = isOwnDoing(loss);
    loss.own = own || undefined;
    if (!own) record.newLosses.push(loss);
    // Rewriting one's own lines is ordinary work. It is stored only if a person may have been on either side.
    const isCertain = authors.length === 1 && by.length === 1;
    if (own && (before.unkept || how === "edited" || (how === "overwritten" && isCertain))) continue;
    const others = lossesAt(record, path, tableOf(loss)).filter(
      (each) => !(sameEntry(each.before.file, before.file) && sameAuthors(each, loss) && each.how === how),
    );
    const all = [...others, loss];
    const surplus = all.length > MOST_PER_FILE ? (all.find((each) => !isRestorable(each)) ?? all[0]) : undefined;
    record.state.losses(tableOf(loss)).set(
      path,
      all.filter((each) => each !== surplus),
    );
  }
}

/** Whether no other agent is involved, on either side. Anyone may commit a person's lines. */
function isOwnDoing({ authors, by, how }: Loss): boolean {
  const agentsIn = (actors: string[]): string[] => actors.filter((actor) => actor !== OUTSIDE);
  if (how !== "committed") return agentsIn(by).length <= 1 && sameLines(agentsIn(authors), agentsIn(by));
  return agentsIn(authors).length === 0 || agentsIn(authors).some((author) => by.includes(author));
}

/** Oldest first. */
export function lossesAt(record: OpenRecord, path: string, table: LossTable = "lost"): Loss[] {
  const stored = record.state.losses(table).get(path) ?? [];
  // kiwi 0.2 stored the path only as the key.
  for (const loss of stored) loss.path = path;
  return stored.filter(({ at }) => record.now - at <= record.limits.keptMs);
}

/** Newest first, and without the committed ones. */
export function allLosses(record: OpenRecord): Loss[] {
  const paths = record.state.losses("lost").entries();
  return paths.flatMap(([path]) => lossesAt(record, path).reverse()).sort((a, b) => b.at - a.at);
}

function tableOf({ how }: Loss): LossTable {
  return how === "committed" ? "committed" : "lost";
}

/** Another took the lines out, they are still missing, and a version has them. */
export function isRestorable({ how, own, returned, before }: Loss): boolean {
  return how !== "committed" && !own && !returned && !before.unkept;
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

/** A file that has just been written. */
export interface Arrival {
  path: string;
  head?: TreeEntry;
  file?: FileInfo;
  weave: Weave;
  /** The stamp of its new lines, some of which may be lost ones that are back. */
  unknown: Stamp;
  /** An agent wrote it with a tool of its own, and not through git. */
  isTyped: boolean;
}

/** Gives lines that have come back to their authors, and withdraws their loss. `source` is the record that has it. */
export function welcomeBack(source: OpenRecord, arrival: Arrival, losses: Loss[]): Weave {
  const { path, head, file, unknown } = arrival;
  let { weave } = arrival;
  const hasUnknown = (): boolean => weave.some((line) => markOf(line) === unknown);
  if (losses.length === 0 || !hasUnknown()) return weave;

  // Anyone may remove the same lines again, so only added ones show that an agent has typed another's work back in.
  const mayBeBack = ({ before, authors }: Loss): boolean =>
    !arrival.isTyped ||
    before.tallies.some((each) => sameAuthors(each, { authors }) && (each.added > 0 || !each.removed));
  const candidates = losses
    .filter(mayBeBack)
    .sort((a, b) => a.at - b.at)
    .reverse();
  const same = candidates.filter(({ before }) => sameEntry(before.head, head) && sameEntry(before.file, file));
  const asItWas = same[0] && source.weaveOf(same[0].before);
  if (asItWas) {
    withdraw(source, path, same);
    return asItWas;
  }
  const most = Math.min(MOST_RECOGNISED.losses, Math.ceil(MOST_RECOGNISED.lines / weave.length));
  for (const loss of candidates.slice(0, most)) {
    const earlier = hasUnknown() ? source.weaveOf(loss.before) : undefined;
    if (!earlier) continue;
    const lost = lostLines(loss, earlier);
    const recognised = recognise(weave, unknown, lost, false);
    if (!recognised.found.some(({ added }) => added || !arrival.isTyped)) continue;
    weave = recognised.weave;
    const found = new Set(recognised.found);
    const isMissed = lost.some((line) => !found.has(line) && line.added && isDistinctive(line.text));
    withdraw(source, path, [loss], isMissed ? narrowed(loss, earlier, (line) => !found.has(line))[0] : undefined);
  }
  return weave;
}

/** `rest` is what is still missing. A stash can be applied again, so a loss to the stash is only marked as returned. */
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
