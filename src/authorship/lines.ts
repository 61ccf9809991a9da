/**
 * A file as a list of lines, so that one set of rules covers everything about it that can change.
 *
 * A line of text has one character for each byte and always ends in a line feed. Three other kinds of line never do:
 *
 *     mode 100644    comes first. A file that does not exist has no lines at all.
 *     blob 9f2c…     stands for the whole of a binary file, a link or a file too large to read.
 *     cut 1          comes last if the file lacks its last line ending, and says how many bytes were added.
 *
 * So a `chmod` replaces a line, and two authors who each append to a file with no last newline touch no common line.
 */

/** Git looks this far for a NUL to tell binary from text. */
const BINARY_PROBE = 8000;
/** Following more lines than this would take a hook too long, so such a file counts as binary. */
const MOST_LINES = 400_000;

export const MODE = 0;
export const BODY = 1;
export const ENDING = 2;

/** As git writes them: a file, an executable file, a link. */
export type FileMode = "100644" | "100755" | "120000";

export function partOf(line: string): number {
  if (isText(line) || line.startsWith("blob ")) return BODY;
  return line.startsWith("mode ") ? MODE : ENDING;
}

export function isText(line: string): boolean {
  return line.endsWith("\n");
}

/** Whether a line says enough to be known again, unlike a blank line or a closing brace. */
export function isDistinctive(line: string): boolean {
  return partOf(line) === BODY && /[\w\x80-\xff]/.test(line);
}

export function isBinary(content: Buffer): boolean {
  return content.subarray(0, BINARY_PROBE).includes(0);
}

/** Without `content`, the file is one line that names its blob. */
export function linesOf(mode: FileMode, blob: string, content?: Buffer): string[] {
  const whole = [`mode ${mode}`, `blob ${blob}`];
  if (!content || mode === "120000" || isBinary(content)) return whole;
  const text = content.toString("latin1");
  const lines = [`mode ${mode}`];
  let start = 0;
  for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", start)) {
    if (lines.push(text.slice(start, end + 1)) > MOST_LINES) return whole;
    start = end + 1;
  }
  if (start === text.length) return lines;
  const ending = lines.at(-1)?.endsWith("\r\n") ? "\r\n" : "\n";
  lines.push(text.slice(start) + ending, `cut ${ending.length}`);
  return lines;
}

export function usesCrlf(lines: string[]): boolean {
  return lines[1]?.endsWith("\r\n") === true;
}

export function withEnding(line: string, ending: string): string {
  return partOf(line) === ENDING ? `cut ${ending.length}` : line.replace(/\r?\n$/, ending);
}

/** Whether the file is one line with no ending. It then shows no kind of ending, and `linesOf` supplies LF. */
export function isLoneLine(lines: string[]): boolean {
  return lines.length === 3 && partOf(lines[2] ?? "") === ENDING;
}

/** A lone line as it lies among the other lines of a CRLF file. Any other file is left as it is. */
export function loneInCrlf(lines: string[]): string[] {
  const [mode = "", text = "", cut] = lines;
  return lines.length === 3 && cut === "cut 1" ? [mode, `${text.slice(0, -1)}\r\n`, "cut 2"] : lines;
}

/** The reverse, which gives the lines as `linesOf` reads them. */
export function loneInLf(lines: string[]): string[] {
  const [mode = "", text = "", cut] = lines;
  return lines.length === 3 && cut === "cut 2" ? [mode, text.replace(/\r\n$/, "\n"), "cut 1"] : lines;
}

export function modeOf(lines: string[]): FileMode | undefined {
  const [first] = lines;
  return first !== undefined && partOf(first) === MODE ? (first.slice("mode ".length) as FileMode) : undefined;
}

/** The blob that stands for the content, where that is not text. */
export function blobOf(lines: string[]): string | undefined {
  return lines.find((line) => !isText(line) && partOf(line) === BODY)?.slice("blob ".length);
}

export function textOf(lines: string[]): Buffer {
  const text = lines.filter(isText).join("");
  const cut = lines.at(-1) === "cut 2" && text.endsWith("\r\n") ? 2 : Number(partOf(lines.at(-1) ?? "\n") === ENDING);
  return Buffer.from(text.slice(0, text.length - cut), "latin1");
}

/** Where each of the three parts begins, and where the last ends. */
export function partBounds(lines: string[]): [number, number, number, number] {
  const hasEnding = partOf(lines.at(-1) ?? "\n") === ENDING;
  return [0, modeOf(lines) ? 1 : 0, lines.length - Number(hasEnding), lines.length];
}

export function sameLines(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((line, index) => line === b[index]);
}

/** How many more brackets these lines open than they close. It is rough, since it counts those in strings too. */
export function openBrackets(lines: string[]): number {
  const text = lines.join("");
  return text.split(/[([{]/).length - text.split(/[)\]}]/).length;
}
