/** Small facts about running agents that belong to no workspace, in a folder of the user's own under the temporary one. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readText, statOf } from "./stat.js";

/** Longer than any claim lasts. An agent that is still running writes its note again when it needs it. */
const KEPT_MS = 7 * 24 * 3_600_000;

export function readNote(name: string): string | undefined {
  const folder = notesFolder();
  return isOurs(folder) ? readText(join(folder, name)) : undefined;
}

/** `undefined` deletes. Notes only refine what kiwi knows, so one that cannot be written is no error. */
export function writeNote(name: string, text: string | undefined): void {
  if (readNote(name) === text) return;
  const folder = notesFolder();
  const file = join(folder, name);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!isOurs(folder)) return;
    if (text === undefined) {
      fs.unlinkSync(file);
    } else {
      deleteOldNotes(folder);
      fs.writeFileSync(`${file}.${process.pid}`, text);
      fs.renameSync(`${file}.${process.pid}`, file);
    }
  } catch {}
}

/** An agent that is killed leaves its notes behind. */
function deleteOldNotes(folder: string): void {
  for (const name of fs.readdirSync(folder)) {
    const file = join(folder, name);
    const stats = statOf(file, { follow: false });
    if (stats?.isFile() && stats.mtimeMs < Date.now() - KEPT_MS) fs.rmSync(file, { force: true });
  }
}

function notesFolder(): string {
  return join(tmpdir(), `kiwi-agents-${process.getuid?.() ?? "user"}`);
}

/** Anyone can make a folder of this name first. */
function isOurs(folder: string): boolean {
  const stats = statOf(folder, { follow: false });
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}
