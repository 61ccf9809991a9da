/**
 * Whether a text is a selection of the differences between HEAD's file and the working file, in their order. It shares
 * no code with kiwi.
 *
 * Where lines repeat there are many ways to line two files up, and any will do: if one author removed a block and
 * another added one, the `}` that both have is two lines. But a line with a word that both files have is one line, and
 * so is each line of a stretch that is the same in both. Those must be kept, and kept once.
 */
import { linesOf, wordsIn } from "./code.js";

export interface Texts {
  head?: string;
  working?: string;
  result?: string;
}

/** `isExempt` accepts lines of the result that neither file has at that place. */
export function isSelection({ head, working, result }: Texts, isExempt = (_line: string) => false) {
  if (result === undefined) return head === undefined || working === undefined;
  const [old, now, chosen] = [linesOf(head), linesOf(working), linesOf(result)];
  const [fixedOld, fixedNow] = unchangedLines(old, now);
  const failed = new Set<string>();
  const fits = (o: number, n: number, c: number): boolean => {
    if (o === old.length && n === now.length && c === chosen.length) return true;
    if (failed.has(`${o} ${n} ${c}`)) return false;
    failed.add(`${o} ${n} ${c}`);
    const [isRemoved, isAdded] = [o < old.length && !fixedOld.has(o), n < now.length && !fixedNow.has(n)];
    const line = chosen[c];
    return (
      (line !== undefined && old[o] === line && now[n] === line && fits(o + 1, n + 1, c + 1)) ||
      (isRemoved && ((old[o] === line && fits(o + 1, n, c + 1)) || fits(o + 1, n, c))) ||
      (isAdded && ((now[n] === line && fits(o, n + 1, c + 1)) || fits(o, n + 1, c))) ||
      (line !== undefined && isExempt(line) && fits(o, n, c + 1))
    );
  };
  return fits(0, 0, 0) && keepsEachWordOnce(wordsIn(head), wordsIn(working), wordsIn(result));
}

/** A line whose layout has changed must be there in one form, and not in both or neither. */
function keepsEachWordOnce(old: string[], now: string[], chosen: string[]) {
  return anchorsOf(old, now).every(([at]) => chosen.filter((word) => word === old[at]).length === 1);
}

/** The places, in each file, of the lines that are no difference. */
function unchangedLines(old: string[], now: string[]) {
  const [fixedOld, fixedNow] = [new Set<number>(), new Set<number>()];
  const anchors = anchorsOf(old, now);
  let [o, n] = [0, 0];
  for (const [nextOld, nextNow] of [...anchors, [old.length, now.length]]) {
    const same = old.slice(o, nextOld).join("") === now.slice(n, nextNow).join("") ? nextOld - o : 0;
    for (let back = 0; back <= same; back++) {
      fixedOld.add(nextOld - back);
      fixedNow.add(nextNow - back);
    }
    [o, n] = [nextOld + 1, nextNow + 1];
  }
  return [fixedOld, fixedNow];
}

/** The places of the items with a word that each list has once, apart from those that have moved past one another. */
function anchorsOf(old: string[], now: string[]) {
  const isSingle = (list: string[], item: string) => list.filter((each) => each === item).length === 1;
  const pairs = old.flatMap((item, at) =>
    wordsIn(item).length > 0 && isSingle(old, item) && isSingle(now, item) ? [[at, now.indexOf(item)]] : [],
  );
  return pairs.filter(([o, n]) => pairs.every(([otherOld, otherNow]) => o < otherOld === n < otherNow));
}
