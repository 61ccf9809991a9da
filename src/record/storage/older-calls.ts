/** Version 0.2 kept one part of each open call in the record's `state`, and the rest in its agent's `agent.json`. */
import type { Repository } from "../../git/repository.js";
import { readAgent } from "../../sessions/agents.js";
import type { OpenCall } from "../../sessions/calls.js";

export type OlderCall = Omit<OpenCall, "top" | "background"> & { background?: true };

export function joinOlderCall(repository: Repository, call: OlderCall): OpenCall {
  const { top } = repository;
  const rest = readAgent(repository, call.actor)?.calls?.[call.id];
  const background = rest?.background ?? (call.background && {});
  if (!rest) return { ...call, top, background };
  const { command, detaches, maySwitch, reflogs, stashes } = rest;
  // With an empty mark, HEAD's moves are found by their time.
  const marks = reflogs ? { head: {}, stash: { ids: stashes } } : undefined;
  return { ...call, top, background, byHook: true, command, detaches, maySwitch, marks };
}
