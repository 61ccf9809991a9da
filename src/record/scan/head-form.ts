/** Brings a file's last weave and HEAD's lines, as git has just given them, into one form before they are compared. */

import { recognise } from "../../authorship/carry.js";
import { blobOf, partOf, sameLines, textOf } from "../../authorship/lines.js";
import {
  fileLines,
  headLines,
  type Line,
  markOf,
  type Stamp,
  sameAuthors,
  type Weave,
} from "../../authorship/weave.js";
import { weaveOf } from "../../authorship/write.js";
import { sameEntry } from "../../git/objects.js";
import { headEndedLike, isCrlfFormOf, weaveEndedLike, withLf } from "../line-endings.js";
import { jointStamp } from "../open-record.js";
import type { Sighting } from "./follow.js";

export function inOneForm(sighting: Sighting): Sighting {
  const { before, earlier, head, headLines: lines, file } = sighting;
  if (!before || !earlier || !head) return sighting;
  const known = headLines(earlier);
  const isConverted = isCrlfFormOf(textOf(known), before.head?.blob) || isCrlfFormOf(textOf(lines), head.blob);

  if (!sameEntry(before.head, head) && before.checked) {
    if (!isConverted || !file.info || sameLines(lines, file.lines)) return sighting;
    const removed = earlier.flatMap(({ text, removed }) => (removed ? text : []));
    return { ...sighting, headLines: headEndedLike(lines, file.lines, removed) ?? lines };
  }
  if (!sameEntry(before.head, head) || (!isConverted && sameLines(lines, known))) return sighting;
  // Only when a deleted file is back can it be seen what git's conversions make of HEAD's.
  if (!before.file) {
    if (!file.info && (before.checked || isConverted)) return { ...sighting, headLines: known };
    const removed = earlier.find((line) => !line.added)?.removed;
    return { ...sighting, earlier: lines.map((text) => ({ text, removed })) };
  }
  // Git cannot give the lines again, as under LFS. The file is one whole change, so those in the record will do.
  if (blobOf(lines) && !blobOf(known) && known[0] === lines[0]) return { ...sighting, headLines: known };

  const weave = isConverted && file.content ? weaveEndedLike(earlier, file.lines) : earlier;
  const ended = headLines(weave);
  if (!before.checked && !sameLines(lines, known)) {
    return { ...sighting, earlier: rewoven(weave, lines, jointStamp(before)) };
  }
  if (!isConverted || !withLf(textOf(ended)).equals(withLf(textOf(lines)))) return sighting;
  return { ...sighting, earlier: weave, headLines: ended };
}

/**
 * For a weave that stands on lines which are not HEAD's. Its added lines keep their authors. What it says of removed
 * lines cannot be trusted, so those go with the lines that took their place.
 */
function rewoven(weave: Weave, head: string[], unknown: Stamp): Weave {
  const fresh = recognise(weaveOf(head, fileLines(weave), unknown), unknown, weave, true).weave;
  const hunks: Line[][] = [];
  for (const [index, line] of fresh.entries()) {
    const previous = fresh[index - 1];
    const continues = previous && markOf(previous) && markOf(line) && partOf(previous.text) === partOf(line.text);
    if (continues) hunks.at(-1)?.push(line);
    else hunks.push([line]);
  }
  return hunks.flatMap((hunk) => {
    const writers = hunk.flatMap(({ added }) => added ?? []);
    const [writer] = writers;
    if (!writer || !writers.every((each) => sameAuthors(each, writer))) return hunk;
    return hunk.map((line) => (line.removed ? { ...line, removed: writer } : line));
  });
}
