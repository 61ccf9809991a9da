/** Changed lines as text, and which of them a hook may quote to a model. */
import { OUTSIDE } from "../core/actors.js";
import { isText } from "./lines.js";
import type { Line, Stamp, Weave } from "./weave.js";
import type { Written } from "./write.js";

type Picks = (stamp: Stamp, line: Line) => boolean;

/** A line of a diff or of an excerpt. */
export interface NumberedLine {
  sign: "+" | "-" | "";
  /** Absent for what stands in for a mode, a binary file or a missing last newline. */
  number?: number;
  /** Absent if it is withheld. */
  text?: string;
}

/** More than any notice has room for. */
const LONGEST_QUOTE = 4000;

/**
 * What a hook says goes to a model's provider, and a person's lines may hold a secret. So a hook quotes only lines that an
 * agent wrote for certain, and that no person has corrected. HEAD's lines have no known author, nor have those that
 * an agent only copied, as with `cp .env .env.old`.
 */
export function isQuotable({ added }: Line): boolean {
  return added !== undefined && !added.corrected && !added.copied && !added.authors.includes(OUTSIDE);
}

/** Whether a write's new lines may hold text of unquotable lines that it replaced, as after `sed s/KEY/K/`. */
export function reusesUnquotable({ weave, lost }: Written, stamp: Stamp): boolean {
  const piecesOf = ({ text }: Line): string[] =>
    isText(text) ? Array.from(text.matchAll(/(?=(\w{3}))/g), ([, piece = ""]) => piece.toLowerCase()) : [];
  const pieces = new Set(lost.filter((line) => line.added && !isQuotable(line)).flatMap(piecesOf));
  return (
    pieces.size > 0 && weave.some((line) => line.added === stamp && piecesOf(line).some((each) => pieces.has(each)))
  );
}

/** The picked marks as `-12: text` and `+12: text`, numbered as in the file. Not for a model: see `quote`. */
export function describe(weave: Weave, picks: Picks): string {
  return listed(numbered(weave, picks, () => true));
}

/** As `describe`, but cut short, and with only the numbers of the lines that are not quotable. */
export function quote(weave: Weave, picks: Picks): string {
  return listed(numbered(weave, picks, isQuotable), LONGEST_QUOTE);
}

/** In about `limit` characters at most. A run of withheld lines takes one row, as in `+3-7: (not shown)`. */
export function listed(lines: Iterable<NumberedLine>, limit = Number.POSITIVE_INFINITY): string {
  const rows: string[] = [];
  let length = 0;
  let run: { sign: string; first: number; last: number } | undefined;
  for (const { sign, number, text } of lines) {
    if (number !== undefined && text === undefined && run?.sign === sign && number <= run.last + 1) {
      run.last = number;
      if (number > run.first) rows[rows.length - 1] = `${sign}${run.first}-${number}: (not shown)\n`;
      continue;
    }
    if (length > limit) return `${rows.join("")}…\n`;
    run = number !== undefined && text === undefined ? { sign, first: number, last: number } : undefined;
    const row = `${sign}${number === undefined ? "" : `${number}: `}${text?.slice(0, limit) ?? "(not shown)"}\n`;
    rows.push(row);
    length += row.length;
  }
  return rows.join("");
}

/** A line of text as people read it, without its ending. */
export function readable({ text }: Line): string {
  return Buffer.from(text, "latin1")
    .toString()
    .replace(/\r?\n$/, "");
}

function* numbered(weave: Weave, picks: Picks, shows: (line: Line) => boolean): Generator<NumberedLine> {
  let number = 1;
  for (const line of weave) {
    const { text, added, removed } = line;
    const sign = removed && picks(removed, line) ? "-" : added && picks(added, line) ? "+" : "";
    if (sign && isText(text)) yield { sign, number, text: shows(line) ? readable(line) : undefined };
    else if (sign && text !== "mode 100644") {
      yield { sign, text: `(${{ m: text, b: "content that is not text" }[text.charAt(0)] ?? "no last newline"})` };
    }
    if (!removed && isText(text)) number++;
  }
}
