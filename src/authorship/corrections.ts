/**
 * A person's corrections go with the work. Inside an agent's uncommitted lines, a change of a few characters in a line,
 * or back to what the agent had written earlier, joins the agent's change.
 */
import { diffArrays } from "diff";
import { OUTSIDE } from "../core/actors.js";
import type { PlacedHunk } from "./align.js";
import type { Hunk } from "./line-diff.js";
import { isDistinctive, isText, openBrackets } from "./lines.js";
import { isOneAgent, type Line, type Stamp, sameAuthors, sameWrite, type Weave } from "./weave.js";

/** The most characters that a correction may bring into a line, and the most that it may take out. */
const FEW = 6;
/** How many new lines may lie before the corrected form of an old one. */
const LOOK_AHEAD = 20;

export interface Corrector {
  stamp: Stamp;
  /** The lines that an agent has added in the file's earlier versions. Without it, nothing is taken for a correction. */
  earlierLinesOf?(agent: string): Set<string>;
}

export function withCorrections(
  weave: Weave,
  after: string[],
  hunks: PlacedHunk[],
  corrector: Corrector,
): PlacedHunk[] {
  const {
    stamp: { authors },
    earlierLinesOf,
  } = corrector;
  if (!authors.includes(OUTSIDE) || !earlierLinesOf) return hunks;
  const present = weave.filter((line) => !line.removed);
  const removed = new Set(weave.flatMap((line) => (line.removed && !line.added ? line.text : [])));
  return hunks.flatMap((hunk): PlacedHunk | PlacedHunk[] => {
    const fresh = after.slice(hunk.newStart, hunk.newEnd);
    const owner = hunk.stamp || fresh.length === 0 || !fresh.every(isText) ? undefined : agentAround(present, hunk);
    const [agent] = owner?.authors ?? [];
    // If another agent's command may have done it, it may be no correction.
    if (!owner || !agent || authors.some((name) => name !== OUTSIDE && name !== agent)) return hunk;

    const replaced = present.slice(hunk.oldStart, hunk.oldEnd).map(({ text }) => text);
    const earlier = earlierLinesOf(agent);
    const goesBack = (text: string): boolean => earlier.has(text) || removed.has(text);
    if (fresh.every(goesBack) && fresh.some((text) => earlier.has(text) && (isDistinctive(text) || replaces(hunk)))) {
      // To take a correction back loses nothing of the agent's.
      const isSlight =
        differsLittle(replaced.join(""), fresh.join("")) ||
        (replaced.length === fresh.length && replaced.every((text, index) => differsLittle(text, fresh[index] ?? "")));
      return { ...hunk, stamp: owner, keepsAuthor: owner.corrected && isSlight };
    }
    const trimmed = new Set(replaced.filter(isDistinctive).map((text) => text.trim()));
    const isBalanced = openBrackets(replaced) === openBrackets(fresh);
    const isCorrection = (lines: Line[], texts: string[]): boolean => {
      const old = lines.map(({ text }) => text);
      // A bracket that the hunk's other lines close belongs with those.
      const splitsBlock = isBalanced && openBrackets(old) !== openBrackets(texts);
      const isAnother = texts.some(
        (text) => trimmed.has(text.trim()) && !old.some((each) => each.trim() === text.trim()),
      );
      return !splitsBlock && !isAnother && !texts.every(goesBack) && differsLittle(old.join(""), texts.join(""));
    };
    return split(hunk, present, after, isCorrection);
  });
}

/** Leaves out the lines that `rewound` has too, but for a correction that is taken back or made again. */
export function withoutCorrected(lost: Line[], present: Weave, rewound: Weave): Line[] {
  const known = new Set(present.map(({ text }) => text));
  const twins = rewound.filter(({ text, added, removed }) => added && !removed && !known.has(text));
  const isTwin = (line: Line, twin: Line): boolean =>
    sameWrite(line.added, twin.added) &&
    Boolean(line.added?.corrected ?? twin.added?.corrected) &&
    differsLittle(line.text, twin.text);
  let next = 0;
  return lost.filter((line) => {
    const offset = twins.slice(next, next + LOOK_AHEAD).findIndex((twin) => isTwin(line, twin));
    next += offset + 1;
    return offset === -1;
  });
}

/** The stamp of the one agent whose lines a hunk replaces, or for an insertion lies beside. */
function agentAround(present: Line[], hunk: Hunk): Stamp | undefined {
  const marks = replaces(hunk)
    ? present.slice(hunk.oldStart, hunk.oldEnd).map(({ added }) => added)
    : [present[hunk.oldStart - 1]?.added ?? present[hunk.oldEnd]?.added];
  const [first] = marks;
  return first && isOneAgent(first) && marks.every((mark) => sameAuthors(mark, first)) ? first : undefined;
}

function replaces({ oldStart, oldEnd }: Hunk): boolean {
  return oldStart < oldEnd;
}

/** Cuts the corrected lines out of a hunk. What lies between them may be a line that was corrected and wrapped at once. */
function split(
  hunk: PlacedHunk,
  present: Line[],
  after: string[],
  isCorrection: (old: Line[], fresh: string[]) => boolean,
): PlacedHunk[] {
  const parts: Hunk[] = [];
  let { oldStart, newStart } = hunk;
  for (let old = oldStart; old < hunk.oldEnd; old++) {
    const candidates = after.slice(newStart, Math.min(hunk.newEnd, newStart + LOOK_AHEAD));
    const offset = candidates.findIndex((text) => isCorrection(present.slice(old, old + 1), [text]));
    if (offset === -1) continue;
    const fresh = newStart + offset;
    parts.push({ oldStart, oldEnd: old, newStart, newEnd: fresh });
    parts.push({ oldStart: old, oldEnd: old + 1, newStart: fresh, newEnd: fresh + 1 });
    [oldStart, newStart] = [old + 1, fresh + 1];
  }
  parts.push({ ...hunk, oldStart, newStart });
  return parts.flatMap((part) => {
    const [old, fresh] = [present.slice(part.oldStart, part.oldEnd), after.slice(part.newStart, part.newEnd)];
    const author = old[0]?.added;
    if (!author) return fresh.length > 0 ? part : [];
    if (fresh.length === 0 || !isCorrection(old, fresh)) return part;
    return { ...part, stamp: { ...author, corrected: true }, keepsAuthor: true };
  });
}

/** White space does not count, and at least half of the old text must remain. */
function differsLittle(before: string, after: string): boolean {
  const [old = [], fresh = []] = [before, after].map((text) => [
    ...Buffer.from(text, "latin1").toString().replace(/\s/g, ""),
  ]);
  if (Math.abs(old.length - fresh.length) > FEW) return false;
  const parts = diffArrays(old, fresh, { maxEditLength: 2 * FEW });
  const kept = parts?.reduce((sum, { added, removed, count }) => sum + (added || removed ? 0 : count), 0) ?? 0;
  return kept > 0 && kept * 2 >= old.length && Math.max(old.length, fresh.length) - kept <= FEW;
}
