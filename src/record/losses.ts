/** Lines that left a file: who must be told, what is remembered of them, and how they are known when they come back. */

import { recognise } from "../authorship/carry.js";
import { quote } from "../authorship/describe.js";
import { isDistinctive, sameLines } from "../authorship/lines.js";
import { type Line, markOf, type Stamp, sameAuthors, type Weave } from "../authorship/weave.js";
import { sameEntry } from "../git/objects.js";
import { type Loss, OUTSIDE } from "./model.js";
import type { OpenRecord } from "./open-record.js";
import {
  type Departure,
  type DepartureKind,
  type FileInfo,
  type Snapshot,
  snapshotOf,
  type TreeEntry,
} from "./storage/state.js";

const MOST_PER_FILE = 50;
/** Each departure costs a read and a diff whenever the file changes, so a long file gets fewer. */
const MOST_RECOGNISED = { departures: 10, lines: 200_000 };

/** Lines that one write, or one commit, took out of a file's changes. */
export interface Removal extends Pick<Departure, "by" | "how" | "foreseen" | "after"> {
  path: string;
  before: Snapshot;
  /** That of `before`. Absent if it was not kept, and then all of its changes count as gone. */
  weave?: Weave;
  lines: Line[];
  /** Others' lines that went to another file. They are not lost, but this one is not whole without them. */
  carried?: Line[];
}

export function noteRemoval(record: OpenRecord, { path, before, weave, lines, carried, ...event }: Removal): void {
  const [gone, along] = [new Set(lines), new Set(carried)];
  for (const { authors } of before.tallies) {
    const isTheirs = (line: Line): boolean => gone.has(line) && sameAuthors(markOf(line), { authors });
    if (weave && !weave.some(isTheirs)) continue;
    const ranges = weave ? rangesOf(weave, (line) => isTheirs(line) || along.has(line)) : [];
    const own = isOwnDoing(authors, event) || undefined;
    const departure: Departure = { ...event, authors, at: record.now, before: snapshotOf(before), lines: ranges, own };
    if (weave) record.weaves.set(departure.before, weave);
    if (!own) record.newLosses.push(lossOf(record, path, departure));
    // Rewriting one's own lines is ordinary work. Where either side may have been a person, they can be restored.
    const isCertain = authors.length === 1 && event.by.length === 1;
    const isOrdinary = own && (event.how === "edited" || (event.how === "overwritten" && isCertain));
    if (!weave || before.unkept || isOrdinary) continue;
    const others = departuresOf(record, path, kindOf(event)).filter(
      (each) => !(sameEntry(each.before.file, before.file) && sameAuthors(each, departure) && each.how === event.how),
    );
    const all = [...others, departure];
    const surplus = all.length > MOST_PER_FILE ? (all.find((each) => !isRestorable(each)) ?? all[0]) : undefined;
    record.state.departures(kindOf(event)).set(
      path,
      all.filter((each) => each !== surplus),
    );
  }
}

/** Whether no other agent is involved, on either side. A person's lines are there to be committed by anyone. */
function isOwnDoing(authors: string[], { by, how }: Pick<Departure, "by" | "how">): boolean {
  const agentsIn = (actors: string[]): string[] => actors.filter((actor) => actor !== OUTSIDE);
  if (how !== "committed") return agentsIn(by).length <= 1 && sameLines(agentsIn(authors), agentsIn(by));
  return agentsIn(authors).length === 0 || agentsIn(authors).some((author) => by.includes(author));
}

/** Oldest first. */
export function departuresOf(record: OpenRecord, path: string, kind: DepartureKind = "lost"): Departure[] {
  return (record.state.departures(kind).get(path) ?? []).filter(({ at }) => record.now - at <= record.limits.keptMs);
}

function kindOf({ how }: Pick<Departure, "how">): DepartureKind {
  return how === "committed" ? "committed" : "lost";
}

/** Newest first. */
export function restorableLosses(record: OpenRecord): Loss[] {
  const lossesAt = (path: string): Loss[] =>
    departuresOf(record, path)
      .filter(isRestorable)
      .reverse()
      .map((each) => lossOf(record, path, each));
  const paths = record.state.departures("lost").entries();
  return paths.flatMap(([path]) => lossesAt(path)).sort((a, b) => b.at - a.at);
}

