/** What the gate needs to know from git. Running it would take most of a hook's time, so files are read where they can be. */
import { join, resolve } from "node:path";
import { gitFolderOf } from "../workspace/checkout.js";
import { readText, upwardsFrom } from "../workspace/stat.js";

const TIMEOUT_MS = 3000;

/** The repository that tracks a file. For a file in a submodule, that is the submodule. */
export interface Repository {
  top: string;
  gitFolder: string;
  /** The git folder that all worktrees share. */
  commonFolder: string;
}

export function repositoryAround(folder: string): Repository | undefined {
  for (const top of upwardsFrom(folder)) {
    const gitFolder = gitFolderOf(top);
    if (!gitFolder) continue;
    return { top, gitFolder, commonFolder: resolve(gitFolder, readText(join(gitFolder, "commondir"))?.trim() ?? "") };
  }
  return undefined;
}

/** The commit that is checked out. Unknown before the first commit, and where refs are kept in a reftable. */
export function headOf({ gitFolder, commonFolder }: Repository): string | undefined {
  const head = readText(join(gitFolder, "HEAD"))?.trim();
  const ref = head?.startsWith("ref: ") ? head.slice("ref: ".length) : undefined;
  const id = ref ? (readText(join(commonFolder, ref))?.trim() ?? packedRef(commonFolder, ref)) : head;
  return id && isCommitId(id) ? id : undefined;
}

export function isCommitId(text: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(text);
}

function packedRef(commonFolder: string, ref: string): string | undefined {
  const refs = readText(join(commonFolder, "packed-refs")) ?? "";
  const end = refs.indexOf(` ${ref}\n`);
  return end === -1 ? undefined : refs.slice(refs.lastIndexOf("\n", end) + 1, end);
}

/** The output of a git command that only reads, or `undefined` if it fails. */
export function askGit(
  cwd: string,
  args: string[],
  { input = "", timeout = TIMEOUT_MS }: { input?: string; timeout?: number } = {},
): string | undefined {
  const { status, stdout } = process
    .getBuiltinModule("node:child_process")
    // The file monitor is a program that the repository's settings name.
    .spawnSync("git", ["--no-optional-locks", "-c", "core.fsmonitor=", ...args], {
      cwd,
      input,
      timeout,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
      windowsHide: true,
    });
  return status === 0 ? stdout : undefined;
}

/** Splits the output of a command that was given `-z`. */
export function entriesOf(output: string | undefined): string[] {
  return output?.split("\0").slice(0, -1) ?? [];
}
