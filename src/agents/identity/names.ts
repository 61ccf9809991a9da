import type { Agent } from "../wiring.js";

/** A coding agent as it knows itself. */
export interface AgentSession {
  agent: Agent;
  /** The session's id, then those of the sub-agents that lead down to the caller. Empty if it cannot be told. */
  ids: string[];
}

const NAME_LENGTH = 6;

/** Such as `claude:k3x9qa`, or `claude:k3x9qa/7fq2ma` for a sub-agent. */
export function nameOf({ agent, ids }: AgentSession): string {
  return `${agent}:${ids.map(digest).join("/") || "unnamed"}`;
}

/** The name as a sub-agent of `KIWI_ACTOR`, which under `kiwi run` already holds some or all of it. */
export function nameUnder(parent: string | undefined, name: string): string {
  if (!parent) return name;
  const known = parent.split("/");
  return [parent, ...name.split("/").filter((part) => !known.includes(part))].join("/");
}

/** Whether `nameOf` could have made this name, or one that it is a sub-agent of. */
export function isAgentName(name: string): boolean {
  return /(?:^|\/)(?:claude|codex|gemini|opencode|cursor):[0-9a-z]{6}(?:\/|$)/.test(name);
}

/**
 * Six letters and digits that depend on the whole id, since ids that start with a time share their first characters.
 * It is 64-bit FNV-1a: `node:crypto` takes longer to load than a hook has to spare.
 */
export function digest(id: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(id)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(NAME_LENGTH, "0").slice(-NAME_LENGTH);
}
