/** Runs `undo` or `restore` once no claim, edit or commit is in the way. The record does the merging and the writing. */

import { isAtOrBelow } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import { overlap, withoutSlash } from "../core/keys.js";
import type { Repository } from "../git/repository.js";
import type { Loss } from "../record/losses.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import type { Rewrite, RewriteOptions } from "../record/rewrite.js";
import { EDIT_WAIT_MS, editsInFlight, POLL_MS, waitForCommits } from "../sessions/in-flight.js";
import { elapsedMs, sleep } from "../sleep.js";
import type { Rewritten } from "./api.js";
import { type ChangesContext, logOverwrites, readClaims, wordFor } from "./caller.js";
import { authorOf, listOf, listWithAuthors } from "./selection.js";

interface RewriteRequest {
  /** What to scan first. The default is the whole copy. */
  paths?: string[];
  /** A merge leaves a holder's lines as they are, so it passes an automatic claim just as an edit would. */
  merges: boolean;
}

/** `rewrite` changes the files, or only works out what would happen. */
export async function rewriteWhenFree(
  context: ChangesContext,
  repository: Repository,
  request: RewriteRequest,
  rewrite: (record: ChangeRecord, options: RewriteOptions) => Rewrite,
): Promise<Rewritten> {
  const { caller, workspace } = context;
  const actor = authorOf(caller.actor);
  const sharesFiles = request.merges && workspace.config.shareFiles;
  const run = (record: ChangeRecord, dryRun: boolean): Rewrite["files"] =>
    merged(rewrite(record, { actor, dryRun }), (path) => wordFor(context, repository, path)).files;
  for (const deadline = elapsedMs() + EDIT_WAIT_MS; ; await sleep(POLL_MS)) {
    await waitForCommits(repository, EDIT_WAIT_MS);
    const requireFree = await readClaims(context, repository);
    // A hook opens its edit under the record's lock, so none can begin between this look and the writing.
    const write = (record: ChangeRecord): { files: Rewrite["files"]; losses: Loss[] } | KiwiError => {
      record.scan(request.paths);
      const authors = new Map(run(record, true).map((file) => [file.path, file.authors]));
      const paths = [...authors.keys()];
      requireFree(
        paths,
        ({ auto, claimed_by }, path) => !auto || !(sharesFiles || authors.get(path)?.includes(claimed_by)),
      );
      const earlier = record.newLosses.length;
      return (
        editUnderWay(record, actor, paths) ?? {
          files: run(record, false),
          losses: record.newLosses.slice(earlier),
        }
      );
    };
    const result = withRecord(repository, write, context);
    if (!(result instanceof KiwiError)) {
      // An agent's next hook logs them. The files have changed, so a store that is down is no reason to fail.
      const others = (authors: string[]): string[] => authors.filter((holder) => !isAtOrBelow(holder, actor));
      if (!caller.isAgent) await logOverwrites(context, repository, result.losses, others).catch(() => {});
      return { files: result.files };
    }
    if (elapsedMs() > deadline) throw result;
  }
}

/** The error to give if another's edit is about to write one of these files. */
export function editUnderWay(record: ChangeRecord, actor: string, files: string[]): KiwiError | undefined {
  const editor = editsInFlight(record, actor).find(({ paths }) =>
    paths.some((edited) => files.some((path) => overlap(withoutSlash(edited), path))),
  );
  const detail = `${editor?.actor} is editing ${listOf(editor?.paths ?? [])}. Nothing was changed: try again`;
  return editor && new KiwiError("conflict", "an edit is under way", { detail });
}

function merged(rewrite: Rewrite, wordOf: (path: string) => string): Rewrite {
  const { conflicts } = rewrite;
  if (conflicts.length === 0) return rewrite;
  const ways = conflicts.flatMap(({ path, version }) =>
    version ? `kiwi restore ${wordOf(path)} --version ${version}` : [],
  );
  const whole = ways.length > 0 ? `. To get a whole earlier version: ${listOf(ways)}` : "";
  throw new KiwiError("conflict", "does not merge", {
    detail: `other changes are in the way in ${listWithAuthors(conflicts)}, so nothing was changed. With --show it prints the lost lines${whole}`,
    files: conflicts,
  });
}