export function isRestorable({ how, own, returned }: Departure): boolean {
  return how !== "committed" && !own && !returned;
}

function lossOf(record: OpenRecord, path: string, departure: Departure): Loss {
  const { authors, by, how, foreseen, at, before } = departure;
  return {
    path,
    authors,
    by,
    how,
    foreseen,
    at,
    version: before.file && !before.unkept ? versionId(before.file) : undefined,
    get diff(): string {
      const weave = record.weaveOf(before) ?? [];
      const gone = new Set(departedLines(departure, weave));
      return quote(weave, (_, line) => gone.has(line));
    },
  };
}

/** The name by which users ask for a version. */
export function versionId({ blob }: FileInfo): string {
  return blob.slice(0, 12);
}

export function departedLines({ lines }: Departure, weave: Weave): Line[] {
  return lines.flatMap(([start, end]) => weave.slice(start, end));
}

/** A file that has just been written, and the stamp of the lines that may be older than they seem. */
export interface Arrival {
  path: string;
  head?: TreeEntry;
  file?: FileInfo;
  weave: Weave;
  unknown: Stamp;
  /** An agent wrote it with a tool of its own, and not through git. */
  isTyped: boolean;
}

/** Gives lines that have come back to their authors, and withdraws their loss. `source` is the copy that they left. */
export function welcomeBack(source: OpenRecord, arrival: Arrival, departures: Departure[]): Weave {
  const { path, head, file, unknown } = arrival;
  let { weave } = arrival;
  const hasUnknown = (): boolean => weave.some((line) => markOf(line) === unknown);
  if (departures.length === 0 || !hasUnknown()) return weave;

  // Anyone may remove the same lines again, so only added ones show that an agent has typed another's work back in.
  const mayBeBack = ({ before, authors }: Departure): boolean =>
    !arrival.isTyped ||
    before.tallies.some((each) => sameAuthors(each, { authors }) && (each.added > 0 || !each.removed));
  const candidates = departures
    .filter(mayBeBack)
    .sort((a, b) => a.at - b.at)
    .reverse();
  const same = candidates.filter(({ before }) => sameEntry(before.head, head) && sameEntry(before.file, file));
  const asItWas = same[0] && source.weaveOf(same[0].before);
  if (asItWas) {
    withdraw(source, path, same);
    return asItWas;
  }
  const most = Math.min(MOST_RECOGNISED.departures, Math.ceil(MOST_RECOGNISED.lines / weave.length));
  for (const departure of candidates.slice(0, most)) {
    const earlier = hasUnknown() ? source.weaveOf(departure.before) : undefined;
    if (!earlier) continue;
    const departed = departedLines(departure, earlier);
    const recognised = recognise(weave, unknown, departed, false);
    if (!recognised.found.some(({ added }) => added || !arrival.isTyped)) continue;
    weave = recognised.weave;
    const found = new Set(recognised.found);
    const missing = new Set(departed.filter((line) => !found.has(line)));
    const isMissed = [...missing].some((line) => line.added && isDistinctive(line.text));
    const rest = isMissed ? { ...departure, lines: rangesOf(earlier, (line) => missing.has(line)) } : undefined;
    withdraw(source, path, [departure], rest);
  }
  return weave;
}

/** A stash can be applied again, so what it holds is remembered. `rest` is what is still missing. */
export function withdraw(record: OpenRecord, path: string, departures: Departure[], rest?: Departure): void {
  for (const kind of new Set(departures.map(kindOf))) {
    const left = departuresOf(record, path, kind).flatMap((each): Departure | [] => {
      if (!departures.includes(each)) return each;
      return rest ?? (each.how === "stashed" ? { ...each, returned: true } : []);
    });
    record.state.departures(kind).set(path, left.length > 0 ? left : undefined);
  }
}

function rangesOf(weave: Weave, picks: (line: Line) => boolean): Departure["lines"] {
  const ranges: Departure["lines"] = [];
  weave.forEach((line, index) => {
    if (!picks(line)) return;
    const last = ranges.at(-1);
    if (last?.[1] === index) last[1]++;
    else ranges.push([index, index + 1]);
  });
  return ranges;
}
