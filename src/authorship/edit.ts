/** Works out what an edit tool will write, and which lines it strikes. Text has one character for each byte. */
import { diffLines, type Hunk } from "./line-diff.js";

export interface Replacement {
  old: string;
  new: string;
  all?: boolean;
  /** Search from this line on. */
  after?: string;
  /** Whole lines, as in a patch. Each is looked for after the one before. */
  lines?: boolean;
}

/** An edit tool's input. */
export type Edit = { content: string | Buffer } | { replacements: Replacement[] };

export interface Edited {
  content: Buffer;
  /** Absent if the edit replaces the whole file. The first line of text is line 1. */
  struck?: Hunk[];
}

/** A stretch of the edited text, and how much longer it is than what it replaced. */
interface Span {
  start: number;
  end: number;
  growth: number;
}

/** Where to put which text. */
interface Strike {
  starts: number[];
  length: number;
  text: string;
}

/** `undefined` if the edit does not apply. */
export function applyEdit(content: Buffer, edit: Edit): Edited | undefined {
  if ("content" in edit) return { content: Buffer.from(edit.content) };
  const original = content.toString("latin1");
  let text = original;
  let spans: Span[] = [];
  let cursor = 0;
  for (const replacement of edit.replacements) {
    const strike = replacement.lines
      ? findLines(text, replacement, cursor)
      : (findText(text, replacement) ?? (replacement.old.trim() ? findLines(text, replacement, 0) : undefined));
    if (!strike) return undefined;
    const { starts, length } = strike;
    const kept = [-length, ...starts].map((start, index) => text.slice(start + length, starts[index]));
    text = kept.join(strike.text);
    spans = withStrike(spans, strike);
    cursor = (starts[0] ?? 0) + strike.text.length;
  }
  return { content: Buffer.from(text, "latin1"), struck: lineRanges(spans, original, text) };
}

/**
 * Tools tidy the whole file's line endings, its byte order mark and its last newline, and the ends of the lines that they
 * write. Some also fit those lines' indentation to the file's, or take the line break along with deleted text, which
 * counts if the tool `hasRun`.
 */
export function isAsEdited({ content, struck }: Edited, found: Buffer, hasRun: boolean): boolean {
  if (content.equals(found)) return true;
  const [expected = [], written = []] = [content, found].map((bytes) => {
    const text = bytes.toString().replace(/^\ufeff/, "");
    // The first line of text is line 1.
    return ["", ...text.trimEnd().split(/\r?\n/)];
  });
  const tidied = (lines: string[]): string =>
    struck && hasRun ? lines.map((line) => line.trim()).join("") : lines.map((line) => line.trimEnd()).join("\n");
  const isStruck = ({ oldStart, oldEnd }: Hunk): boolean =>
    struck?.some(({ newStart, newEnd }) => newStart <= oldStart && oldEnd <= newEnd + Number(oldStart < newEnd)) ??
    true;
  return tidied(expected) === tidied(written) && diffLines(expected, written).every(isStruck);
}

function bytesOf(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function withCrlf(text: string): string {
  return text.replace(/\r?\n/g, "\r\n");
}

function usesCrlf(text: string): boolean {
  return text[text.indexOf("\n") - 1] === "\r";
}

function findText(text: string, replacement: Replacement): Strike | undefined {
  const [old, fresh] = [bytesOf(replacement.old), bytesOf(replacement.new)];
  if (old === "") return text === "" ? { starts: [0], length: 0, text: fresh } : undefined;
  // Models write LF, and their tools give it the file's own line ending.
  const converts = usesCrlf(text) && text.includes(withCrlf(old));
  const wanted = converts ? withCrlf(old) : old;
  const starts: number[] = [];
  for (let start = text.indexOf(wanted); start !== -1; start = text.indexOf(wanted, start + wanted.length)) {
    starts.push(start);
    if (!replacement.all) break;
  }
  return starts.length > 0 ? { starts, length: wanted.length, text: converts ? withCrlf(fresh) : fresh } : undefined;
}

/** As patch tools do, this settles for lines that differ in the white space around them. */
function findLines(text: string, replacement: Replacement, cursor: number): Strike | undefined {
  const split = (block: string): string[] => block.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines = split(text.slice(cursor));
  const seek = (wanted: string[], from: number): number => {
    for (const tidy of [(line: string) => line.replace(/\r?\n$/, ""), (line: string) => line.trim()]) {
      // One search of the joined text stays quick among many look-alike lines.
      const joined = (list: string[]): string => `\n${list.map((line) => `${tidy(line)}\n`).join("")}`;
      const have = joined(lines.slice(from));
      const found = have.indexOf(joined(wanted));
      if (found !== -1) return from + have.slice(0, found).split("\n").length - 1;
    }
    return -1;
  };
  const old = split(bytesOf(replacement.old));
  const heading = replacement.after ? seek([bytesOf(replacement.after)], 0) : -1;
  const first = old.length === 0 ? lines.length : seek(old, heading + 1);
  if (first === -1) return undefined;

  const start = cursor + lines.slice(0, first).join("").length;
  const ended = (block: string): string => (block === "" || block.endsWith("\n") ? block : `${block}\n`);
  const fresh = (start > 0 && text[start - 1] !== "\n" ? "\n" : "") + ended(bytesOf(replacement.new));
  const { length } = lines.slice(first, first + old.length).join("");
  return { starts: [start], length, text: usesCrlf(text) ? withCrlf(fresh) : fresh };
}

/** Adds a strike to the earlier ones, joining those that overlap. */
function withStrike(earlier: Span[], { starts, length, text }: Strike): Span[] {
  const struck = starts.map((start) => ({ start, end: start + length, growth: text.length - length, isNew: true }));
  const all = [...earlier.map((span) => ({ ...span, isNew: false })), ...struck].sort((a, b) => a.start - b.start);
  const spans: Span[] = [];
  let [shift, reach] = [0, -1];
  for (const { start, end, growth, isNew } of all) {
    const last = start <= reach ? spans.pop() : undefined;
    const joinedStart = last?.start ?? start + shift;
    if (isNew) shift += growth;
    reach = Math.max(reach, end);
    spans.push({ start: joinedStart, end: reach + shift, growth: (last?.growth ?? 0) + growth });
  }
  return spans;
}

/** Widens each span to whole lines on both sides. */
function lineRanges(spans: Span[], before: string, after: string): Hunk[] {
  const ranges: Hunk[] = [];
  const [oldLineAt, newLineAt] = [lineCounter(before), lineCounter(after)];
  const startsLine = (text: string, offset: number): boolean => offset === 0 || text[offset - 1] === "\n";
  let shift = 0;
  for (const { start, end, growth } of spans) {
    const [oldStart, newStart] = [oldLineAt(start - shift), newLineAt(start)];
    shift += growth;
    const isMidLine = !startsLine(before, end - shift) || !startsLine(after, end);
    const takesLine = (text: string, offset: number): number =>
      Number(isMidLine && (offset < text.length || !startsLine(text, offset)));
    const oldEnd = oldLineAt(end - shift) + takesLine(before, end - shift);
    const newEnd = newLineAt(end) + takesLine(after, end);
    const last = ranges.at(-1);
    if (last && oldStart < last.oldEnd) Object.assign(last, { oldEnd, newEnd });
    else ranges.push({ oldStart, oldEnd, newStart, newEnd });
  }
  return ranges;
}

/** Gives the line of each offset, for offsets in rising order. */
function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let end = text.indexOf("\n");
  return (offset) => {
    for (; end !== -1 && end < offset; end = text.indexOf("\n", end + 1)) line++;
    return line;
  };
}
