/**
 * Which losses are accidents, and who hears of the others. Every loss stays restorable, whatever is decided here.
 *
 *     lines went                                                               report
 *     by an agent's tool that did not quote them, or with their worktree       listed
 *     outside any hook: a working agent's, or several agents' at once          listed
 *     outside any hook: one agent's, between its turns                         mentioned
 *     for a person's new text, by their undo or restore, or in a merge         mentioned
 *     by another agent's quoting edit, undo, restore or commit                 told
 *     by their own author, or a program replaced its own output                kept
 */
import { isAtOrBelow, OUTSIDE } from "../core/actors.js";
import type { Loss, Report } from "./losses.js";

export interface Circumstances {
  isAuthorWorking: boolean;
  /** The same scan found that no hook saw another agent's lines go either. */
  hitSeveralAgents: boolean;
}

export function reportOf(loss: Loss, { isAuthorWorking, hitSeveralAgents }: Circumstances): Report {
  const { authors, by, how, cause, own } = loss;
  const isByAgent = agentsAmong(by).length > 0;
  if (cause === "removed worktree") return "listed";
  if (own || cause === "own output" || cause === "no content" || isByParent(loss)) return "kept";
  if (how === "committed") return isByAgent ? "told" : "kept";
  if (cause === "merge") return "mentioned";
  if (how === "edited" || how === "replaced" || cause === "undo") return isByAgent ? "told" : "mentioned";
  // A dev server's output is `outside`'s, or uncertain if a command ran meanwhile. So is the write that replaces it.
  const mayBeOneProgram = authors.includes(OUTSIDE) && by.includes(OUTSIDE);
  if (mayBeOneProgram && (cause === "rewording" || (cause === "new text" && !isByAgent))) return "kept";
  if (isByAgent) return "listed";
  return isUnseenRemoval(loss) && (isAuthorWorking || hitSeveralAgents) ? "listed" : "mentioned";
}

/** The lines were removed or put back outside any hook, and nothing shows that this was meant. */
export function isUnseenRemoval({ by, how, cause, own }: Loss): boolean {
  return agentsAmong(by).length === 0 && !own && !cause && ACCIDENTAL.includes(how);
}

/** The ways in which lines can go without anyone meaning them to. */
const ACCIDENTAL: Loss["how"][] = ["overwritten", "discarded", "stashed"];

/** Whether no other agent is involved, on either side. Anyone may commit a person's lines. */
export function isOwnDoing({ authors, by, how, cause }: Loss): boolean {
  const [writers, removers] = [agentsAmong(authors), agentsAmong(by)];
  if (how === "committed") return writers.length === 0 || writers.some((author) => by.includes(author));
  return cause !== "removed worktree" && removers.length <= 1 && writers.join() === removers.join();
}

/** An agent may do as it likes with its sub-agents' lines. */
function isByParent({ authors, by }: Loss): boolean {
  const [writers, removers] = [agentsAmong(authors), agentsAmong(by)];
  const isAbove = (remover: string): boolean => writers.every((writer) => isAtOrBelow(writer, remover));
  return writers.length > 0 && removers.length > 0 && removers.every(isAbove);
}

export function agentsAmong(actors: string[]): string[] {
  return actors.filter((actor) => actor !== OUTSIDE);
}
