/**
 * Gemini CLI tells its hooks the session's id, but not its shell commands or MCP servers. All of them descend from one
 * process, so a hook notes the id under that process, and the others look for a note among their ancestors.
 */

import { type Ancestor, ancestors } from "../identity/ancestors.js";
import { digest } from "../identity/names.js";
import { readNote, writeNote } from "../notes.js";

/** What stands between Gemini CLI and a hook. */
const LAUNCHER = /^-?(?:(?:ba|da|z|k|fi|a)?sh|npm exec.*|npx)$/;

/** From a hook. */
export function noteGeminiSession(id: string, { hasEnded }: { hasEnded: boolean }): void {
  for (const ancestor of ancestors()) {
    if (LAUNCHER.test(ancestor.name)) continue;
    // After `/clear`, the end of the old session can arrive later than the start of the new.
    if (!hasEnded || geminiSessionOf(ancestor) === id) writeNote(noteOn(ancestor), hasEnded ? undefined : id);
    return;
  }
}

export function geminiSessionOf(ancestor: Ancestor): string | undefined {
  return readNote(noteOn(ancestor));
}

function noteOn({ pid, started }: Ancestor): string {
  return `gemini-${pid}-${digest(started)}`;
}
