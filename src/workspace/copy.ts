/**
 * Names a working copy: the id of its clone, and for a linked worktree `/` and the worktree's name.
 *
 * The id is worked out from the machine and the folder, so a process that may not write arrives at the same one. It is then
 * noted in the git folder, to outlast a move, a new host name or a mount in a container. Where in doubt the noted id stays:
 * two copies with one name only get in each other's way, while one copy with two names could have two holders of a file.
 */
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { Owner } from "../owner.js";
import { checkoutAt, gitFolderOf } from "./checkout.js";
import { readJson, statOf } from "./stat.js";

interface Note {
  id: string;
  /** Where the clone was when this was written. */
  folder: string;
}

/** The copy whose top is this folder. */
export function copyAt(top: string): string {
  const checkout = checkoutAt(top);
  const id = checkout
    ? cloneId(gitFolderOf(checkout.main) ?? checkout.main, join("kiwi", "copy"), { makesFolder: true })
    : cloneId(top, join(".kiwi", "state", "copy"), { makesFolder: false });
  return checkout?.worktree ? `${id}/${checkout.worktree}` : id;
}

function cloneId(folder: string, noteName: string, { makesFolder }: { makesFolder: boolean }): string {
  const file = join(folder, noteName);
  const noted = readIdNote(file);
  if (noted?.folder === folder) return noted.id;
  const wasCopied =
    noted &&
    readIdNote(join(noted.folder, noteName))?.id === noted.id &&
    statOf(noted.folder)?.ino !== statOf(folder)?.ino;
  const id = noted && !wasCopied ? noted.id : idFromFolder(folder);
  try {
    const owner = new Owner(folder);
    if (makesFolder) owner.makeFolders(dirname(file));
    owner.writeFile(file, JSON.stringify({ id, folder } satisfies Note));
  } catch {
    // The next process works out the same id.
  }
  return id;
}

function idFromFolder(folder: string): string {
  const stats = statOf(folder);
  const facts = [hostname(), stats?.ino, stats?.birthtimeMs];
  return process.getBuiltinModule("node:crypto").hash("sha256", facts.join("\n")).slice(0, 12);
}

function readIdNote(file: string): Note | undefined {
  const note = readJson<Note>(file);
  return note && /^[0-9a-f]{12}$/.test(note.id) && typeof note.folder === "string" ? note : undefined;
}
