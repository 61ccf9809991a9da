/**
 * Finds the lines that two versions of a file share but for their layout, by comparing tokens. A group is the fewest
 * whole lines on each side that have the same tokens:
 *
 *     call(a, 'b')   →   call(
 *                          a,
 *                          "b",
 *                        );
 */
import { groupBy } from "../../maps.js";
import { type Hunk, matchingLines } from "../line-diff.js";
import type { Language } from "./languages.js";
import { optionalTokens } from "./optional.js";
import { type Token, tokensOf } from "./tokens.js";

/** A line that has a token which matters, with any lines beside it that hold only optional punctuation. */
interface Unit {
  firstLine: number;
  endLine: number;
  firstToken: number;
  endToken: number;
  /** How many optional parentheses are open at its end. */
  open: number;
}

interface Side {
  words: string[];
  units: Unit[];
}

export interface Layout {
  /** In order. Those whose lines are the same on both sides are among them. */
  groups: Hunk[];
  /** Nothing but the layout differs. */
  isAll: boolean;
}

/** The tokens that no layout changes. */
export function wordsOf(lines: string[], language: Language): string[] | undefined {
  return sideOf(lines, language)?.words;
}

export function compareLayout(before: string[], after: string[], language: Language): Layout {
  const [old, fresh] = [sideOf(before, language), sideOf(after, language)];
  if (!old || !fresh) return { groups: [], isAll: false };
  const twins = new Map(matchingLines(old.words, fresh.words));
  const unitAt = new Map(fresh.units.map(({ firstToken }, index) => [firstToken, index]));
  const groups: Hunk[] = [];
  for (let index = 0; index < old.units.length; index++) {
    const twin = unitAt.get(twins.get(old.units[index]?.firstToken ?? -1) ?? -1);
    if (twin === undefined || (old.units[index - 1]?.open ?? 0) !== (fresh.units[twin - 1]?.open ?? 0)) continue;
    const { group, last } = groupFrom(old.units, fresh.units, [index, twin], twins);
    if (group) groups.push(group);
    index = last;
  }
  return { groups, isAll: twins.size === old.words.length && twins.size === fresh.words.length };
}

/** Takes in lines until both sides end at the same token, with no optional parenthesis open on one side alone. */
function groupFrom(
  oldUnits: Unit[],
  newUnits: Unit[],
  [oldFirst, newFirst]: [number, number],
  twins: Map<number, number>,
): { group?: Hunk; last: number } {
  const [oldStart, newStart] = [oldUnits[oldFirst] as Unit, newUnits[newFirst] as Unit];
  const shift = newStart.firstToken - oldStart.firstToken;
  let [last, newLast, token] = [oldFirst, newFirst, oldStart.firstToken];
  for (;;) {
    const [old, fresh] = [oldUnits[last], newUnits[newLast]];
    if (!old || !fresh) return { last };
    for (; token < old.endToken; token++) if (twins.get(token) !== token + shift) return { last };
    const lead = old.endToken + shift - fresh.endToken;
    if (lead === 0 && old.open === fresh.open) {
      const ends = { oldEnd: old.endLine, newEnd: fresh.endLine };
      return { group: { oldStart: oldStart.firstLine, newStart: newStart.firstLine, ...ends }, last };
    }
    if (lead > 0) newLast++;
    else last++;
  }
}

function sideOf(lines: string[], language: Language): Side | undefined {
  const tokens = tokensOf(lines, language);
  if (!tokens) return undefined;
  const optional = optionalTokens(tokens, language);
  const side: Side = { words: [], units: [] };
  /** The first of the lines that only open parentheses, and so go with the next unit. */
  let opening: number | undefined;
  let [open, position] = [0, 0];
  for (const [line, own] of groupBy(tokens, (token) => token.line)) {
    const [firstToken, wasOpen] = [side.words.length, open];
    for (const token of own) {
      if (optional.has(token)) open += Number(token.text === "(") - Number(token.text === ")");
      else side.words.push(wordOf(token, tokens[position - 1], tokens[position + 1], language));
      position++;
    }
    const [last, endToken] = [side.units.at(-1), side.words.length];
    if (endToken > firstToken) {
      side.units.push({ firstLine: opening ?? line, endLine: line + 1, firstToken, endToken, open });
      opening = undefined;
    } else if (open > wasOpen || opening !== undefined) opening ??= line;
    else if (last) Object.assign(last, { endLine: line + 1, open });
  }
  return side;
}

function wordOf(token: Token, previous: Token | undefined, next: Token | undefined, language: Language): string {
  // Where semicolons are optional, a line break ends a `return`.
  const endsStatement = next?.line !== token.line || next.text === ";" || next.text === "}";
  if (token.text === "return" && language.optionalSemicolons && endsStatement) return "return;";
  // An object's key means the same with and without its quotes, except in Python and the like.
  const mayBeKey = language.swapsQuotes && !language.nestsByIndent && next?.text === ":" && previous?.text !== "?";
  return (mayBeKey && previous?.text !== "case" && /^""([a-z_$][\w$]*)"$/i.exec(token.text)?.[1]) || token.text;
}
