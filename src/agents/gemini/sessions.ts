/**
 * Gemini CLI tells its hooks the session's id, but not its shell commands or MCP servers. All of them descend from one
 * process, so a hook notes the id under that process, and the others look for a note among their ancestors.
 */
import { digest } from "../../digest.js";
import { readNote, writeNote } from "../../workspace/notes.js";
import { ancestors, type Process } from "../../workspace/processes.js";

/** What stands between an agent and its hook. */
const LAUNCHER = /^-?(?:(?:ba|da|z|k|fi|a)?sh|npm exec.*|npx)$/;

export function runnerOfHook(): Process | undefined {
  for (const ancestor of ancestors()) if (!LAUNCHER.test(ancestor.name)) return ancestor;
  return undefined;
}

/** From a hook. */
export function noteSession(id: string, { hasEnded }: { hasEnded: boolean }): void {
  const gemini = runnerOfHook();
  // After `/clear`, the end of the old session can arrive later than the start of the new.
  if (gemini && (!hasEnded || sessionOf(gemini) === id)) writeNote(noteOn(gemini), hasEnded ? undefined : id);
}

export function sessionOf(ancestor: Process): string | undefined {
  return readNote(noteOn(ancestor));
}

function noteOn({ pid, started }: Process): string {
  return `gemini-${pid}-${digest(started)}`;
}
