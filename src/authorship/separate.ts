/** Whether one author's share of a file stands by itself. It is exact, or it is not made at all. */

import type { Language } from "./layout/languages.js";
import { indentOf, isClosing, isOpening, type Token, tokensOf } from "./layout/tokens.js";
import { isText } from "./lines.js";
import {
  type ChangeFilter,
  isInShare,
  type Line,
  markOf,
  runsOf,
  type Stamp,
  sameAuthors,
  sameWrite,
  type Weave,
} from "./weave.js";

/** How a line that opens a block ends, perhaps before a comment. */
const OPENS_BLOCK = /(?:[:{([]|\b(?:do|then|else))\s*(?:$|#|\/\/)/;
const PAIRS = ["()", "[]", "{}"];

/** The writes of others without which the picked share makes no sense. */
export function restsOn(weave: Weave, picks: ChangeFilter, language?: Language): Stamp[] {
  const others = new Set([
    ...runsOf(weave).flatMap((run) => (run.length > 1 ? [...inside(run, picks), ...across(run, picks)] : [])),
    ...builtOn(weave, picks),
    ...nestedUnder(weave, picks),
    ...inOthersFile(weave, picks),
  ]);
  if (others.size > 0 || !language) return [...others];
  const rest = new Set(weave.flatMap((line) => markOf(line) ?? []).filter((stamp) => !picks(stamp)));
  return rest.size === 0 || isWellFormed(weave, picks, language) ? [] : [...rest];
}

/** The writes that have since reworded lines which the picked share has in their earlier form. */
export function rewordedBy(weave: Weave, picks: ChangeFilter): Stamp[] {
  return weave.flatMap(({ added, removed }) => (added && removed && picks(added) && !picks(removed) ? removed : []));
}

/** A line that rewords another's needs that one. */
function builtOn(weave: Weave, picks: ChangeFilter): Stamp[] {
  return weave.flatMap(({ added, removed }) => (added && removed && picks(removed) && !picks(added) ? added : []));
}

/** The blocks of others within which picked lines were put later. A block is a hunk, so one of HEAD's lines ends it. */
function inside(run: Line[], picks: ChangeFilter): Stamp[] {
  const blocks = new Set<Stamp>();
  let hunk: Stamp[] = [];
  for (const { added } of [...run, { added: undefined }]) {
    if (added) {
      if (!sameWrite(added, hunk.at(-1))) hunk.push(added);
      continue;
    }
    const lastOf = new Map(hunk.map(({ serial }, index) => [serial, index]));
    const around = new Map<number, Stamp>();
    hunk.forEach((stamp, index) => {
      if (picks(stamp)) for (const block of around.values()) block.serial < stamp.serial && blocks.add(block);
      else if (lastOf.get(stamp.serial) === index) around.delete(stamp.serial);
      else around.set(stamp.serial, stamp);
    });
    hunk = [];
  }
  return [...blocks];
}

/** Others' removals from the midst of lines that were then replaced as one. Such a line has no place among the new. */
function across(run: Line[], picks: ChangeFilter): Stamp[] {
  const found = new Set<Stamp>();
  let [replacer, passed, enclosed]: [Stamp | undefined, Stamp[], Stamp[]] = [undefined, [], []];
  for (const { added, removed } of run) {
    if (added && removed) continue;
    if (removed && !picks(removed)) passed.push(removed);
    else if (removed) {
      enclosed = sameWrite(removed, replacer) ? enclosed.concat(passed) : [];
      [replacer, passed] = [removed, []];
    } else {
      if (sameAuthors(added, replacer)) for (const stamp of enclosed) found.add(stamp);
      [replacer, passed, enclosed] = [undefined, [], []];
    }
  }
  return [...found];
}

/**
 * The new blocks of others at whose end picked lines were put, as indentation shows. Without the line that opens the
 * block, they would join the one above. A line that only replaces another opens no new block.
 */
function nestedUnder(weave: Weave, picks: ChangeFilter): Stamp[] {
  const found = new Set<Stamp>();
  const [parentInFile, parentInShare] = [parentFinder(), parentFinder()];
  const newOpeners = new Set<Line | undefined>();
  for (const line of weave) {
    if (!isText(line.text) || line.text.trim() === "") continue;
    const inFile = line.removed ? undefined : parentInFile(line);
    const inShare = isInShare(line, picks) ? parentInShare(line) : undefined;
    if (!line.added) {
      if (newOpeners.size > 0) newOpeners.clear();
      continue;
    }
    if (OPENS_BLOCK.test(line.text.trimEnd())) newOpeners.add(line);
    const opener = newOpeners.has(inFile) && !inShare?.removed ? inFile?.added : undefined;
    if (opener && !picks(opener) && picks(line.added) && opener.serial < line.added.serial) found.add(opener);
  }
  return [...found];
}

/** Makes a function that takes a file's lines in order, and gives for each the last one that was indented less. */
function parentFinder(): (line: Line) => Line | undefined {
  const open: { line: Line; indent: number }[] = [];
  return (line) => {
    const indent = indentOf(line.text);
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    open.push({ line, indent });
    return open.at(-2)?.line;
  };
}

function inOthersFile(weave: Weave, picks: ChangeFilter): Stamp[] {
  const maker = weave[0]?.added;
  const hasLines = (): boolean => weave.some((line) => line.added && isInShare(line, picks));
  return maker && !picks(maker) && hasLines() ? [maker] : [];
}

/**
 * The last defence against half a block, whatever the marks say. The share must leave as many brackets open as HEAD or
 * the file does, and have no empty block, wrong bracket or wrong comma that they lack. Where indentation matters, each of its lines
 * must also lie as deep as it does in one of those.
 */
function isWellFormed(weave: Weave, picks: ChangeFilter, language: Language): boolean {
  if (!language.hasBrackets && !language.nestsByIndent) return true;
  const [head, file, share] = [() => false, () => true, picks].map((filter) => shapeOf(weave, filter, language));
  if (!head || !file || !share) return true;
  const isAsDeep = ([line, depth]: [Line | undefined, string]): boolean => {
    const known = [head, file].flatMap(({ depths }) => depths.get(line) ?? []);
    return known.length === 0 || known.includes(depth);
  };
  const isNew = (fault: string): boolean => !head.faults.has(fault) && !file.faults.has(fault);
  return (
    [head.open, file.open].includes(share.open) && ![...share.faults].some(isNew) && [...share.depths].every(isAsDeep)
  );
}

interface Shape {
  /** The brackets that are left open. */
  open: number;
  /** The depth of each line that begins a statement. */
  depths: Map<Line | undefined, string>;
  /** The kinds of syntax error that it has. */
  faults: Set<string>;
}

function shapeOf(weave: Weave, picks: ChangeFilter, language: Language): Shape | undefined {
  const lines = weave.filter((line) => isInShare(line, picks));
  const tokens = tokensOf(
    lines.map(({ text }) => text),
    language,
  )?.filter(({ kind }) => kind !== "comment");
  if (!tokens) return undefined;
  const shape: Shape = { open: 0, depths: new Map(), faults: new Set() };
  const brackets: string[] = [];
  let statement: Token | undefined;
  tokens.forEach((token, position) => {
    if (language.hasBrackets) {
      shape.open += Number(isOpening(token)) - Number(isClosing(token));
      if (isOpening(token)) brackets.push(token.text);
      else if (isClosing(token) && !PAIRS.includes(`${brackets.pop()}${token.text}`)) shape.faults.add("wrong bracket");
    }
    if (token.kind === "nesting") {
      shape.depths.set(lines[token.line], token.text);
      statement = token;
    }
    const next = tokens[position + 1];
    // YAML may have a key with no value.
    if (statement && language.hasBrackets && token.text === ":") {
      const isEmpty = !next || (next.kind === "nesting" && Number(next.text) <= Number(statement.text));
      if (isEmpty) shape.faults.add("empty block");
    }
    if (!language.strictCommas || !next) return;
    if (token.text === "," && isClosing(next)) shape.faults.add("last comma");
    const isSeparated = isOpening(token) || isClosing(next) || [token, next].some(({ text }) => /^[,:]$/.test(text));
    if (next.line > token.line && !isSeparated) shape.faults.add("missing comma");
  });
  return shape;
}
