/**
 * What one hunk of a write does to the marks:
 *
 * 1. New lines that were removed from this place earlier come back, rather than count as added.
 * 2. HEAD's lines that went are marked as removed, and the writer's own added lines are dropped.
 * 3. Another author's added lines that went are lost to that author. If the writer reworded them they stay in the weave,
 *    marked as removed, so that the writer's lines are known to rest on them. Otherwise they are dropped, with
 *    their earlier forms, and the removal of the lines of HEAD that they had replaced passes to the writer.
 * 4. The other new lines are marked as added.
 */
import { groupBy } from "../maps.js";
import type { PlacedHunk } from "./align.js";
import { likenessTo, resemblanceTo } from "./likeness.js";
import { matchingLines } from "./line-diff.js";
import { isDistinctive, isText, MODE, openBrackets, partOf } from "./lines.js";
import { isOneAgent, type Line, markOf, type Stamp, sameAuthors } from "./weave.js";

/** The lines of a weave that one hunk replaces, with the removed ones among and beside them. */
export interface Stretch {
  lines: Line[];
  fresh: string[];
  stamp: Stamp;
  /** Who added the lines before and after it. */
  neighbours: (Stamp | undefined)[];
  /** The first few lines after it. */
  following: Line[];
  beside: PlacedHunk["beside"];
  /** Whether the write leaves some lines of this earlier one in the file, and so was made with it in view. */
  leavesPartOf(earlier: Stamp | undefined): boolean;
  /**
   * `replaces`: the file was made, deleted or is not text, so nothing of what was there is built on.
   * `keeps`: the lines are only laid out anew or corrected.
   */
  manner: "quotes" | "writes" | "replaces" | "keeps";
}

export function applyHunk(stretch: Stretch): { lines: Line[]; lost: Line[] } {
  const { fresh, stamp, manner, neighbours } = stretch;
  const returning = returningLines(stretch);
  const isOthers = (mark: Stamp | undefined): boolean => mark !== undefined && !sameAuthors(mark, stamp);
  const others = stretch.lines.filter((line) => isOthers(line.added) && !line.removed);
  const reworded = new Set(rewordedLines(stretch, others, new Set(returning.values())));
  const dropped = others.filter((line) => !reworded.has(line));
  const replacers = [...new Set(dropped.map((line) => line.added))];
  const wasRewritten = resemblanceTo(dropped.map((line) => line.text));
  // A removal goes with the lines that replaced it. If their author has more beside them, only likeness shows which did.
  const lostReplacement = ({ text, removed }: Line): boolean =>
    replacers.some((mark) => sameAuthors(mark, removed)) &&
    (!neighbours.some((neighbour) => sameAuthors(neighbour, removed)) || wasRewritten(text));
  // An earlier form stays as long as its rewording does, whichever other lines of that author go.
  const isReplacers = ({ added, removed }: Line): boolean =>
    !removed && replacers.some((mark) => sameAuthors(mark, added));
  const staying = [[...reworded], ...stretch.following.map((line) => [line])].map((lines) =>
    likenessTo(lines.filter(isReplacers).map(({ text }) => text)),
  );
  const inDropped = likenessTo(dropped.map(({ text }) => text));
  const isStillReworded = ({ text, added }: Line): boolean =>
    !!added && staying.some((likeness) => likeness(text) > Math.max(0.5, inDropped(text)));
  const isTakenOver = (line: Line): boolean =>
    isOthers(line.removed) && (manner === "replaces" || (lostReplacement(line) && !isStillReworded(line)));

  const [lines, lost]: [Line[], Line[]] = [[], []];
  let written = 0;
  const addUntil = (end: number): void => {
    for (const text of fresh.slice(written, end)) lines.push({ text, added: stamp });
    written = Math.max(written, end);
  };
  const insertions = insertionPoints(stretch, returning);
  stretch.lines.forEach((line, index) => {
    addUntil(insertions.get(index) ?? 0);
    const { text, added, removed } = line;
    const returnsAs = returning.get(index);
    if (returnsAs !== undefined) {
      addUntil(returnsAs);
      written++;
      lines.push({ text, added });
    } else if (removed && !isTakenOver(line)) {
      lines.push(line);
      return;
    } else if (!added || reworded.has(line)) {
      lines.push({ text, added, removed: stamp });
    }
    if (markOf(line) && manner !== "keeps") lost.push(line);
  });
  addUntil(fresh.length);
  return { lines, lost };
}

