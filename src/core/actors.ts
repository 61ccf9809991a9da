import { badInput } from "./errors.js";
import { LIMITS } from "./limits.js";

/** The author of whatever no hook saw: a person's editor, or any program without hooks. */
export const OUTSIDE = "outside";

/** Who gives a command. `parent/name` is a sub-agent of `parent`. */
export interface Caller {
  actor: string;
  /** The caller may really be one of the actor's sub-agents, as in a shell that cannot tell them apart. */
  asFamily?: boolean;
  /** The working copy that the caller is in. One that names none is in the way of, and sees, every copy. */
  copy?: string;
}

export function isSubAgentOf(actor: string, parent: string): boolean {
  return actor.startsWith(`${parent}/`);
}

export function isAtOrBelow(actor: string, name: string): boolean {
  return actor === name || isSubAgentOf(actor, name);
}

/** The actor, then its parent, and so on up. */
export function withParents(actor: string): string[] {
  const slash = actor.lastIndexOf("/");
  return slash === -1 ? [actor] : [actor, ...withParents(actor.slice(0, slash))];
}

export function areRelated(a: string, b: string): boolean {
  return a === b || isSubAgentOf(a, b) || isSubAgentOf(b, a);
}

/** Whether a claim by `holder` keeps the caller out. Its own does not, and neither does its parent's. */
export function excludes(holder: string, { actor, asFamily }: Caller): boolean {
  return asFamily ? !areRelated(holder, actor) : holder !== actor && !isSubAgentOf(actor, holder);
}

/** The name without space around it, or an error that says what is wrong with it. */
export function actorName(text: string): string {
  const name = text.trim();
  if (name === "") throw badInput("actor is required");
  if (name.length > LIMITS.actorLength && [...name].length > LIMITS.actorLength) {
    throw badInput("actor is too long", `the limit is ${LIMITS.actorLength} characters`);
  }
  if (/[\p{Cc}\p{Cs}]/u.test(name)) throw badInput("invalid actor", "a name cannot hold control characters");
  return name;
}
