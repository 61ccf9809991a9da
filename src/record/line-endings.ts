/**
 * Where git stores CRLF as LF, a line's ending is no change. The record has lines as they lie in the working file, so
 * each line of HEAD takes the ending that it has there.
 */

import { matchingLines } from "../authorship/line-diff.js";
import { ENDING, isText, loneInLf, partOf, textOf, withEnding } from "../authorship/lines.js";
import type { Weave } from "../authorship/weave.js";
import { blobId } from "../git/objects.js";

export function withLf(content: Buffer): Buffer {
  return Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

/** Whether this content is the blob only once CRLF has become LF. */
export function isCrlfFormOf(content: Buffer, blob: string | undefined): boolean {
  return blob !== undefined && content.includes("\r\n") && blobId(withLf(content), blob.length) === blob;
}

/** Whether these lines have both kinds of ending. */
export function mixEndings(lines: string[]): boolean {
  return lines.some(hasCrlf) && lines.some((line) => isText(line) && !hasCrlf(line));
}

/**
 * A blob's lines with the endings of the working file, or `undefined` if those would no longer give the blob. A line
 * that the file lacks ends as it did when it was `removed`, if that is known.
 */
export function headEndedLike(head: string[], file: string[], removed: string[] = []): string[] | undefined {
  const lines = loneInLf(endedLike(head, file, removed));
  return withLf(textOf(lines)).equals(withLf(textOf(head))) ? lines : undefined;
}

/** The weave, with the endings of a later working file. */
export function weaveEndedLike(weave: Weave, file: string[]): Weave {
  const present = weave.flatMap(({ text, removed }) => (removed ? [] : text));
  // Where the file still has both kinds, a line that it lacks keeps its own.
  const keeps = mixEndings(file) && !lacksLastEnding(file);
  const ended = endedLike(present, file, keeps ? present : []);
  const usual = usualEnding(file);
  let next = 0;
  return weave.map((line) => {
    if (!line.removed) return { ...line, text: ended[next++] ?? "" };
    return keeps ? line : { ...line, text: withEnding(line.text, usual) };
  });
}

function endedLike(lines: string[], file: string[], removed: string[] = []): string[] {
  const bare = (line: string): string => withEnding(line, "\n");
  const known = new Map(removed.map((line) => [bare(line), line]));
  const usual = usualEnding(file);
  const ended = lines.map((line) => known.get(bare(line)) ?? withEnding(line, usual));
  for (const [at, inFile] of matchingLines(lines.map(bare), file.map(bare))) ended[at] = file[inFile] ?? "";
  return ended;
}

function usualEnding(lines: string[]): string {
  // Any line may become the last, and must then have the ending that is cut off.
  if (lacksLastEnding(lines)) return hasCrlf(lines.at(-2) ?? "") ? "\r\n" : "\n";
  return lines.filter(hasCrlf).length * 2 > lines.filter(isText).length ? "\r\n" : "\n";
}

function lacksLastEnding(lines: string[]): boolean {
  return partOf(lines.at(-1) ?? "\n") === ENDING;
}

function hasCrlf(line: string): boolean {
  return line.endsWith("\r\n");
}
