/**
 * Whose changes a caller may commit or undo. A person may take anyone's. An agent may take its own, its sub-agents' and
 * an ended agent's, and commit what may be its own from before a restart. It may also add `outside` to its own commit, for files that it names.
 */
import { isAgentName } from "../agents/names.js";
import { isAtOrBelow, OUTSIDE } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { Repository } from "../git/repository.js";
import { readAgent, stateOf } from "../sessions/agents.js";
import { mayHaveBeen } from "../sessions/succession.js";
import type { SelectOptions } from "./api.js";
import type { Scope } from "./scope.js";
import { Selection } from "./selection.js";

export type Verb = "commit" | "undo";

export interface Asker {
  actor: string;
  isAgent: boolean;
}

/** The selection that these options make, or the error that forbids it. */
export function permittedSelection(
  caller: Asker,
  verb: Verb,
  scope: Scope,
  options: SelectOptions,
): Selection | KiwiError {
  const { repository, paths, hasFolder } = scope;
  // An undo with no arguments is meant for the work at hand, and not for all since the terminal was opened.
  const leavesEarlier = verb === "undo" && !paths && options.by === undefined;
  const selection = new Selection(caller.actor, { ...scope, leavesEarlier }, options);
  if (!caller.isAgent && !isKnownAgent(repository, caller.actor)) return selection;
  const isOwn = (author: string): boolean => isAtOrBelow(author, caller.actor);
  const forbidden = (author: string, reason: string): KiwiError =>
    new KiwiError("forbidden", `a coding agent cannot ${verb} changes by ${author}`, {
      detail: `${reason}. Leave them, or ask the user`,
    });
  for (const author of selection.authors) {
    if (isOwn(author) || (author === OUTSIDE && verb === "commit")) continue;
    if (verb === "commit" && mayHaveBeen(repository, caller.actor, author)) continue;
    const state = isKnownAgent(repository, author) ? stateOf(repository, author, Date.now()) : "not an agent";
    if (state !== "ended")
      return forbidden(author, `it may name only an agent that has ended, and ${author} is ${state}`);
  }
  if (!selection.isForPerson) return selection;
  if (!paths || hasFolder || !selection.authors.some(isOwn)) {
    return forbidden(OUTSIDE, "it may only add them to its own commit, for files that it names one by one");
  }
  const files = paths.filter((path) => !path.endsWith("/"));
  return new Selection(caller.actor, { ...scope, paths: files, addsPerson: true }, options);
}

function isKnownAgent(repository: Repository, name: string): boolean {
  return isAgentName(name) || readAgent(repository, name) !== undefined;
}
