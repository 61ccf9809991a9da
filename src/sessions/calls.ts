/**
 * The table of open tool calls, and the rule that says when one is over.
 *
 * Each copy's table is the file `calls` in its record. It is changed only under the record's lock, so a call opens and
 * ends together with the scan that judges it. Reading it takes no lock and does not load the record.
 */

import { join } from "node:path";
import { parseJson } from "../attempt.js";
import type { Edit } from "../authorship/edit.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import type { ReflogMarks } from "../git/reflog.js";
import type { Repository } from "../git/repository.js";
import type { Action } from "../hooks/events.js";
import { readSmall } from "../record/small-files.js";
import { linkedWithRecord, recordPath } from "../record/storage/location.js";
import type { ProcessId } from "../workspace/processes.js";
import type { Agent } from "./agents.js";
import { isAtWork } from "./at-work.js";

export const CALLS_FILE = "calls";
/** No call is taken to run longer than this, unless it is tied to a process. */
const LONGEST_CALL_MS = 24 * 3_600_000;
/** An edit, or an overtaken command, that reports no end has failed by the time that a hook comes this much later. */
const FAILED_AFTER_MS = 10_000;

/** A file, or every file in a folder, that a tool call is expected to write. */
export interface ForeseenWrite {
  path: string;
  /** `git`: git brings in lines that are not the caller's, as in a switch, a merge or a stash pop. */
  how: "edit" | "write" | "remove" | "discard" | "stash" | "git";
  edit?: Edit;
  /** It arrives here by a move. */
  from?: string;
  /** It gets text from another file. */
  copies?: true;
}

/** An ignored file, such as `.env`, that a call may write: its `ctimeMs` before, and whether the agent made it. */
export interface LocalFile {
  file: string;
  ctime?: number;
  isOwn: boolean;
}

export interface CallId {
  actor: string;
  id: string;
}

export interface ToolCall extends CallId {
  /** It may write anything, and not only what is foreseen. */
  isCommand: boolean;
  /** The call ends with this process. */
  process?: ProcessId;
  foreseen: ForeseenWrite[];
  commits?: boolean;
  /** An agent's hook opened it, and not a command of kiwi's own such as `kiwi mv`. */
  byHook?: true;
  /** The start of a shell command's text, by which its process is found. */
  command?: string;
  /** It may leave something running. */
  detaches?: boolean;
  /** It may change the branch, of which its own agent then need not be told. */
  maySwitch?: boolean;
  /** The entries that it is foreseen to take out of the stash. */
  takes?: string[];
  localFiles?: LocalFile[];
  /** For a shell command: HEAD, and how far the reflogs reached, before it. */
  marks?: ReflogMarks & { commit?: string };
}

/** A row of a copy's table of open calls. A tool that reaches several copies has a row in each. */
export interface OpenCall extends Omit<ToolCall, "foreseen"> {
  /** Tells it from the table's other rows. */
  serial: number;
  top: string;
  since: number;
  /** The tool has returned, and its command goes on: in `process`, if that was found. */
  background?: { process?: ProcessId };
  /** `done`: the edit has been seen, so a later change is not this call's. */
  foreseen: (Omit<ForeseenWrite, "edit"> & { hasEdit?: true; done?: true })[];
  hasInput?: true;
  /** When its agent went on to another call. It was probably denied, but the two may also run side by side. */
  overtaken?: number;
  /** The paths that it may have changed so far. */
  changed: string[];
}

/**
 * - `running`: others' writes to its files wait.
 * - `stalled`: it keeps nobody waiting, but may yet write. Examples: an unanswered prompt, an overtaken call.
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
  if (call.byHook && agent?.state === "ended") return "over";
  if (call.overtaken) return "stalled";
  if (!call.byHook || !agent) return "running";
  if (background) return now - agent.lastSeen < AUTO_LEASE_MS ? "running" : "stalled";
  return isAtWork(agent.state) && (call.isCommand || now - since < AUTO_LEASE_MS) ? "running" : "stalled";
}

function showsEnd({ action, callsInTurn }: NonNullable<CallFacts["hook"]>, call: OpenCall, now: number): boolean {
  const { id, background, command, since } = call;
  if (action.kind === "calls-ended") return action.callIds.includes(id);
  if (!background) {
    // Without an id of its own, an overtaken call could not be told from the next one like it.
    if (action.kind === "end" || (callsInTurn && !("callId" in action && action.callId))) return true;
    return (callsInTurn || !command) && now - since > FAILED_AFTER_MS;
  }
  if (background.process || action.kind !== "end") return false;
  return action.of === "session" || action.running?.some((text) => text.startsWith(command ?? "")) === false;
}

/** Whether this hook is the first to overtake a call of its agent, which then has to be noted. */
export function overtakes({ callsInTurn }: NonNullable<CallFacts["hook"]>, call: OpenCall): boolean {
  return callsInTurn && !call.background && !call.overtaken;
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
