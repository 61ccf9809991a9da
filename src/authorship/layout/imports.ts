/** Formatters sort imports. An uncommitted import that has only moved among its neighbours keeps its author. */
import { isText } from "../lines.js";
import type { Line, Weave } from "../weave.js";

/** A whole import on one line, or a package's name within Go's `import (…)`. */
const IMPORT = /^\s*(?:(?:import|from|use|using|#include)\b.*[^\s({,]|(?:[\w.]+ +)?"[\w./-]+")\s*$/;

/** The weave with its added imports in the order that they have in `after`. */
export function withImportsSorted(weave: Weave, after: string[]): Weave {
  if (!weave.some(isAddedImport)) return weave;
  const ranks = new Map(after.flatMap((text, rank) => (IMPORT.test(text) ? [[keyOf(text), rank] as const] : [])));
  const rankOf = (line: Line): number | undefined => (line.removed ? undefined : ranks.get(keyOf(line.text)));
  const runs: Line[][] = [];
  let isInRun = false;
  for (const line of weave) {
    const belongs: boolean = IMPORT.test(line.text) || (isInRun && isText(line.text) && line.removed !== undefined);
    if (belongs && isInRun) runs.at(-1)?.push(line);
    else runs.push([line]);
    isInRun = belongs;
  }
  return runs.flatMap((run) => (run.some(isAddedImport) ? sorted(run, rankOf) : run));
}

function sorted(run: Line[], rankOf: (line: Line) => number | undefined): Line[] {
  const ranks = run.flatMap((line) => rankOf(line) ?? []);
  if (ranks.every((rank, index) => rank >= (ranks[index - 1] ?? 0))) return run;
  const moves = (line: Line): boolean => isAddedImport(line) && rankOf(line) !== undefined;
  const moving = run.filter(moves).sort((a, b) => (rankOf(b) ?? 0) - (rankOf(a) ?? 0));
  const result: Line[] = [];
  for (const line of run.filter((each) => !moves(each))) {
    const rank = rankOf(line) ?? -1;
    for (let next = moving.at(-1); next && (rankOf(next) ?? 0) < rank; next = moving.at(-1)) {
      result.push(next);
      moving.pop();
    }
    result.push(line);
  }
  return [...result, ...moving.reverse()];
}

function isAddedImport({ text, added, removed }: Line): boolean {
  return added !== undefined && !removed && IMPORT.test(text);
}

function keyOf(text: string): string {
  return text.replace(/[\s;'"]/g, "");
}
