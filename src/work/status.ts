/** `kiwi status`: who is here, and whose each uncommitted change is, in every worktree of a repository. */

import { findConflicts } from "../conflicts/conflicts.js";
import { cannotTell } from "../conflicts/uncompared.js";
import { messageOf } from "../core/errors.js";
import { stamp } from "../core/time.js";
import { branchTips } from "../git/branches.js";
import { branchOf, type Repository, type Worktree, worktreesOf } from "../git/repository.js";
import { isListed } from "../record/losses.js";
import { withRecord } from "../record/record.js";
import type { Change } from "../record/shares.js";
import { type Agent, listAgents } from "../sessions/agents.js";
import { isAtWork } from "../sessions/at-work.js";
import { agentCalls } from "../sessions/calls.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { needOf, wantedBy } from "../sessions/needs.js";
import { promptOf, turnAt, turnsOf } from "../sessions/turns.js";
import { isWritable } from "../workspace/stat.js";
import type { AgentStatus, Status } from "./api.js";
import { lostWorkIn } from "./lost.js";
import { submoduleNote } from "./selected.js";
import { byFile } from "./selection.js";

/**
 * Who will read it. `network` gets nothing of this machine; `local` also gets folders, processes and terminals; only a
 * `person` at a terminal gets prompts and commands.
 */
export type Audience = "network" | "local" | "person";

/** `folder` is where the reader stands. The default is the top of its copy. */
export function statusOf(
  repository: Repository | undefined,
  audience: Audience,
  now = Date.now(),
  folder?: string,
): Status {
  if (!repository) return { agents: [], changes: [], lost: [], conflicts: [], worktrees: [], problems: [] };
  const all = worktreesOf(repository).filter(({ missing }) => !missing);
  const isHere = ({ top }: Worktree): boolean => top === repository.top;
  const copies = [...all.filter(isHere), ...all.filter((copy) => !isHere(copy))];
  const scans = copies.map((copy, index) =>
    scanCopy(copy, audience, now, { isHere: isHere(copy), isFirst: index === 0, folder }),
  );
  const changes = scans.flatMap((scan) => scan.changes);
  // An agent that has ended is still of interest while it has work here.
  const authors = changes.flatMap((file) => file.authors.map(({ actor }) => actor));
  const { conflicts, problems } = compareCopies(repository, changes, audience);
  return {
    agents: listAgents(repository, now, authors)
      .map((agent) => agentStatus(repository, agent, copies, audience, now))
      .sort(byNeed),
    changes,
    lost: scans.flatMap((scan) => scan.lost),
    conflicts,
    worktrees: copies.map((copy) => ({
      worktree: copy.name ?? null,
      branch: branchOf(copy) ?? null,
      folder: audience === "network" ? undefined : copy.top,
    })),
    problems: [...scans.flatMap((scan) => scan.problems), ...problems],
  };
}

/** Throws if the caller's own copy cannot be looked at. For another, that is one of the problems. */
function scanCopy(
  copy: Worktree,
  audience: Audience,
  now: number,
  { isHere, isFirst, folder }: { isHere: boolean; isFirst: boolean; folder?: string },
): Pick<Status, "changes" | "lost" | "problems"> {
  const worktree = copy.name ?? null;
  // A request from another machine must not keep a hook waiting. A sandbox is no fault: hooks run outside it.
  const readOnly = audience === "network" || !isWritable(copy.gitFolder);
  const { changes, remedies, problems } = withRecord(
    copy,
    (record) => {
      record.findDamage();
      scanUnlessCommitting(record);
      if (isHere) record.requireScanned();
      return {
        changes: record.changesBeyondRenames(),
        // The work of removed worktrees is listed once.
        remedies: record.remedies(isFirst ? record.listedLosses() : record.losses().filter(isListed)),
        problems: [...record.problems, ...(isHere && audience !== "network" ? submoduleNote(copy.top) : [])],
      };
    },
    { now, readOnly },
  );
  // A problem may quote a system error, with its paths.
  const shown = audience === "network" && problems.length > 0 ? ["not all was kept: kiwi status says why"] : problems;
  return {
    changes: byFile(onLiveBranches(copy, changes)).map((file) => ({ ...file, worktree })),
    lost: lostWorkIn(copy, remedies, isHere ? { folder } : { isElsewhere: audience !== "network" }),
    problems: shown.map((problem) => (worktree ? `worktree ${worktree}: ${problem}` : problem)),
  };
}

/** A branch that was deleted has no lines. */
function onLiveBranches({ top }: Worktree, changes: Change[]): Change[] {
  if (!changes.some(({ branches }) => branches)) return changes;
  const tips = branchTips(top);
  return changes.map((change) => {
    const branches = change.branches?.filter((name) => tips.has(name));
    return { ...change, branches: branches?.length ? branches : undefined };
  });
}

function compareCopies(
  repository: Repository,
  changes: Status["changes"],
  audience: Audience,
): Pick<Status, "conflicts" | "problems"> {
  const uncommitted = ({ name }: Worktree): string[] =>
    changes.filter(({ worktree }) => worktree === (name ?? null)).map(({ path }) => path);
  const shown = (reason: string): string => (audience === "network" ? "kiwi conflicts says why" : reason);
  try {
    const { conflicts, uncompared } = findConflicts(repository, { uncommitted });
    return { conflicts, problems: uncompared.map((pair) => cannotTell({ ...pair, reason: shown(pair.reason) })) };
  } catch (error) {
    return { conflicts: [], problems: [`the worktrees were not compared: ${shown(messageOf(error))}`] };
  }
}

function byNeed(a: AgentStatus, b: AgentStatus): number {
  const order = ["approval", "lines", null];
  return order.indexOf(a.needs) - order.indexOf(b.needs);
}

function agentStatus(
  repository: Repository,
  agent: Agent,
  copies: Worktree[],
  audience: Audience,
  now: number,
): AgentStatus {
  const { actor, state, terminal } = agent;
  const copy = copies.find(({ top }) => top === agent.top);
  const calls = isAtWork(state) ? agentCalls(repository, actor) : [];
  const needs = needOf(agent, now);
  return {
    actor,
    state,
    needs,
    asked_at: needs === "approval" && agent.asked ? stamp(agent.asked.at) : undefined,
    needed_files: needs === "lines" ? wantedBy(agent, now).map(({ path }) => path) : undefined,
    branch: (copy && branchOf(copy)) ?? null,
    worktree: copy?.name ?? null,
    last_seen: stamp(agent.lastSeen),
    started_at: stamp(agent.startedAt),
    waiting_for:
      state === "waiting" ? [...new Set([...(agent.waiting?.on ?? []), ...(agent.waiting?.holders ?? [])])] : undefined,
    ...(audience !== "network" && state !== "ended" && { pid: agent.process?.pid, terminal }),
    ...(audience === "person" && {
      prompt: promptOf(repository, actor),
      first_prompt: copy && firstPrompt(copy, actor),
      command: calls.findLast(({ command }) => command)?.command,
    }),
  };
}

function firstPrompt(copy: Repository, actor: string): string | undefined {
  const turns = turnsOf(copy, actor);
  const began =
    turns.length > 1 ? withRecord(copy, (record) => record.workBeganAt(actor), { readOnly: true }) : undefined;
  const turn = began === undefined ? undefined : turnAt(turns, began);
  return turn === turns.at(-1) ? undefined : turn?.prompt;
}
