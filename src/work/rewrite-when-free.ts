/** Runs `undo` or `restore` once no claim, edit or commit is in the way. The record does the merging and the writing. */
import { KiwiError } from "../core/errors.js";
import { overlap, withoutSlash } from "../core/keys.js";
import type { Repository } from "../git/repository.js";
import type { Loss } from "../record/losses.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import type { Rewrite, RewriteOptions } from "../record/rewrite.js";
import { EDIT_WAIT_MS, editsInFlight, POLL_MS, waitForCommits } from "../sessions/in-flight.js";
import { elapsedMs, sleep } from "../sleep.js";
import { listOf, listWithAuthors } from "./selection.js";

export interface RewriteRequest {
  /** Who asks. */
  actor: string;
  /** Scans, then rewrites the files or only works out what would happen. */
  run(record: ChangeRecord, options: RewriteOptions): Rewrite;
  env?: NodeJS.ProcessEnv;
  /** Throws if a claim is in the way. */
  checkClaims(files: Rewrite["files"]): Promise<void>;
  /** A path as the caller would type it. */
  wordFor(path: string): string;
}

export async function rewriteWhenFree(
  repository: Repository,
  request: RewriteRequest,
): Promise<{ files: Rewrite["files"]; losses: Loss[] }> {
  const { actor, env, wordFor } = request;
  const deadline = elapsedMs() + EDIT_WAIT_MS;
  const checked = new Set<string>();
  for (;;) {
    await waitForCommits(repository, EDIT_WAIT_MS);
    // A hook opens its edit under the record's lock, so none can begin between this look and the writing.
    const { files, losses, editor, isDone } = withRecord(
      repository,
      (record) => {
        const { files } = merged(request.run(record, { actor, dryRun: true }), wordFor);
        const editor = editsInFlight(record, actor).find(({ paths }) =>
          paths.some((edited) => files.some(({ path }) => overlap(withoutSlash(edited), path))),
        );
        const isDone = !editor && files.every(({ path }) => checked.has(path));
        const earlier = record.newLosses.length;
        const done = isDone ? merged(request.run(record, { actor }), wordFor).files : files;
        return { editor, isDone, files: done, losses: record.newLosses.slice(earlier) };
      },
      { env },
    );
    if (isDone) return { files, losses };
    const unchecked = files.filter(({ path }) => !checked.has(path));
    if (unchecked.length > 0) await request.checkClaims(unchecked);
    for (const { path } of unchecked) checked.add(path);
    if (!editor) continue;
    if (elapsedMs() > deadline) {
      const detail = `${editor.actor} is editing ${listOf(editor.paths)}. Nothing was changed: try again`;
      throw new KiwiError("conflict", "an edit is under way", { detail });
    }
    await sleep(POLL_MS);
  }
}

function merged(rewrite: Rewrite, wordFor: RewriteRequest["wordFor"]): Rewrite {
  const { conflicts } = rewrite;
  if (conflicts.length === 0) return rewrite;
  const ways = conflicts.flatMap(({ path, version }) =>
    version ? `kiwi restore ${wordFor(path)} --version ${version}` : [],
  );
  const whole = ways.length > 0 ? `. To get a whole earlier version: ${listOf(ways)}` : "";
  throw new KiwiError("conflict", "does not merge", {
    detail: `other changes are in the way in ${listWithAuthors(conflicts)}, so nothing was changed. With --show it prints the lost lines${whole}`,
    files: conflicts,
  });
}