/** For each removed line that comes back, its position among the new lines. */
function returningLines({ lines, fresh, stamp, manner, neighbours }: Stretch): Map<number, number> {
  const removed = lines.flatMap((line, index) => (line.removed ? index : []));
  if (removed.length === 0 || fresh.length === 0) return new Map();
  const texts = removed.map((index) => lines[index]?.text ?? "");
  const matches = new Map([...matchingLines(texts, fresh)].map(([old, position]) => [removed[old] ?? 0, position]));

  const runs = groupBy(removed, (index) => lines[index]?.removed);
  if ([...runs.keys()].every((remover) => sameAuthors(remover, stamp))) return matches;
  // A `}` that an edit inserts where another author happened to remove one is a new line.
  const addsNothingElse = matches.size === fresh.length;
  const takenOut = new Set(lines.flatMap(({ added, removed }) => (added && !removed ? added : [])));
  for (const [remover, run] of runs) {
    const isWhole = run.every((index) => matches.has(index));
    const isKnown = run.some((index) => matches.has(index) && isDistinctive(lines[index]?.text ?? ""));
    // An agent that writes `TBD` above another's `TBD → 1.0`, and leaves that, has written a line of its own.
    const isStillReplaced =
      isOneAgent(stamp) &&
      !sameAuthors(remover, stamp) &&
      sameAuthors(remover, neighbours[1]) &&
      ![...takenOut].some((mark) => sameAuthors(mark, remover));
    const returns = manner === "quotes" || manner === "keeps" ? isWhole && addsNothingElse : isWhole || isKnown;
    if (!returns || isStillReplaced) for (const index of run) matches.delete(index);
  }
  return matches;
}

/** Those of others' lines that the new ones are made from. A line that was removed and not replaced is not among them. */
function rewordedLines(stretch: Stretch, others: Line[], returning: Set<number>): Line[] {
  const { stamp, manner, neighbours } = stretch;
  const fresh = stretch.fresh.filter((_, position) => !returning.has(position));
  const [first] = others;
  if (!first || fresh.length === 0) return [];
  if (partOf(first.text) === MODE || manner === "keeps") return others;
  if (manner === "replaces" || (manner === "writes" && !isText(first.text))) return [];

  const livesOn = resemblanceTo(fresh);
  const alike = others.filter(({ text }) => livesOn(text));
  // Where the rest of a block stays, a new line takes the place of the old one, however little they share.
  const sides = [sameAuthors(first.added, neighbours[0]), sameAuthors(others.at(-1)?.added, neighbours[1])];
  const isInBlock = isOneAgent(stamp) ? sides.every(Boolean) : sides.some(Boolean);
  const takesPlace = manner === "quotes" || isInBlock || others.some(({ added }) => stretch.leavesPartOf(added));
  if (takesPlace && fresh.length > alike.length) return others;
  if (alike.length === 0) return [];
  // A bracket on a line of its own has no words to be known by.
  const characters = new Set(fresh.join(""));
  const stays = ({ text }: Line): boolean =>
    isDistinctive(text) ? livesOn(text) : text.trim() !== "" && [...text.trim()].every((each) => characters.has(each));
  return openBrackets(others.flatMap((line) => (stays(line) ? [] : line.text))) === 0 ? others.filter(stays) : others;
}

/**
 * For positions in the stretch, how many of the new lines go before it. They follow the lines that they replace, and a
 * plain insertion keeps out from between another's `-` and `+` lines.
 */
function insertionPoints(stretch: Stretch, returning: Map<number, number>): Map<number, number> {
  const { lines, fresh, beside, neighbours } = stretch;
  const last = lines.findLastIndex((line, index) => !line.removed || returning.has(index));
  if (last !== -1) return new Map([...(returning.size > 0 ? [] : pointsWithin(stretch)), [last + 1, fresh.length]]);
  const beforeReplaced =
    lines.findLastIndex(({ removed, added }) => !added && !sameAuthors(removed, neighbours[1])) + 1;
  const isReworded = lines.some(({ added, removed }) => added && sameAuthors(removed, neighbours[1]));
  // Where a paragraph was removed from below, a line with no gap before it belongs to the one above.
  const [isGap, startsWithGap] = [lines[0]?.text, fresh[0]].map((text) => text?.trim() === "");
  const goesFirst = beside ? beside === "previous" : isGap && !startsWithGap && lines.at(-1)?.text.trim() !== "";
  return new Map([[goesFirst || isReworded ? 0 : beforeReplaced, fresh.length]]);
}

/** Where another removed a line from the midst of those that are replaced, the new forms of the lines above stay above it. */
function pointsWithin({ lines, fresh, stamp, manner }: Stretch): [number, number][] {
  const old = lines.filter((line) => !line.removed).map(({ text }) => text);
  const points: [number, number][] = [];
  let [above, placed] = [0, 0];
  lines.forEach(({ removed }, index) => {
    if (!removed) above++;
    if (!removed || sameAuthors(removed, stamp) || lines[index - 1]?.removed || above === 0) return;
    if (above === old.length || manner === "keeps") return;
    const count = old.length === fresh.length ? above : splitPoint(old.slice(0, above), old.slice(above), fresh);
    if (count !== undefined && count >= placed) points.push([index, count]);
    placed = Math.max(placed, count ?? 0);
  });
  return points;
}

/** How many of the new lines resemble only the upper old ones, if all the others resemble only the lower. */
function splitPoint(upper: string[], lower: string[], fresh: string[]): number | undefined {
  const [isUpper, isLower] = [resemblanceTo(upper), resemblanceTo(lower)];
  const count = fresh.findLastIndex((text) => isUpper(text) && !isLower(text)) + 1;
  return count > 0 && fresh.findIndex((text) => isLower(text) && !isUpper(text)) === count ? count : undefined;
}
