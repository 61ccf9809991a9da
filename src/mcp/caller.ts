import type { RunningAgent } from "../agents/identity.js";
import { isAgentName, nameOf, nameUnder } from "../agents/names.js";
import type { Client } from "../client/client.js";
import { actorName, type Caller } from "../core/actors.js";
import type { Status } from "../work/api.js";

/** What the tools need from a transport: who is connected, and a way to act for them. */
export interface Connection {
  /** `KIWI_ACTOR`, or the name that an HTTP request came with. */
  name?: string;
  /** The coding agent that started this process. */
  agent?: RunningAgent;
  /** Ends a wait, where the SDK cannot learn by itself that the call was cancelled. */
  signal?: AbortSignal;
  clientFor(caller: Caller | undefined): Client;
  /** As much as this transport may tell. */
  status(): Status | Promise<Status>;
}

/**
 * Who makes a call: `actor`, in which a hook puts its agent's exact name. Where the call shows that a model wrote it
 * instead, the agent keeps its own name, or its claims would lock it out of its own edits. The environment shows no
 * such thing, since any client that is started from an agent's shell inherits it.
 */
export function identifyCall(
  connection: Connection,
  given: string | undefined,
  meta: Record<string, unknown> = {},
): Caller | undefined {
  const name = given?.trim() ? actorName(given) : undefined;
  if (name && !isWrittenByModel(name, meta)) return { actor: name };
  const agent = codexIn(meta) ?? connection.agent;
  if (agent && agent.ids.length > 0) {
    return {
      actor: actorName(nameUnder(connection.name, nameOf(agent))),
      asFamily: !agent.showsSubAgents || undefined,
    };
  }
  const actor = name ?? connection.name;
  return actor ? { actor: actorName(actor) } : undefined;
}

/** Codex names its session and thread in every call. */
function codexIn({ sessionId, threadId }: Record<string, unknown>): RunningAgent | undefined {
  if (typeof sessionId !== "string" || typeof threadId !== "string") return undefined;
  return { agent: "codex", ids: [...new Set([sessionId, threadId])], showsSubAgents: true };
}

/** No hook fills in the name for Codex. In Claude Code one does, unless hooks are switched off. */
function isWrittenByModel(name: string, meta: Record<string, unknown>): boolean {
  return "x-codex-turn-metadata" in meta || ("claudecode/toolUseId" in meta && !isAgentName(name));
}
