/**
 * Some agents tell their hooks the session's id, but not their shell commands or MCP servers. All of those descend from
 * one process, so a hook notes the id under that process, and the others look for a note among their ancestors.
 */
import { digest } from "../digest.js";
import { readNote, writeNote } from "../workspace/notes.js";
import { ancestors, type Process } from "../workspace/processes.js";
import type { HookEvent } from "./adapter.js";

/** The programs through which an agent may start its hook. */
const LAUNCHER = /^-?(?:(?:ba|da|z|k|fi|a)?sh|git|kiwi-hook|npm exec.*|npx)$/;
const MOST_SESSIONS = 50;

/** From a hook: the agent's process. */
export function runnerOfHook(): Process | undefined {
  for (const ancestor of ancestors()) if (!LAUNCHER.test(ancestor.name)) return ancestor;
  return undefined;
}

/** From a hook. The start can be missed, so the note is also made before any command that plainly needs it. */
export function noteSession(agent: string, { ids, action }: HookEvent): void {
  const hasEnded = action.kind === "end" && action.of === "session";
  const isNeeded = action.kind === "before" && action.tool.kind === "shell" && /kiwi|commit/.test(action.tool.command);
  if (ids.length > 1 || !(action.kind === "start" || hasEnded || isNeeded)) return;
  const runner = runnerOfHook();
  if (!runner) return;
  // After `/clear`, the end of the old session can arrive later than the start of the new.
  const others = sessionsOf(agent, runner).filter((id) => id !== ids[0]);
  const sessions = hasEnded ? others : [...ids, ...others].slice(0, MOST_SESSIONS);
  writeNote(noteOn(agent, runner), sessions.join("\n") || undefined);
}

/** The sessions in the nearest process of this agent above the caller, latest first. */
export function sessionsAbove(agent: string): string[] {
  for (const ancestor of ancestors()) {
    const sessions = sessionsOf(agent, ancestor);
    if (sessions.length > 0) return sessions;
  }
  return [];
}

export function sessionsOf(agent: string, runner: Process): string[] {
  return readNote(noteOn(agent, runner))?.split("\n") ?? [];
}

function noteOn(agent: string, { pid, started }: Process): string {
  return `${agent}-${pid}-${digest(started)}`;
}
