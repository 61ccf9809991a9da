/**
 * The table of open tool calls, and the rule that says when one is over.
 *
 * Each copy's table is the file `calls` in its record. It is changed only under the record's lock, so a call opens and
 * ends together with the scan that judges it. Reading it takes no lock and does not load the record.
 */
import { join } from "node:path";
import { parseJson } from "../attempt.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import type { Repository } from "../git/repository.js";
import type { Action } from "../hooks/events.js";
import { isAtWork, type OpenCall } from "../record/model.js";
import { readSmall } from "../record/small-files.js";
import { linkedWithRecord, recordPath } from "../record/storage/location.js";
import type { ProcessId } from "../workspace/processes.js";
import type { Agent } from "./agents.js";

export const CALLS_FILE = "calls";
/** No call is taken to run longer than this, unless it is tied to a process. */
const LONGEST_CALL_MS = 24 * 3_600_000;
/** Where calls may overlap, an edit that reports no end has failed by the time that a hook comes this much later. */
const EDIT_OVER_MS = 10_000;

/**
 * - `running`: others' writes to its files wait.
 * - `stalled`: it keeps nobody waiting, but may yet write. So it is with an edit that the person has left unanswered.
 * - `over`: it will write no more, though no hook has reported its end.
 */
export type CallState = "running" | "stalled" | "over";

export interface CallFacts {
  now: number;
  isGone(process: ProcessId): boolean;
  /** The agent that made the call. */
  agent?: Pick<Agent, "state" | "lastSeen">;
  /** A later hook of that same agent, if that is who asks. */
  hook?: { action: Action; callsInTurn: boolean };
}

export function callState(call: OpenCall, { now, isGone, agent, hook }: CallFacts): CallState {
  const { background, process, since } = call;
  if (call.byHook && hook && showsEnd(hook, call, now)) return "over";
  if (background?.process) return isGone(background.process) ? "over" : "running";
  if (process ? isGone(process) : now - since > LONGEST_CALL_MS) return "over";
  if (!call.byHook || !agent) return "running";
  if (agent.state === "ended") return "over";
  if (background) return now - agent.lastSeen < AUTO_LEASE_MS ? "running" : "stalled";
  return isAtWork(agent.state) && (call.isCommand || now - since < AUTO_LEASE_MS) ? "running" : "stalled";
}

function showsEnd({ action, callsInTurn }: NonNullable<CallFacts["hook"]>, call: OpenCall, now: number): boolean {
  const { id, background, command, since } = call;
  if (action.kind === "calls-ended") return action.callIds.includes(id);
  if (!background) return action.kind === "end" || callsInTurn || (!command && now - since > EDIT_OVER_MS);
  if (background.process || action.kind !== "end") return false;
  return action.of === "session" || action.running?.some((text) => text.startsWith(command ?? "")) === false;
}

/** The files and folders that a call is foreseen to write. */
export function pathsOf({ foreseen }: OpenCall): string[] {
  return [...new Set(foreseen.map(({ path }) => path))];
}

/** The calls that hooks have opened in any copy of a repository, each with that copy's git folder. */
export function agentCalls({ commonFolder }: Repository, actor?: string): (OpenCall & { gitFolder: string })[] {
  return [commonFolder, ...linkedWithRecord(commonFolder)].flatMap((gitFolder) =>
    (readCalls(recordPath({ gitFolder, commonFolder })) ?? [])
      .filter((call) => call.byHook && (actor === undefined || call.actor === actor))
      .map((call) => ({ ...call, gitFolder })),
  );
}

/** The table in a record's folder, oldest first. `undefined` if it is damaged. */
export function readCalls(folder: string): OpenCall[] | undefined {
  const calls = parseJson<OpenCall[]>(readSmall(join(folder, CALLS_FILE)) ?? "[]");
  return Array.isArray(calls) && calls.every(isSoundCall) ? calls : undefined;
}

export function isSoundCall(call: Pick<OpenCall, "actor" | "changed" | "foreseen"> | null): boolean {
  return typeof call?.actor === "string" && Array.isArray(call.changed) && Array.isArray(call.foreseen);
}
