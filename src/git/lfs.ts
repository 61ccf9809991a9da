/** Git LFS stores a copy of every file that git hashes, even for `git status`. When kiwi only reads, LFS gets a temporary folder for those copies. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../attempt.js";

/** Whether git may hash working files for this command, and keeps no blob of them in the repository. */
export function onlyHashes(command: string | undefined, args: string[], hasOwnObjects: boolean): boolean {
  if (command === "hash-object") return hasOwnObjects || !args.includes("-w");
  if (command === "update-index") return hasOwnObjects || args.includes("--info-only");
  return command === "status" || command === "diff-files";
}

/** `run` gets the options to put before git's command. Git LFS makes the folder if it needs one, for this user alone. */
export function withoutLfsCopies<T>(run: (options: string[]) => T): T {
  const folder = join(tmpdir(), `kiwi-lfs-${Math.random().toString(36).slice(2)}`);
  try {
    return run(["-c", `lfs.storage=${folder}`, "-c", "core.sharedRepository=0600"]);
  } finally {
    if (fs.existsSync(folder)) attempt(() => fs.rmSync(folder, { recursive: true, force: true }));
  }
}
