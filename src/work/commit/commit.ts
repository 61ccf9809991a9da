/**
 * `kiwi commit`: one author's changes and no others, whatever the hooks do. It changes no file.
 *
 * 1. Make a tree of HEAD and the author's changes.
 * 2. Run the hooks on an index of their own, and stop if they have staged another's work.
 * 3. Write the commit, and stage its changes in the real index.
 * 4. Move HEAD, if it is still where it was. Otherwise unstage them and start over.
 *
 * The index goes before HEAD, so a kill at any step leaves an index from which a plain commit reverts nothing. With `--branch`, steps
 * 3 and 4 merge the changes into that branch and move it, and neither the index nor HEAD.
 */
import { KiwiError } from "../../core/errors.js";
import { type Difference, fileStatus } from "../../git/differences.js";
import { branchOf, headOf, type Repository } from "../../git/repository.js";
import { gitFailure } from "../../git/run.js";
import { type ChangeRecord, withRecord } from "../../record/record.js";
import type { Change, Share } from "../../record/shares.js";
import { noteCommitter } from "../../sessions/makers.js";
import { noteFailedCommit } from "../../sessions/memos.js";
import { statOf } from "../../workspace/stat.js";
import type { Commit, CommitOptions, FileAuthors } from "../api.js";
import { inseparableError, type Refused } from "../inseparable.js";
import { refuseIfPulling } from "../pull/journal.js";
import { nothingTo, rewordedIn, selectedIn } from "../selected.js";
import { byFile, listOf, type Selection } from "../selection.js";
import { differences, emptyTree, inseparable, restingOnOthers, treeWith } from "../share-tree.js";
import { refreshIndex, refuseIfUnmerged, stageCommit, unstage, watchStaged } from "../staging.js";
import { Branches, type OnTarget, requireFreeBranch } from "./branches.js";
import { type CommitContext, refuseIfUnfinished, withCommitContext } from "./context.js";
import { GitCommit } from "./git-commit.js";
import { CommitHooks } from "./hooks.js";
import { finishMerge } from "./housekeeping.js";
import { leftAfter, OthersWork } from "./others.js";
import { commitWords, forgetMessage } from "./retype.js";

const MOST_ATTEMPTS = 5;

export interface CommitRequest
  extends CommitOptions,
    Pick<Refused, "caller" | "selection" | "env" | "words" | "wordFor"> {
  message: string;
  /** Throws if a claim is in the way of committing these files. */
  checkClaims(paths: string[]): Promise<void>;
}

export async function commitChanges(repository: Repository, request: CommitRequest): Promise<Commit> {
  for (let count = 0; count < MOST_ATTEMPTS; count++) {
    const result = await withCommitContext(repository, request, async (context) => {
      refuseIfUnfinished(repository, "commit");
      refuseIfPulling(repository);
      if (request.branch !== undefined) requireFreeBranch(context, request.branch);
      const opening = GitCommit.open(context, request);
      opening.catch(() => {});
      const attempt = new Attempt(context, request);
      return attempt.run(await opening).catch((error) => {
        // Without its folder, this process was frozen and another commit took the lock.
        if (attempt.hasLanded || statOf(context.scratch)) throw error;
      });
    });
    if (result) return result;
  }
  throw new KiwiError("conflict", "HEAD keeps moving", { detail: "nothing was committed. Try again" });
}

/** One try at a commit on top of the present HEAD. */
class Attempt {
  hasLanded = false;
  readonly #context: CommitContext;
  readonly #request: CommitRequest;
  readonly #head: string | undefined;
  readonly #branch: string | undefined;
  readonly #base: string;
  readonly #staged: () => Promise<Difference[]>;
  readonly #shares: Share[];
  readonly #others: OthersWork;
  /** The files that only the author has ever changed, as far as the record knows. */
  readonly #soleAuthorOf: Set<string>;
  readonly #untracked: string[];
  readonly #branches: Branches;
  #earlier: string[] = [];
  readonly #warnings: string[] = [];

