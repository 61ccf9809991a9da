/**
 * HEAD can go back, as with `git reset --soft`, and its lines are then uncommitted again. Whoever laid them out anew while
 * they were committed made that change, but has not written the code, which returns to its authors.
 */
import { languageOf } from "../../authorship/layout/languages.js";
import { fileLines, headLines, type Line, markOf, type Weave } from "../../authorship/weave.js";
import { applyWrite, weaveOf } from "../../authorship/write.js";
import { lossesAt } from "../losses.js";
import type { OpenRecord } from "../open-record.js";
import { type Arrival, welcomeBack } from "./returns.js";

export interface Uncommitted {
  /** The earlier weave, less the changes that were only such layout. */
  rest: Weave;
  /** The changes that have left HEAD, in their present layout, where their authors are known. */
  returned: Line[];
}

/** `earlier` stood on the old HEAD, and `base` is the new one. */
export function uncommittedAgain(
  record: OpenRecord,
  { path, head, unknown }: Pick<Arrival, "path" | "head" | "unknown">,
  earlier: Weave,
  base: string[],
): Uncommitted {
  const inBase = new Set(base);
  const hasLeftHead = ({ text, added, removed }: Line): boolean => !added && !!removed && !inBase.has(text);
  if (!earlier.some(hasLeftHead)) return { rest: earlier, returned: [] };

  const arrival = { path, head, unknown, isTyped: false, weave: weaveOf(base, headLines(earlier), unknown) };
  const committed = welcomeBack(record, arrival, lossesAt(record, path, "committed"));
  const later = { ...unknown, authors: [] };
  const { weave } = applyWrite(committed, fileLines(earlier), { stamp: later, language: languageOf(path) });
  const [untouched, present] = [new Set(committed), weave.filter(({ removed }) => !removed)];
  const isRelaid = (line: Line | undefined): boolean => !!line?.added && line.added !== later && !untouched.has(line);
  const relaid = new Set(earlier.filter(({ removed }) => !removed).filter((_, index) => isRelaid(present[index])));
  return {
    rest: relaid.size > 0 ? earlier.filter((line) => !relaid.has(line) && !hasLeftHead(line)) : earlier,
    returned: weave.filter((line) => ![undefined, later, unknown].includes(markOf(line))),
  };
}
