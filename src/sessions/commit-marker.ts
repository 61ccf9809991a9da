/**
 * Marks a copy in which a commit's hooks are running, or `kiwi pull` is writing. Tools such as pre-commit and lint-staged set uncommitted changes
 * aside and put them back later, so an edit made in between would be lost. The marker ends with the process that it names.
 */
import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../attempt.js";
import type { Repository } from "../git/repository.js";
import { writeJson } from "../record/small-files.js";
import { ancestors, isGone, type ProcessId } from "../workspace/processes.js";
import { namesIn, readJson } from "../workspace/stat.js";

export interface CommitMarker {
  actor: string;
  process: ProcessId;
  since: number;
}

/** Where a process cannot be seen, as from another container, its marker must still end. */
const LONGEST_MS = 60 * 60_000;

/** Returns a function that removes the marker before the process does. */
export function markCommit(repository: Repository, actor: string, { pid, started }: ProcessId): () => void {
  const file = join(folderOf(repository), `${pid}.json`);
  commitMarkers(repository);
  writeJson(repository, file, { actor, process: { pid, started }, since: Date.now() } satisfies CommitMarker);
  return () => attempt(() => fs.unlinkSync(file));
}

/** The commits that are under way. It clears away the markers of those that are over. */
export function commitMarkers(repository: Repository): CommitMarker[] {
  const names = namesIn(folderOf(repository)).filter((name) => name.endsWith(".json"));
  return names.flatMap((name) => {
    const file = join(folderOf(repository), name);
    const marker = readJson<CommitMarker>(file);
    if (marker?.process?.started !== undefined && Date.now() - marker.since < LONGEST_MS && !isGone(marker.process))
      return marker;
    attempt(() => fs.unlinkSync(file));
    return [];
  });
}

/** Whoever is making a commit in this copy, unless that commit's own hook has started the caller. */
export function committerIn(repository: Repository): string | undefined {
  return commitMarkers(repository).find(({ process }) => ![...ancestors()].some(({ pid }) => pid === process.pid))
    ?.actor;
}

function folderOf({ gitFolder }: Repository): string {
  return join(gitFolder, "kiwi", "committing");
}
