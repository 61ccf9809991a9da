/** Finds the uncommitted work, commits and stashes that a tool could harm, for the policy to judge. */

import { join } from "node:path";
import { OUTSIDE } from "../core/actors.js";
import type { Repository } from "../git/repository.js";
import { stagedLines, stagedPaths } from "../git/staged.js";
import { unfinishedIn } from "../git/unfinished.js";
import { isFolder } from "../record/paths.js";
import type { ChangeRecord } from "../record/record.js";
import type { Change } from "../record/shares.js";
import type { AgentRecord } from "../sessions/agents.js";
import { makersOf } from "../sessions/makers.js";
import { hasFailedCommit } from "../sessions/memos.js";
import type { Write } from "../shell/effects.js";
import { statOf } from "../workspace/stat.js";
import type { Step } from "./plan.js";
import type { Act, Risk } from "./policy.js";
import { type Finding, judge, type Situation } from "./policy.js";

/** The record must have scanned all that the steps reach. */
export function risksOf(
  record: ChangeRecord,
  steps: Step[],
  { actor, reads, queued }: Pick<AgentRecord, "actor" | "reads" | "queued">,
): Risk[] {
  const { repository } = record;
  const staged = lazily(() => stagedLines(repository.top));
  const authorsOf = authorsDuringMerge(repository);
  // If `kiwi commit` has just failed because a git hook staged more (`git add -u`, say), the index proves nothing.
  const mayStageMore = lazily(() => hasFailedCommit(repository, actor));
  const fromIndex = new Set(
    steps.flatMap(({ effect, path }) => (effect.kind === "commit" && !path ? effect.fromIndex : [])),
  );

  return steps.flatMap(({ effect, path }): Risk[] => {
    const command = "command" in effect ? effect.command : undefined;
    const isOnFolder = isFolder(path);
    const changes = (): Change[] => record.changes([path]);
    const on = (act: Act, found: Change[]): Risk[] =>
      found.map((change) => {
        const risk = riskTo(repository, act, change);
        return { ...risk, authors: authorsOf(change), command, isRead: (reads[risk.subject] ?? -1) >= change.ctime };
      });

    // A selective command such as `sed -i s/a/b/` passes, unless the agent was refused this file and is queued for it.
    const isSelective = effect.kind === "write" ? effect.selective : effect.kind === "format" && !isOnFolder;
    if (isSelective && !queued.some((file) => file.top === repository.top && file.path === path)) return [];

    switch (effect.kind) {
      case "write":
        return isOnFolder ? [] : on(...actOfWrite(effect, path, record, actor));
      case "remove": {
        // A file that its author has deleted stays deleted when its folder goes.
        const present = changes().filter((change) => statOf(join(repository.top, change.path), { follow: false }));
        return on(effect.moved ? "alter" : isOnFolder ? "discard" : "delete", present);
      }
      case "format": {
        const covered = changes().filter((change) => !isOnFolder || effect.covers(join(repository.top, change.path)));
        return on("alter", covered).map((risk) => ({ ...risk, narrower: isOnFolder ? effect.narrower : undefined }));
      }
      case "discard":
        return on(effect.stash ? "stash" : effect.byName && !isOnFolder ? "delete" : "discard", changes());
      case "commit": {
        const taken = isOnFolder ? [] : changes();
        const isStaged = fromIndex.has(join(repository.top, path)) && !mayStageMore();
        return on("commit", isStaged ? taken.filter((change) => isAmong(change, staged())) : taken);
      }
      case "move-head":
        return path === "" && effect.branch !== undefined ? on("switch", changes()) : [];
      case "drop-commits":
        return madeByAgents(repository, "rewrite", effect.commits, effect.command);
      default:
        return madeByAgents(repository, "unstash", effect.stashes, effect.command);
    }
  });
}

export function riskTo({ top }: Repository, act: Act, { path, authors, at, quote }: Change): Risk {
  return { act, subject: join(top, path), authors, at, path, quote };
}

/** Others' work at these paths as of the last scan, judged as if a tool were to change it in an unknown way. */
export function workAt(record: ChangeRecord, situation: Situation, paths: string[]): Finding[] {
  const risks = record.changes(paths).map((change) => riskTo(record.repository, "alter", change));
  return judge(situation, risks).findings;
}

/** Whether any line of the change is staged. Blank lines and braces count only where it has no others. */
export function isAmong(change: Change, staged: Map<string, Set<string>>): boolean {
  const inIndex = staged.get(change.path);
  if (!inIndex) return false;
  const lines = [...change.diff().matchAll(/^([+-])\d+: (.*)$/gm)].map(([, sign, text = ""]) => sign + text.trim());
  const telling = lines.filter((line) => /[\p{L}\p{N}]/u.test(line));
  // Neither a binary file nor a mode has lines to go by.
  if (lines.length === 0 || inIndex.size === 0) return true;
  return (telling.length > 0 ? telling : lines).some((line) => inIndex.has(line));
}

/**
 * Lines that a stopped merge or rebase wrote, conflict markers too, are recorded as "the agent's or outside's". If the
 * file is staged or unmerged, and has not changed since git stopped, no person wrote them, so `outside` is left out.
 */
function authorsDuringMerge(repository: Repository): (change: Change) => string[] {
  const stoppedAt = lazily(() => unfinishedIn(repository)?.stoppedAt ?? 0);
  const merged = lazily(() => new Set(stagedPaths(repository.top)));
  return ({ authors, certain, ctime, path }) =>
    !certain && ctime <= stoppedAt() && merged().has(path) ? authors.filter((name) => name !== OUTSIDE) : authors;
}

function actOfWrite(write: Write, path: string, record: ChangeRecord, actor: string): [Act, Change[]] {
  const all = record.changes([path]);
  const isAllOwn = all.every(({ authors }) => authors.every((name) => name === actor));
  if (isAllOwn || write.appends) return ["quote", []];
  const content = write.edit ? undefined : write.content?.();
  const edit = write.edit ?? (content === undefined ? undefined : { content });
  const hit = edit && record.changesHitBy(path, edit);
  // Some edit tools match loosely, so an edit whose old text is not in the file may change any line.
  return [write.whole ? "replace" : hit ? "quote" : "alter", hit ?? all];
}

export function madeByAgents(repository: Repository, act: Act, ids: string[], command: string): Risk[] {
  const made = makersOf(repository, ids);
  return [...new Set(made.map(({ id }) => id))].map((subject) => {
    const makers = made.filter(({ id }) => id === subject);
    return { act, subject, command, authors: [...new Set(makers.map(({ actor }) => actor))], at: makers[0]?.at ?? 0 };
  });
}

function lazily<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