  constructor(context: CommitContext, request: CommitRequest) {
    const { selection } = request;
    this.#context = context;
    this.#request = request;
    this.#head = headOf(context);
    this.#branch = branchOf(context);
    this.#base = this.#head ?? emptyTree(context);
    this.#staged = watchStaged(context, this.#base);
    [this.#shares, this.#others, this.#soleAuthorOf, this.#untracked, this.#branches] = this.#inRecord((record) => {
      record.scan();
      record.requireScanned();
      const selected = selectedIn(record, context.top, selection, request);
      const branches = new Branches(context, selection, request.branch, record, selected);
      selection.requireKnown([...selected.changes, ...branches.sentBefore.map((path) => ({ path }))]);
      selection.requireDecided(selected.changes);
      const shares = record.shares(selection.picks, selected.paths);
      if (shares.length === 0 && !branches.hasSent) throw nothingTo("commit", context.top, selection, selected);
      this.#warnings.push(...selected.warnings);
      this.#earlier = selection.earlierIn(selected.changes.filter(selection.picks));
      const others = new OthersWork(context, selection, record.changes(), shares);
      const contested = new Set(record.losses().map(({ path }) => path));
      const alone = shares
        .map(({ path }) => path)
        .filter((path) => !others.authorsOf(path).length && !contested.has(path));
      return [shares, others, new Set(alone), selected.untracked, branches] as const;
    });
  }

  /** Gives `undefined` if HEAD has moved meanwhile. */
  async run(git: GitCommit): Promise<Commit | undefined> {
    const [context, request] = [this.#context, this.#request];
    const tree = this.#branches.withoutOthers(this.#head, this.#base, treeWith(context, this.#head, this.#shares));
    const own = differences(context, this.#base, tree);
    this.#requireSeparable(own);
    const staged = await this.#staged();
    refuseIfUnmerged(staged, "commit");
    this.#warnings.push(...this.#branches.warnings());
    const isEmpty = own.length === 0 && !this.#branches.hasSent;
    if (isEmpty && this.#branches.warnings().length > 0)
      throw new KiwiError("conflict", "nothing to commit", { detail: this.#branches.warnings().join() });
    if (isEmpty) throw nothingTo("commit", context.top, request.selection);
    const planned = request.branch === undefined ? own : this.#onBranch(own).changes;
    await request.checkClaims(own.map(({ path }) => path));

    const draft = git.draft(request.message);
    if (request.dryRun) {
      const left = leftAfter(
        this.#inRecord((record) => record.changes()),
        request.selection,
        request.branch === undefined ? own : [],
      );
      return this.#reply("", subjectOf(draft.toString()), planned, left);
    }
    const hooks = new CommitHooks(context, request, git, {
      head: this.#head,
      shares: this.#shares,
      others: this.#others,
    });
    const prepared = await hooks.prepare(tree, draft);
    if (this.#hasMoved()) return undefined;
    await hooks.requireOnlyOwn(tree, prepared.tree);
    // A hook that stages a whole file brings back the lines that were left out.
    const result = prepared.tree === tree ? tree : this.#branches.withoutOthers(this.#head, this.#base, prepared.tree);
    const changes = result === tree ? own : differences(context, this.#base, result);
    if (changes.length === 0 && own.length > 0) {
      throw new KiwiError("conflict", "nothing to commit", { detail: "the pre-commit hook took back every change" });
    }
    const subject = subjectOf(prepared.message);
    if (request.branch !== undefined) return this.#landOnBranch(git, changes, subject);
    const commit = await git.write(result, this.#head);
    request.signal?.throwIfAborted();
    const updates = await this.#land(git, commit, changes, subject);
    if (!updates) return undefined;
    this.hasLanded = true;
    const committed = new Set(changes.map(({ path }) => path));
    // A squashed merge that this commit took nothing of still needs its message.
    if (staged.length === 0 || staged.some(({ path }) => committed.has(path))) finishMerge(context);
    forgetMessage(context, request.caller.actor);
    const { commit: final, warning } = git.hasPostCommit
      ? await hooks.postCommit(commit, (byHook) => this.#stage(watchStaged(context, commit), byHook))
      : { commit };
    if (warning) this.#warnings.push(warning);
    const tidying = Promise.all([refreshIndex(context, final === commit ? updates : undefined), git.maintain()]);
    const left = this.#inRecord((record) => {
      record.committed(request.caller.actor);
      return record.changes();
    });
    await tidying;
    const known = new Set([...changes, ...left].map(({ path }) => path));
    const unknown = staged.flatMap(({ path }) => (known.has(path) ? [] : path));
    if (unknown.length > 0)
      this.#warnings.push(`left changes that only the index has, for git commit: ${listOf(unknown)}`);
    return this.#reply(final, subject, changes, left);
  }

  #reply(commit: string, subject: string, changes: Difference[], left: Change[]): Commit {
    return {
      commit,
      branch: this.#request.branch ?? this.#branch ?? null,
      author: this.#request.selection.author,
      earlier: this.#earlier,
      subject,
      files: changes.map(fileStatus),
      left: byFile(left),
      reworded: rewordedIn(this.#shares),
      untracked: this.#untracked,
      warnings: [...new Set(this.#warnings)],
    };
  }

  #requireSeparable(own: Difference[]): void {
    const [repository, request] = [this.#context, this.#request];
    const resting = inseparable(this.#shares, own, (path) => this.#others.authorsOf(path));
    if (resting.length === 0) return;
    const { actor } = request.caller;
    const words = [...request.words, ...commitWords(repository, actor, request.message, request)];
    const { error, isSolvable } = this.#inRecord((record) => {
      const obstaclesTo = ({ picks, paths }: Selection): FileAuthors[] => restingOnOthers(record.shares(picks, paths));
      return inseparableError(record, { ...request, verb: "commit", repository, words, obstaclesTo }, resting);
    });
    if (!isSolvable && !request.dryRun) noteFailedCommit(repository, actor);
    throw error;
  }

  /** Gives how the index changed, or `undefined` if HEAD has moved meanwhile. */
  async #land(
    git: GitCommit,
    commit: string,
    changes: Difference[],
    subject: string,
  ): Promise<Difference[] | undefined> {
    const context = this.#context;
    if (this.#hasMoved()) return undefined;
    noteCommitter(context, this.#request.caller.actor);
    const updates = await this.#stage(this.#staged, changes);
    const result = await git.moveHead(this.#head, commit, `commit${this.#head ? "" : " (initial)"}: ${subject}`);
    const head = headOf(context);
    if (result.status === 0 || head === commit) return updates;
    // A plain commit that came between may have taken the staged changes along. Unstaging those would revert them.
    const taken = new Set(differences(context, this.#base, head ?? this.#base).map(({ path }) => path));
    await unstage(
      context,
      updates.filter(({ path }) => !taken.has(path)),
    );
    if (this.#hasMoved()) return undefined;
    throw gitFailure(["update-ref"], result);
  }

  /** It runs no `post-commit` hook, which would act on HEAD. */
  async #landOnBranch(git: GitCommit, own: Difference[], subject: string): Promise<Commit | undefined> {
    const { tree, changes } = this.#onBranch(own);
    const commit = await git.write(tree, this.#branches.tip ?? this.#head);
    this.#request.signal?.throwIfAborted();
    this.hasLanded = await this.#branches.moveTarget(commit, subject);
    if (!this.hasLanded) return undefined;
    forgetMessage(this.#context, this.#request.caller.actor);
    const left = this.#inRecord((record) => {
      this.#branches.note(record, own);
      return record.changes();
    });
    return this.#reply(commit, subject, changes, left);
  }

  #onBranch(own: Difference[]): OnTarget {
    const { branch, dryRun } = this.#request;
    const merged = this.#branches.onTarget(this.#head, this.#base, own);
    this.#warnings.push(...merged.warnings);
    if (merged.changes.length > 0) return merged;
    // The commit that put them there may have been killed before it noted that.
    if (!dryRun) this.#inRecord((record) => this.#branches.note(record, own));
    throw new KiwiError("conflict", "nothing to commit", {
      detail: merged.warnings[0] ?? `${branch} has all of those changes already`,
    });
  }

  #stage(staged: () => Promise<Difference[]>, changes: Difference[]): Promise<Difference[]> {
    return stageCommit(this.#context, staged, changes, (path) =>
      this.#soleAuthorOf.has(path) ? undefined : { blob: this.#others.workingBlob(path) },
    );
  }

  #hasMoved(): boolean {
    const branch = branchOf(this.#context);
    if (branch === this.#branch) return headOf(this.#context) !== this.#head;
    throw new KiwiError("conflict", "the branch was switched during the commit", {
      detail: `nothing was committed. The copy is now on ${branch ?? "a detached HEAD"}`,
    });
  }

  #inRecord<T>(work: (record: ChangeRecord) => T): T {
    return withRecord(this.#context, work, { env: this.#request.env });
  }
}

function subjectOf(message: string): string {
  return message.split("\n", 1)[0] ?? "";
}
