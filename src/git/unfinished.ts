import { join } from "node:path";
import { readText, statOf } from "../workspace/stat.js";
import type { Repository } from "./repository.js";
import { tryGit } from "./run.js";

/** What git keeps in its folder during each operation, and the command that it belongs to. */
const MARKERS = {
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
};

/** A merge, rebase or the like that waits to be continued or aborted. `stoppedAt` is 0 where git keeps no file for it. */
export function unfinishedIn({
  top,
  gitFolder,
  commonFolder,
}: Repository): { command: string; stoppedAt: number } | undefined {
  const hasReftable = statOf(join(commonFolder, "reftable"));
  for (const [name, command] of Object.entries(MARKERS)) {
    const stats = statOf(join(gitFolder, name));
    const isRef = hasReftable && name.endsWith("_HEAD") && tryGit(top, ["rev-parse", "-q", "--verify", name]);
    if (stats || isRef) return { command, stoppedAt: stats?.mtimeMs ?? 0 };
  }
  return undefined;
}

/** The commit in which an unfinished merge or rebase keeps the changes that `--autostash` set aside. */
export function autostashOf(repository: Repository): string | undefined {
  const { command } = unfinishedIn(repository) ?? {};
  if (command !== "rebase") return command === "merge" ? "MERGE_AUTOSTASH" : undefined;
  const files = ["rebase-merge", "rebase-apply"].map((name) => join(repository.gitFolder, name, "autostash"));
  return files.map((file) => readText(file)?.trim()).find(Boolean);
}
