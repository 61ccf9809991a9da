/** Runs git's hooks for one commit, and sees to it that they add nobody else's work to it. */

import { OUTSIDE } from "../../core/actors.js";
import { KiwiError } from "../../core/errors.js";
import type { Difference } from "../../git/differences.js";
import { headOf } from "../../git/repository.js";
import { type ChangeRecord, withRecord } from "../../record/record.js";
import type { Change, Share } from "../../record/shares.js";
import { markCommit } from "../../sessions/commit-marker.js";
import { noteFailedCommit } from "../../sessions/memos.js";
import { ownProcess } from "../../workspace/processes.js";
import { listOf, listWithAuthors } from "../selection.js";
import { differences } from "../share-tree.js";
import type { RanAlone } from "./alone.js";
import type { CommitRequest } from "./commit.js";
import type { CommitContext } from "./context.js";
import type { GitCommit } from "./git-commit.js";
import { whileHooksRun } from "./hook-changes.js";
import { leftAfter, type OthersWork } from "./others.js";

/** The copy as the commit began. */
interface Start {
  head: string | undefined;
  shares: Share[];
  others: OthersWork;
}

interface AfterHook {
  commit: string;
  warning?: string;
}

export class CommitHooks {
  readonly #context: CommitContext;
  readonly #request: CommitRequest;
  readonly #git: GitCommit;
  readonly #head: string | undefined;
  readonly #shares: Share[];
  readonly #others: OthersWork;

  constructor(context: CommitContext, request: CommitRequest, git: GitCommit, { head, shares, others }: Start) {
    this.#context = context;
    this.#request = request;
    this.#git = git;
    this.#head = head;
    this.#shares = shares;
    this.#others = others;
  }

  async prepare(tree: string, draft: Buffer): ReturnType<GitCommit["prepare"]> {
    if (!this.#git.hasHooks) return this.#git.prepare(tree, draft);
    const { caller, selection } = this.#request;
    const author = selection.authors.find((name) => name === caller.actor) ?? selection.authors[0] ?? caller.actor;
    const alone = this.#request.alone ? await this.#runHooksAlone(tree, draft) : undefined;
    const paths = [...new Set([...this.#shares.map(({ path }) => path), ...(alone?.paths ?? [])])];
    const shared = paths.filter((path) => this.#others.authorsOf(path).length > 0);
    return whileHooksRun(this.#context, this.#git, { actor: caller.actor, author, tree, paths, shared }, async () =>
      alone
        ? { tree: this.#git.adopt(alone.patch, alone.paths), message: alone.message }
        : this.#git.prepare(tree, draft).catch((error) => Promise.reject(this.#pointingToAlone(error))),
    );
  }

  async requireOnlyOwn(tree: string, afterHooks: string): Promise<void> {
    if (tree === afterHooks) return;
    const byHooks = differences(this.#context, tree, afterHooks);
    const paths = byHooks.map(({ path }) => path);
    const latest = this.#inRecord((record): Change[] => {
      record.scan(paths);
      return record.changes(paths);
    });
    // With `--by outside FILE`, a person's changes in other files are left with no author here, so name `outside`.
    const staged = this.#others
      .stagedIn(byHooks, latest)
      .map(({ path, authors }) => ({ path, authors: authors.length > 0 ? authors : [OUTSIDE] }));
    if (staged.length > 0) {
      const detail = `${listWithAuthors(staged)}. They were not committed. Commit once their author has, or have the hook add no unstaged lines`;
      noteFailedCommit(this.#context, this.#request.caller.actor);
      throw new KiwiError("conflict", "a commit hook staged another's changes", { detail, files: staged });
    }
    const swept = this.#request.alone ? [] : this.#sweptUp(byHooks);
    if (swept.length === 0) return this.#request.checkClaims(paths);
    throw new KiwiError("conflict", "a commit hook staged changes that may be another's", {
      detail: `${listOf(swept)} changed while it ran, by the hook or by a person's save. Nothing was committed. If they are the hook's, add --uncertain include`,
      files: swept.map((path) => ({ path, authors: [...new Set([...this.#request.selection.authors, OUTSIDE])] })),
    });
  }

  /** The files that were unchanged before the hooks, which staged them without naming them. A person may have saved those. */
  #sweptUp(byHooks: Difference[]): string[] {
    const { selection, uncertain } = this.#request;
    if (uncertain === "include" || selection.isForPerson) return [];
    const own = new Set(this.#shares.map(({ path }) => path));
    const isNamed = this.#git.stagedByName();
    return byHooks.map(({ path }) => path).filter((path) => !own.has(path) && !isNamed(path));
  }

  /** Runs `post-commit`, which may amend the commit or add another. That stands only if it took nobody else's work. */
  async postCommit(commit: string, stage: (changes: Difference[]) => Promise<unknown>): Promise<AfterHook> {
    const context = this.#context;
    context.keepScratch = true;
    await this.#git.postCommit().finally(markCommit(context, this.#request.caller.actor, ownProcess()));
    const head = headOf(context) ?? commit;
    const isByHook = head !== commit && !differences(context, head, this.#git.hooksTree()).length;
    if (isByHook) {
      const byHook = differences(context, commit, head);
      const known = this.#others.stagedIn(byHook, []).map(({ path }) => path);
      const staged = [...new Set([...known, ...this.#sweptUp(byHook)])];
      if (staged.length === 0) await stage(byHook);
      else if ((await this.#git.moveHead(head, commit, "reset: undo the post-commit hook")).status === 0) {
        const warning = `the post-commit hook committed what may be another's changes to ${listOf(staged)}: that was undone`;
        return { commit, warning };
      }
    }
    return { commit: isByHook ? head : commit };
  }

  async #runHooksAlone(tree: string, draft: Buffer): Promise<RanAlone> {
    const { env, onProgress, checkClaims, selection } = this.#request;
    const changes = this.#inRecord((record) => record.changes());
    const differing = [...new Set(leftAfter(changes, selection, this.#shares).map(({ path }) => path))];
    const { runHooksAlone } = await import("./alone.js");
    const ran = await runHooksAlone(this.#context, this.#git, {
      head: this.#head,
      tree,
      differing,
      draft,
      env,
      onProgress,
    });
    if (ran.paths.length > 0) await checkClaims(ran.paths);
    return ran;
  }

  #pointingToAlone(error: unknown): unknown {
    if (!(error instanceof KiwiError) || error.code !== "conflict") return error;
    const { owns } = this.#request.selection;
    const others = this.#inRecord((record) => record.changes()).flatMap(({ authors }) =>
      authors.some(owns) ? [] : authors,
    );
    if (others.length === 0) return error;
    const detail = `${error.facts.detail}. The files that it saw also have changes by ${listOf([...new Set(others)])}. To run the hooks on this commit's files only, add --alone`;
    return new KiwiError(error.code, error.summary, { detail });
  }

  #inRecord<T>(work: (record: ChangeRecord) => T): T {
    return withRecord(this.#context, work, { env: this.#request.env });
  }
}
