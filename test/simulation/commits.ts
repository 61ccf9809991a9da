/** Holds each `kiwi commit` and `kiwi undo` to the rules of what a commit holds. The texts come from git. */
import { among, type Checker, PERSON } from "./checker.js";
import { isBalanced, linesOf, wordsIn } from "./code.js";
import { type Copy, FILES, MOVABLE, type Tree } from "./project.js";
import { isSelection, type Texts } from "./selection.js";

export interface Outcome {
  verb: "commit" | "undo";
  copy: Copy;
  /** Whose changes were asked for, and in which files. */
  authors: string[];
  paths: string[];
  /** From just before the command. */
  head: Tree;
  working: Tree;
  /** The new commit, or the files after an undo. */
  result: Tree;
}

/** The checker must not yet have seen the command. `isReworded`: it holds a line's earlier form, as it may. */
export function judgeOutcome(checker: Checker, outcome: Outcome) {
  const { verb, copy, authors, paths, head, working, result } = outcome;
  const isOwn = among(authors);
  const faults: string[] = [];
  let isReworded = false;
  for (const path of FILES) {
    const texts = { head: head[path], working: working[path], result: result[path] };
    const fault = (what: string) => faults.push(`kiwi ${verb} ${what}: ${path} ${JSON.stringify(texts)}`);
    const readings = readingsOf(checker, outcome, path);
    if (!readings.some((each) => isSelection(each))) {
      if (readings.some((each) => isSelectionWithEarlierForms(checker, outcome, each))) isReworded = true;
      else fault("wrote what is not in the files");
    }
    const { writers, wasBroken } = checker.file(copy, path);
    if (!wasBroken && isBalanced(head[path]) && !isBalanced(result[path])) fault("split a block");
    const isSoleAuthor = writers.size > 0 && [...writers].every(isOwn);
    const whole = verb === "commit" ? working[path] : head[path];
    if (paths.includes(path) && isSoleAuthor && result[path] !== whole) fault("took part of a one-author file");
  }
  const after = new Set(FILES.flatMap((path) => wordsIn(result[path])));
  const isTaken = (word: string) => after.has(word) === (verb === "commit");
  const missed = checker.certainWords(copy, paths, isOwn).filter((word) => !isTaken(word));
  const taken = checker.certainWords(copy, FILES, (agent) => !isOwn(agent)).filter(isTaken);
  if (missed.length > 0) faults.push(`kiwi ${verb} left its author's lines: ${missed}`);
  if (taken.length > 0) faults.push(`kiwi ${verb} took another's lines: ${taken}`);
  return { faults, isReworded };
}

/** After a rename, a file's two sides may be at different paths. */
function readingsOf(checker: Checker, { copy, head, working, result }: Outcome, path: string): Texts[] {
  const sides = MOVABLE.includes(path) && checker.hasRenamed(copy) ? MOVABLE : [path];
  return sides.flatMap((from) => sides.map((to) => ({ head: head[from], working: working[to], result: result[path] })));
}

/** An author keeps its own form of what another agent has reworded, with the braces and blank lines that go with it. */
function isSelectionWithEarlierForms(checker: Checker, { verb, copy, authors }: Outcome, texts: Texts) {
  // A person's rewording is never passed over in a commit, but the person can undo it.
  const isOtherAgent = (actor: string) =>
    verb === "undo" ? among(authors)(actor) : !among([...authors, PERSON])(actor);
  const isEarlierForm = (line: string) => wordsIn(line).some((word) => checker.isReworded(copy, word, isOtherAgent));
  const isExempt = (line: string) => isEarlierForm(line) || wordsIn(line).length === 0;
  return linesOf(texts.result).some(isEarlierForm) && isSelection(texts, isExempt);
}
