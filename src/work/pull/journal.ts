/** What a pull is about to write. If it is cut short, the next one finishes that first, and merges no file twice. */
import fs from "node:fs";
import { join } from "node:path";
import { KiwiError } from "../../core/errors.js";
import type { Difference } from "../../git/differences.js";
import { headOf, type Repository } from "../../git/repository.js";
import { runGit } from "../../git/run.js";
import { Owner } from "../../owner.js";
import { readJson } from "../../workspace/stat.js";

export interface Journal {
  /** HEAD before and after. */
  from?: string;
  to: string;
  /** For each file with uncommitted changes, how its entry in the index changes, and what names its merged content. */
  files: (Difference & { written?: string })[];
}

/** A journal ends when HEAD moves, whoever moved it. */
export function unfinishedPull(repository: Repository): Journal | undefined {
  const journal = readJson<Journal>(fileOf(repository));
  if (!Array.isArray(journal?.files)) return undefined;
  // Git prunes in time a rebased commit that no ref has.
  const isKept = (): boolean =>
    runGit(repository.top, ["rev-parse", "-q", "--verify", `${journal.to}^{commit}`]).status !== 1;
  if (journal.from === headOf(repository) && isKept()) return journal;
  removeJournal(repository);
  return undefined;
}

/** Until HEAD has moved, upstream's lines look like somebody's uncommitted ones. */
export function refuseIfPulling(repository: Repository): void {
  if (!unfinishedPull(repository)) return;
  throw new KiwiError("conflict", "a kiwi pull was cut short", { detail: "run kiwi pull to finish it, then commit" });
}

export function writeJournal(repository: Repository, journal: Journal): void {
  new Owner(repository.commonFolder).writeFile(fileOf(repository), JSON.stringify(journal));
}

export function removeJournal(repository: Repository): void {
  fs.rmSync(fileOf(repository), { force: true });
}

function fileOf({ gitFolder }: Repository): string {
  return join(gitFolder, "kiwi", "pull.json");
}
