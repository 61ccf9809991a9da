/** What a file's text shows of why lines left it. It is pure. */
import { resemblanceTo } from "../../authorship/likeness.js";
import { diffLines } from "../../authorship/line-diff.js";
import { isText, MODE, partOf } from "../../authorship/lines.js";
import { isOneAgent, type Line, type Stamp, type Weave } from "../../authorship/weave.js";
import type { Loss } from "../losses.js";

/** `lost` are lines of `weave`, and `after` is the file now. `wasThere` knows the lines of its earlier versions. */
export function causeOf(
  weave: Weave,
  lost: Line[],
  after: string[],
  wasThere: (text: string) => boolean,
): Loss["cause"] {
  const added = lost.filter((line) => line.added && hasWords(line.text));
  const present = weave.filter((line) => !line.removed);
  if (after.length === 0 && present.length > 1 && lost.every(({ text }) => partOf(text) === MODE)) return "no content";
  if (added.length === 0) return undefined;
  if (isConflict(present, added)) return "merge";

  const removed = new Set(weave.flatMap((line) => (line.removed ? line.text : [])));
  const missing = new Set(added);
  let isRewording = true;
  const texts = present.map(({ text }) => text);
  for (const { oldStart, oldEnd, newStart, newEnd } of diffLines(texts, after)) {
    const went = present.slice(oldStart, oldEnd).filter((line) => missing.has(line));
    if (went.length === 0) continue;
    const came = after.slice(newStart, newEnd).filter(hasWords);
    if (came.every(wasThere) || came.some((text) => removed.has(text))) return undefined;
    const livesOn = resemblanceTo(came.map(withoutNumbers));
    const stays = ({ text }: Line): boolean => livesOn(withoutNumbers(text));
    // Where most of what was replaced is gone, a line that resembles a new one does so by chance.
    const replaced = present.slice(oldStart, oldEnd).filter(({ text }) => hasWords(text));
    isRewording &&= went.every(stays) && replaced.filter(stays).length * 2 >= replaced.length;
  }
  return isRewording ? "rewording" : "new text";
}

/** Whether these lines came with a conflict's markers, or all lie between them and are not an agent's later work. */
function isConflict(present: Line[], lines: Line[]): boolean {
  const isStart = ({ text, added }: Line): boolean => added !== undefined && text.startsWith("<<<<<<< ");
  const inside = new Set<Line>();
  let start: Stamp | undefined;
  for (const line of present) {
    if (isStart(line)) start = line.added;
    else if (line.text.startsWith(">>>>>>> ")) start = undefined;
    const isLater = line.added && start && isOneAgent(line.added) && line.added.serial > start.serial;
    if (start && !isLater) inside.add(line);
  }
  return lines.some(isStart) || lines.every((line) => inside.has(line));
}

function hasWords(text: string): boolean {
  return isText(text) && /[\w\x80-\xff]/.test(text);
}

/** Counters, times and hashes are what differs between two outputs of a program. */
function withoutNumbers(text: string): string {
  return text.replace(/\b[\da-f]+\b/gi, (word) => (/\d/.test(word) ? "0" : word));
}
