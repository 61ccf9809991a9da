/**
 * Whose the changes are that reach a commit's files while its hooks run. What the hooks staged is the committer's.
 * Anything else may as well be a person's save, and is uncertain.
 */
import { bestEffort } from "../../attempt.js";
import { type CallId, type ChangeRecord, type ForeseenWrite, withRecord } from "../../record/record.js";
import { markCommit } from "../../sessions/commit-marker.js";
import { waitForEdits } from "../../sessions/in-flight.js";
import { ownProcess } from "../../workspace/processes.js";
import { differences } from "../share-tree.js";
import type { GitCommit } from "./git-commit.js";
import type { CommitPlace } from "./place.js";

export interface HookRun {
  /** Who asks. */
  actor: string;
  /** Whose commit it is. */
  author: string;
  tree: string;
  paths: string[];
  /** Those of the paths that also hold others' lines. */
  shared: string[];
}

/** Hooks may set uncommitted changes aside, so others' edits wait. */
export async function whileHooksRun<T>(
  place: CommitPlace,
  git: GitCommit,
  run: HookRun,
  work: () => Promise<T>,
): Promise<T> {
  const { actor, author, tree, paths, shared } = run;
  const call: CallId = { actor: author, id: `commit-${process.pid}` };
  const open = (record: ChangeRecord, files: string[], how: ForeseenWrite["how"]): void =>
    record.open({ ...call, isCommand: false, process: ownProcess(), foreseen: files.map((path) => ({ path, how })) });
  const inRecord = (step: (record: ChangeRecord) => void): void => withRecord(place, step, place.options);
  const unmark = markCommit(place, actor, ownProcess());
  try {
    await waitForEdits(place, actor);
    git.stageForHooks(tree);
    const unstaged = new Map(shared.map((path) => [path, git.unstagedLines(path)]));
    inRecord((record) => {
      record.scan(paths);
      // Like git's own, a hook's writes may carry others' lines, so a scan in between credits nobody for certain.
      open(record, paths, "git");
    });
    try {
      return await work();
    } finally {
      const staged = bestEffort(() => stagedByHooks(place, git, run, unstaged)) ?? new Set();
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
  place: CommitPlace,
  git: GitCommit,
  { tree }: HookRun,
  before: Map<string, string>,
): Set<string> {
  const now = git.hooksTree();
  if (now === tree) return new Set();
  const unstaged = git.unstagedFiles();
  const isAsStaged = (path: string): boolean =>
    before.has(path) ? git.unstagedLines(path) === before.get(path) : !unstaged.has(path);
  return new Set(differences(place, tree, now).flatMap(({ path }) => (isAsStaged(path) ? path : [])));
}
