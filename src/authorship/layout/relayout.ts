/** Layout has no author: uncommitted code that a write only lays out anew stays with whoever wrote it. */
import { alignWithin, byPart, type PlacedHunk } from "../align.js";
import { type Hunk, trimmed } from "../line-diff.js";
import { ENDING, partOf } from "../lines.js";
import { isOneAgent, type Stamp, sameAuthors, unionOf, type Weave } from "../weave.js";
import { compareLayout } from "./groups.js";
import type { Language } from "./languages.js";

/** `exact` is the write as a comparison of whole lines reads it. */
export function alignLayout(
  weave: Weave,
  after: string[],
  exact: Hunk[],
  { stamp, language }: { stamp: Stamp; language: Language },
): PlacedHunk[] {
  const present = weave.filter((line) => !line.removed);
  const positions = weave.flatMap((line, index) => (line.removed ? [] : index));
  const before = present.map(({ text }) => text);
  const { groups, isAll } = compareLayout(before, after, language);
  const [went, came] = [new Uint8Array(before.length), new Uint8Array(after.length)];
  for (const { oldStart, oldEnd, newStart, newEnd } of exact) {
    went.fill(1, oldStart, oldEnd);
    came.fill(1, newStart, newEnd);
  }
  // Among other changes, a line that both versions have as it is cannot be the other form of one that resembles it.
  const isChanged = ({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean =>
    went.subarray(oldStart, oldEnd).includes(1) && (newStart === newEnd || came.subarray(newStart, newEnd).includes(1));
  const relaid = groups
    .map((group) => withoutCommonLines(before, after, group))
    .filter((group) => group.oldStart < group.oldEnd && (isAll || isChanged(group)));

  const owned = (hunk: PlacedHunk, marks: (Stamp | undefined)[]): PlacedHunk => {
    const owner = ownerOf(marks.filter((mark) => mark !== undefined));
    return owner ? { ...hunk, stamp: owner, keepsAuthor: true } : hunk;
  };
  const ownedGroup = (group: Hunk): PlacedHunk => {
    const lines = weave.slice(positions[group.oldStart], (positions[group.oldEnd - 1] ?? 0) + 1);
    return owned(
      group,
      lines.map(({ added, removed }) => removed ?? added),
    );
  };
  /** New blank lines go with the code beside them. The removal of HEAD's is the writer's. */
  const ownedBlanks = (hunk: PlacedHunk): PlacedHunk => {
    const old = present.slice(hunk.oldStart, hunk.oldEnd);
    const texts = [...old.map(({ text }) => text), ...after.slice(hunk.newStart, hunk.newEnd)];
    if (!texts.every((text) => text.trim() === "" || partOf(text) === ENDING) || old.some(({ added }) => !added)) {
      return hunk;
    }
    const beside = present[hunk.oldStart - 1]?.added ?? present[hunk.oldEnd]?.added;
    return owned(hunk, old.length > 0 ? old.map(({ added }) => added) : [beside]);
  };

  const hunks = byPart(before, after, (body) => {
    let { oldStart, newStart } = body;
    return [...relaid, { ...body, oldStart: body.oldEnd, newStart: body.newEnd }].flatMap((group, index) => {
      const gap = { oldStart, newStart, oldEnd: group.oldStart, newEnd: group.newStart };
      [oldStart, newStart] = [group.oldEnd, group.newEnd];
      return [
        ...alignWithin(present, before, after, stamp, gap),
        ...(index < relaid.length ? [ownedGroup(group)] : []),
      ];
    });
  });
  return hunks.map((hunk) => (hunk.stamp ? hunk : ownedBlanks(hunk)));
}

/** One old line stays in a group that has changed, since it shows whose the new ones are. */
function withoutCommonLines(before: string[], after: string[], group: Hunk): Hunk {
  const rest = trimmed(before, after, group);
  return rest.oldStart === rest.oldEnd && rest.newStart < rest.newEnd ? group : rest;
}

/** A line that joins several authors' lines goes to the last agent among them, and rests on the others'. */
function ownerOf(marks: Stamp[]): Stamp | undefined {
  const [first] = marks;
  const owner = marks.every((mark) => sameAuthors(mark, first))
    ? first
    : (marks.filter(isOneAgent).sort((a, b) => b.serial - a.serial)[0] ??
      (first && { ...first, authors: unionOf(marks.map(({ authors }) => authors)) }));
  return owner && !owner.corrected && marks.some(({ corrected }) => corrected) ? { ...owner, corrected: true } : owner;
}
