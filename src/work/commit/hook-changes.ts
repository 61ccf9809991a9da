/**
 * Whose the changes are that reach a commit's files while its hooks run. What the hooks staged is the committer's.
 * Anything else may as well be a person's save, and is uncertain.
 */
import { bestEffort } from "../../attempt.js";
import { type ChangeRecord, withRecord } from "../../record/record.js";
import type { CallId, ForeseenWrite } from "../../sessions/calls.js";
import { markCommit } from "../../sessions/commit-marker.js";
import { waitForEdits } from "../../sessions/in-flight.js";
import { ownProcess } from "../../workspace/processes.js";
import { differences } from "../share-tree.js";
import type { CommitContext } from "./context.js";
import type { GitCommit } from "./git-commit.js";

export interface HookRun {
  /** Who asks. */
  actor: string;
  /** Whose commit it is. */
  author: string;
  tree: string;
  paths: string[];
  /** Those of the paths that also have others' lines. */
  shared: string[];
}

/** Hooks may set uncommitted changes aside, so others' edits wait. */
export async function whileHooksRun<T>(
  context: CommitContext,
  git: GitCommit,
  run: HookRun,
  work: () => Promise<T>,
): Promise<T> {
  const { actor, author, tree, paths, shared } = run;
  const call: CallId = { actor: author, id: `commit-${process.pid}` };
  const open = (record: ChangeRecord, files: string[], how: ForeseenWrite["how"]): void =>
    record.open({ ...call, isCommand: false, process: ownProcess(), foreseen: files.map((path) => ({ path, how })) });
  const inRecord = (step: (record: ChangeRecord) => void): void => withRecord(context, step, context.options);
  const unmark = markCommit(context, actor, ownProcess());
  try {
    await waitForEdits(context, actor);
    git.stageForHooks(tree);
    const unstaged = git.unstagedLines(shared);
    inRecord((record) => {
      record.scan(paths);
      // A hook may write others' lines back, as lint-staged does. So its writes count as git's, and have no certain author.
      open(record, paths, "git");
    });
    try {
      return await work();
    } finally {
      const staged = bestEffort(() => stagedByHooks(context, git, run, unstaged)) ?? new Set();
      inRecord((record) => {
        record.cancel(call);
        for (const isStaged of [true, false]) {
          const files = paths.filter((path) => staged.has(path) === isStaged);
          if (files.length === 0) continue;
          open(record, files, "write");
          record.close([call], { seen: true, mayNotHaveRun: !isStaged });
        }
      });
    }
  } finally {
    unmark();
  }
}

/** The files that the hooks changed in their index, and whose unstaged lines are still those of `before`. */
function stagedByHooks(
  context: CommitContext,
  git: GitCommit,
  { tree }: HookRun,
  before: Map<string, string>,
): Set<string> {
  const now = git.hooksTree();
  if (now === tree) return new Set();
  const unstaged = git.unstagedFiles();
  const after = git.unstagedLines([...before.keys()]);
  const isAsStaged = (path: string): boolean =>
    before.has(path) ? after.get(path) === before.get(path) : !unstaged.has(path);
  return new Set(differences(context, tree, now).flatMap(({ path }) => (isAsStaged(path) ? path : [])));
}
