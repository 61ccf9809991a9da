/**
 * Gives recognised lines their marks and their places again. A fresh comparison puts all of a hunk's removed lines before
 * its added ones, and knows of no earlier wording. With marks alone, one author's share would come out in the wrong order,
 * or lack the lines that another has reworded:
 *
 *     fresh    -two -three +deux +trois
 *     woven    -two +deux -three +trois
 */
import { groupBy } from "../maps.js";
import { resemblanceTo } from "./likeness.js";
import { isDistinctive } from "./lines.js";
import { type Line, markOf, runsOf, type Stamp, sameAuthors, type Weave } from "./weave.js";

/** Where a changed line lay in the earlier weave. */
interface Place {
  stamp: Stamp;
  /** Counts the changes of author along the earlier weave. */
  rank: number;
  /** The lines just before it that were added and then reworded. */
  reworded: Line[];
}

/** The lines that an author has added in the file's earlier versions. */
export type EarlierLines = (author: string) => Set<string>;

/**
 * `origins` has, for each line of `weave` that was recognised, the one that it was in `earlier`. `earlierLinesOf` is
 * given where HEAD has moved, and so may have taken in an earlier form of those lines.
 */
export function rewoven(weave: Weave, earlier: Line[], origins: Map<Line, Line>, earlierLinesOf?: EarlierLines): Weave {
  const places = placesOf(earlier);
  const recognised = (line: Line): Place | undefined => places.get(origins.get(line));
  return runsOf(weave).flatMap((hunk) => {
    if (!hunk.some(recognised)) return hunk;
    const replaced = earlierLinesOf && replacedIn(hunk, recognised, earlierLinesOf);
    const placeOf = (line: Line): Place | undefined => recognised(line) ?? replaced?.get(line);
    const restamped = (line: Line): Line => {
      const place = placeOf(line);
      return place ? { text: line.text, [line.added ? "added" : "removed"]: place.stamp } : line;
    };
    // A hunk that still has its rewordings was not compared afresh.
    if (hunk.some(({ added, removed }) => added && removed)) return hunk.map(restamped);
    const hasEarlierForm = hunk.some((line) => line.removed && !recognised(line));
    return interleaved(hunk, placeOf).flatMap((line) => [
      ...(hasEarlierForm ? [] : (placeOf(line)?.reworded ?? [])),
      restamped(line),
    ]);
  });
}

/**
 * HEAD's new lines that are earlier forms of recognised ones, as when an agent edits on after `git add` and what was
 * staged is committed. Their removal is that agent's, or its commit would hold both forms.
 */
function replacedIn(
  hunk: Line[],
  placeOf: (line: Line) => Place | undefined,
  earlierLinesOf: EarlierLines,
): Map<Line, Place | undefined> {
  const gone = hunk.filter((line) => line.removed && !placeOf(line));
  const added = gone.length > 0 ? hunk.filter((line) => line.added && placeOf(line)) : [];
  const blocks = [...groupBy(added, (line) => placeOf(line)?.rank).values()].map((lines) => {
    const places = lines.flatMap((line) => placeOf(line) ?? []);
    return {
      place: places[0],
      reworded: new Set(places.flatMap(({ reworded }) => reworded.map(({ text }) => text))),
      written: earlierLinesOf(places[0]?.stamp.authors.join() ?? ""),
      resembles: resemblanceTo(lines.map(({ text }) => text)),
    };
  });
  const replacers = gone.map(({ text }) => {
    if (!isDistinctive(text)) return undefined;
    const block =
      blocks.find(({ reworded }) => reworded.has(text)) ??
      blocks.find(({ written }) => written.has(text)) ??
      blocks.find(({ resembles }) => resembles(text));
    return block?.place;
  });
  // A blank line or a bracket goes with the line above it.
  let place = replacers.find(Boolean);
  return new Map(
    gone.map((line, index) => {
      if (isDistinctive(line.text)) place = replacers[index];
      return [line, place];
    }),
  );
}

function placesOf(earlier: Line[]): Map<Line | undefined, Place> {
  const places = new Map<Line | undefined, Place>();
  let [rank, reworded, previous]: [number, Line[], Stamp | undefined] = [0, [], undefined];
  for (const line of earlier) {
    const mark = markOf(line);
    if (line.added && line.removed) reworded.push(line);
    if (!mark) continue;
    if (!sameAuthors(mark, previous)) rank++;
    places.set(line, { stamp: mark, rank, reworded });
    [reworded, previous] = [[], mark];
  }
  return places;
}

/** The removed lines keep their order, and so do the added. One that has no place goes just before the next that has. */
function interleaved(hunk: Line[], placeOf: (line: Line) => Place | undefined): Line[] {
  const ranked = (lines: Line[]): { line: Line; rank: number }[] => {
    let next = 2 ** 32;
    return lines
      .toReversed()
      .map((line) => {
        const rank = placeOf(line)?.rank;
        next = rank === undefined ? Math.ceil(next) - 0.5 : Math.min(next, rank);
        return { line, rank: next };
      })
      .reverse();
  };
  const sides = [hunk.filter(({ removed }) => removed), hunk.filter(({ added }) => added)];
  return sides
    .flatMap(ranked)
    .sort((a, b) => a.rank - b.rank)
    .map(({ line }) => line);
}
