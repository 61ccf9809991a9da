/** Whether one author's share of a file stands by itself. It is exact, or it is not made at all. */
import type { ChangeFilter } from "../model.js";
import type { Language } from "./layout/languages.js";
import { isClosing, isOpening, type Token, tokensOf } from "./layout/tokens.js";
import { partOf } from "./lines.js";
import { isInShare, type Line, markOf, type Stamp, sameAuthors, sameWrite, type Weave } from "./weave.js";

/** The writes of others without which the picked share makes no sense. */
export function restsOn(weave: Weave, picks: ChangeFilter, language?: Language): Stamp[] {
  const others = new Set([
    ...markedRuns(weave).flatMap((run) => [...inside(run, picks), ...across(run, picks)]),
    ...builtOn(weave, picks),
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

function inOthersFile(weave: Weave, picks: ChangeFilter): Stamp[] {
  const maker = weave[0]?.added;
  const hasLines = (): boolean => weave.some((line) => line.added && isInShare(line, picks));
  return maker && !picks(maker) && hasLines() ? [maker] : [];
}

/** The runs of marked lines, each within one part of the file. */
function markedRuns(weave: Weave): Line[][] {
  const runs: Line[][] = [];
  let run: Line[] | undefined;
  for (const line of weave) {
    if (!line.added && !line.removed) run = undefined;
    else if (run?.[0] && partOf(run[0].text) === partOf(line.text)) run.push(line);
    else {
      run = [line];
      runs.push(run);
    }
  }
  return runs;
}

/**
 * The last defence against half a block, whatever the marks say. The share must leave as many brackets open as HEAD or
 * the file does. Where indentation matters, each of its lines must also lie as deep as it does in one of those.
 */
function isWellFormed(weave: Weave, picks: ChangeFilter, language: Language): boolean {
  if (!language.hasBrackets && !language.nestsByIndent) return true;
  const [head, file, share] = [() => false, () => true, picks].map((filter) => shapeOf(weave, filter, language));
  if (!head || !file || !share) return true;
  const isAsDeep = ([line, depth]: [Line | undefined, string]): boolean => {
    const known = [head, file].flatMap(({ depths }) => depths.get(line) ?? []);
    return known.length === 0 || known.includes(depth);
  };
  const isAsOften = (fault: "open" | "emptyBlocks"): boolean => [head[fault], file[fault]].includes(share[fault]);
  return (
    isAsOften("open") && (share.emptyBlocks === 0 || isAsOften("emptyBlocks")) && [...share.depths].every(isAsDeep)
  );
}

interface Shape {
  /** The brackets that are left open. */
  open: number;
  /** The depth of each line that begins a statement, and how many statements end in `:` and have no body. */
  depths: Map<Line | undefined, string>;
  emptyBlocks: number;
}

function shapeOf(weave: Weave, picks: ChangeFilter, language: Language): Shape | undefined {
  const lines = weave.filter((line) => isInShare(line, picks));
  const tokens = tokensOf(
    lines.map(({ text }) => text),
    language,
  )?.filter(({ kind }) => kind !== "comment");
  if (!tokens) return undefined;
  const shape: Shape = { open: 0, depths: new Map(), emptyBlocks: 0 };
  let statement: Token | undefined;
  tokens.forEach((token, position) => {
    if (language.hasBrackets) shape.open += Number(isOpening(token)) - Number(isClosing(token));
    if (token.kind !== "nesting") return;
    // YAML may have a key with no value.
    const opensBlock = language.hasBrackets && tokens[position - 1]?.text === ":";
    if (opensBlock && Number(token.text) <= Number(statement?.text)) shape.emptyBlocks++;
    shape.depths.set(lines[token.line], token.text);
    statement = token;
  });
  return shape;
}
