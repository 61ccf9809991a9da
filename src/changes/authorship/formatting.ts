/** What a formatter changed. It only lays lines out anew, so each uncommitted line stays with its author. */
import { byPart, type PlacedHunk } from "./align.js";
import { diffLines, type Hunk } from "./line-diff.js";
import { isDistinctive, resemblanceTo } from "./lines.js";
import { type Line, type Stamp, sameAuthors, unionOf } from "./weave.js";

/** What formatters add, drop and swap. */
const LAYOUT = /[ \t\r\n;,'"`()]/g;
/** Each search may read the whole text. */
const MOST_SEARCHED = 2000;
/** A shorter line may be part of another by chance. */
const SHORTEST_SEARCHED = 20;

/** Each hunk carries the stamp of the uncommitted lines that it replaces, if there are any. */
export function alignFormatting(present: Line[], after: string[]): PlacedHunk[] {
  const before = present.map((line) => line.text);
  const [oldWords, newWords] = [before.map(withoutLayout), after.map(withoutLayout)];
  const stampOf = ({ oldStart, oldEnd }: Hunk): Stamp | undefined => jointStamp(present.slice(oldStart, oldEnd));

  return byPart(before, after, (body) => {
    const gaps = gapsBetween(present, oldWords, newWords, body);
    // Sorting imports moves a line from one gap to another.
    const moved = new Map(
      gaps.flatMap(({ oldStart, oldEnd }) =>
        present.slice(oldStart, oldEnd).map(({ text, added }) => [withoutLayout(text), added] as const),
      ),
    );
    moved.delete("");
    const arrived = new Set(gaps.flatMap(({ newStart, newEnd }) => newWords.slice(newStart, newEnd)));
    /** A fixer may also delete a line, and a script in the same command may do anything. */
    const keepsLines = ({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean => {
      const livesOn = resemblanceTo(after.slice(newStart, newEnd));
      return present
        .slice(oldStart, oldEnd)
        .every(
          ({ text, added }) => !added || !isDistinctive(text) || arrived.has(withoutLayout(text)) || livesOn(text),
        );
    };

    const hunks: PlacedHunk[] = [];
    const layOut = (hunk: Hunk, stamp?: Stamp): void => {
      hunks.push({ ...hunk, stamp, formats: true, beside: "previous" });
    };
    let [old, fresh] = [body.oldStart, body.newStart];
    for (const gap of [...gaps, { ...body, oldStart: body.oldEnd, newStart: body.newEnd }]) {
      for (; old < gap.oldStart; old++, fresh++) {
        if (before[old] === after[fresh]) continue;
        layOut({ oldStart: old, oldEnd: old + 1, newStart: fresh, newEnd: fresh + 1 }, present[old]?.added);
      }
      for (const group of groupsOf(gap, oldWords, newWords)) {
        if (!keepsLines(group)) {
          hunks.push(group);
          continue;
        }
        const stamp = stampOf(group);
        const { oldEnd, newStart, newEnd } = group;
        if (group.oldStart < oldEnd) layOut({ ...group, newEnd: newStart }, stamp);
        for (let line = newStart; line < newEnd; line++) {
          const words = newWords[line] ?? "";
          const owner = moved.has(words) ? moved.get(words) : stamp;
          layOut({ oldStart: oldEnd, oldEnd, newStart: line, newEnd: line + 1 }, owner);
        }
      }
      [old, fresh] = [gap.oldEnd, gap.newEnd];
    }
    return hunks;
  });
}

/** Those of these added lines that `text` has in another layout, even if joined or wrapped. */
export function laidOutIn(lines: Line[], text: string[]): Line[] {
  const words = text.map(withoutLayout);
  const [whole, joined] = [new Set(words), lines.length <= MOST_SEARCHED ? words.join("") : ""];
  return lines.filter(({ text: line, added }) => {
    const wanted = withoutLayout(line);
    return (
      added && text.length > 0 && (whole.has(wanted) || (wanted.length >= SHORTEST_SEARCHED && joined.includes(wanted)))
    );
  });
}

/** Where two lines swap places, the uncommitted one counts as moved, so that HEAD's is no change. */
function gapsBetween(present: Line[], oldWords: string[], newWords: string[], body: Hunk): Hunk[] {
  const headLinesIn = (gaps: Hunk[]): number =>
    gaps.flatMap(({ oldStart, oldEnd }) => present.slice(oldStart, oldEnd)).filter((line) => !line.added).length;
  const shortest = diffLines(oldWords, newWords, body);
  if (headLinesIn(shortest) === 0) return shortest;
  const onlyHead = present.map(({ text, added }, index) =>
    added && isDistinctive(text) ? "\n" : (oldWords[index] ?? ""),
  );
  const sparing = diffLines(onlyHead, newWords, body);
  return headLinesIn(sparing) < headLinesIn(shortest) ? sparing : shortest;
}

function withoutLayout(line: string): string {
  return line.replace(LAYOUT, "");
}

/** Cuts lines that were joined or wrapped wherever both sides have come to the same place in the same words. */
function groupsOf(gap: Hunk, oldWords: string[], newWords: string[]): Hunk[] {
  const groups: Hunk[] = [];
  let { oldStart, newStart } = gap;
  let [oldEnd, newEnd, oldText, newText] = [oldStart, newStart, "", ""];
  while (oldEnd < gap.oldEnd || newEnd < gap.newEnd) {
    const takesOld = newEnd === gap.newEnd || (oldEnd < gap.oldEnd && oldText.length <= newText.length);
    if (takesOld) oldText += oldWords[oldEnd++];
    else newText += newWords[newEnd++];
    if (oldText === "" || oldText.length !== newText.length) continue;
    // A lone `);` belongs with the lines that it closes.
    while (newEnd < gap.newEnd && newWords[newEnd] === "") newEnd++;
    groups.push({ oldStart, oldEnd, newStart, newEnd });
    [oldStart, newStart, oldText, newText] = [oldEnd, newEnd, "", ""];
  }
  return [...groups, { oldStart, oldEnd, newStart, newEnd }];
}

/** A line that is made of several authors' lines could be any of theirs. */
function jointStamp(lines: Line[]): Stamp | undefined {
  const stamps = lines.flatMap((line) => line.added ?? []);
  const [first] = stamps;
  if (!first || stamps.every((stamp) => sameAuthors(stamp, first))) return first;
  return { ...first, authors: unionOf(stamps.map((stamp) => stamp.authors)) };
}
