/**
 * `kiwi pull`: `git pull --rebase` under everyone's uncommitted work, with no stash.
 *
 * 1. Fetch, and rebase any local commits away from the checkout.
 * 2. Hold the copy, and merge on paper each file that has uncommitted or staged changes. A conflict ends it here.
 * 3. Write the journal. Have the record rewrite those files, and git check out the others.
 * 4. Bring the index along, and move HEAD.
 *
 * HEAD goes last, so after a kill no file seems to revert upstream's work.
 */
import { KiwiError, messageOf } from "../../core/errors.js";
import { type Difference, fileStatus } from "../../git/differences.js";
import { branchOf, headOf, type Repository } from "../../git/repository.js";
import { gitFailure, startGit, tryGit } from "../../git/run.js";
import { withRecord } from "../../record/record.js";
import { markCommit } from "../../sessions/commit-marker.js";
import { waitForEdits } from "../../sessions/in-flight.js";
import { ownProcess } from "../../workspace/processes.js";
import type { Pulled, PullOptions } from "../api.js";
import type { ClaimCheck } from "../caller.js";
import { type CommitContext, refuseIfUnfinished, requireWritable, withCommitContext } from "../commit/context.js";
import { editUnderWay } from "../rewrite-when-free.js";
import { authorOf, byFile, listWithAuthors } from "../selection.js";
import { differences, emptyTree, stagedOn } from "../share-tree.js";
import { refreshIndex, updateIndex } from "../staging.js";
import { removeJournal, unfinishedPull, writeJournal } from "./journal.js";
import { checkOut, planMove } from "./plan.js";
import { fetchUpstream, rebasedOn } from "./upstream.js";

export interface PullRequest extends PullOptions {
  actor: string;
  env?: NodeJS.ProcessEnv;
  readClaims(): Promise<ClaimCheck>;
}

export async function pull(repository: Repository, request: PullRequest): Promise<Pulled> {
  const { env } = request;
  requireWritable(repository, "pull");
  const from = headOf(repository);
  const files: Difference[] = [];
  const moveTo = (find: (context: CommitContext) => Promise<string | undefined>): Promise<void> =>
    withCommitContext(repository, request, async (context) => {
      refuseIfUnfinished(repository, "pull");
      const start = { head: headOf(context), branch: branchOf(context) };
      const to = await find(context);
      if (to !== undefined && to !== start.head) files.push(...(await move(context, request, start, to)));
    });

  // The remote may have gone on since, or be out of reach.
  if (unfinishedPull(repository)) await moveTo(async () => unfinishedPull(repository)?.to);
  const branch = branchOf(repository);
  // Commits need not wait for the network.
  const upstream = await fetchUpstream({ ...repository, options: { env } }, request);
  await moveTo(async (context) => {
    if (branchOf(context) !== branch) throw headMoved();
    return rebasedOn(context, upstream);
  });
  const left = withRecord(
    repository,
    (record) => {
      if (files.length === 0) record.scan();
      return record.changes();
    },
    { env },
  );
  return {
    branch: branch ?? null,
    from: from ?? null,
    commit: headOf(repository) ?? upstream.commit,
    files: [...new Map(files.map((file) => [file.path, file])).values()].map(fileStatus),
    left: byFile(left),
  };
}

interface Start {
  head?: string;
  branch?: string;
}

async function move(context: CommitContext, request: PullRequest, start: Start, to: string): Promise<Difference[]> {
  const { actor, signal } = request;
  const base = start.head ?? emptyTree(context);
  const incoming = differences(context, base, to);
  const requireFree = await request.readClaims();
  const requireUnmoved = (): void => {
    if (headOf(context) !== start.head || branchOf(context) !== start.branch) throw headMoved();
  };
  const unmark = markCommit(context, actor, ownProcess());
  let hasBegun = false;
  try {
    await waitForEdits(context, actor);
    await refreshIndex(context);
    const staged = await stagedOn(context, base);
    signal?.throwIfAborted();
    const scannedAt = Date.now();
    const plan = withRecord(
      context,
      (record) => {
        requireUnmoved();
        record.scan();
        record.requireScanned();
        const planned = planMove(context, record, { from: start.head, base, to, incoming, staged });
        // It leaves a holder's lines as they are, so it passes an automatic claim.
        requireFree(planned.paths, ({ auto }) => !auto);
        const busy = editUnderWay(record, actor, planned.paths);
        if (busy) throw busy;
        const { conflicts } = planned;
        if (conflicts.length > 0) {
          removeJournal(context);
          throw new KiwiError("conflict", "uncommitted changes conflict with upstream", {
            detail: `${listWithAuthors(conflicts)}. Nothing was changed. Their authors can make the lines as upstream has them, or take them out with kiwi undo PATH; then pull again`,
            files: conflicts,
          });
        }
        writeJournal(context, planned.journal);
        hasBegun = true;
        planned.apply(authorOf(actor));
        return planned;
      },
      context.options,
    );
    await checkOut(context, base, plan.tree);
    await updateIndex(context, async () => plan.index);
    requireUnmoved();
    await moveHead(context, start.head, to);
    removeJournal(context);
    await refreshIndex(context, plan.index);
    withRecord(context, (record) => record.pulled(scannedAt), context.options);
    return incoming;
  } catch (error) {
    if (!hasBegun || headOf(context) !== start.head) throw error;
    const detail = `${messageOf(error)}. Nothing is lost: run kiwi pull again to finish it`;
    throw new KiwiError("unavailable", "the pull was cut short", { detail });
  } finally {
    unmark();
  }
}

async function moveHead({ top, options }: CommitContext, from: string | undefined, to: string): Promise<void> {
  if (from) tryGit(top, ["update-ref", "ORIG_HEAD", from], options);
  const args = ["update-ref", "-m", "pull: kiwi pull", "HEAD", to, from ?? ""];
  const result = await startGit(top, args, { ...options, writes: true, detached: true });
  if (result.status !== 0) throw gitFailure(args, result);
}

function headMoved(): KiwiError {
  return new KiwiError("conflict", "HEAD moved during the pull", { detail: "run kiwi pull again" });
}
