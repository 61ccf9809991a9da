/**
 * Tool calls that are open, from the hook before them to the hook after. An open call shows who writes a file, and
 * makes others' writes to it wait.
 */

import { join, resolve } from "node:path";
import { bestEffort } from "../attempt.js";
import { blockedAmong } from "../core/refusals.js";
import { branchOf, headOf, type Repository, repositoryAround, repositoryAt, worktreesOf } from "../git/repository.js";
import { type ChangeRecord, isFolder } from "../record/model.js";
import { type PendingCall, runner } from "../sessions/agents.js";
import { committerIn } from "../sessions/commit-hold.js";
import { pathsUnderWay, scanUnlessCommitting } from "../sessions/in-flight.js";
import { postNotice } from "../sessions/inbox.js";
import { noteMade } from "../sessions/makers.js";
import { collectReleased } from "../sessions/releases.js";
import type { Glance } from "../shell/glance.js";
import { findProcesses, folderOf, isGone } from "../workspace/processes.js";
import { realPath } from "../workspace/stat.js";
import { callIdOf, overdueCalls, type Presence } from "./check-in.js";
import type { Touch } from "./gate.js";
import type { Hook } from "./hook.js";
import * as texts from "./notice-texts.js";
import { AgentSituation } from "./situation.js";

/** How long a tool that was let through is given to make its write, or to start git. */
const STARTS_MS = 1500;
const GIT_TIMEOUT_MS = 3000;
const GIT_COMMIT = /^\S*\bgit(?:\.exe)? (?:.* )?commit\b/;

/** Another's write that must finish first. */
export interface Busy {
  actor: string;
  /** Absent for a commit, whose hooks may set aside any file. */
  path?: string;
  isBackground?: boolean;
  /** The write was let through long enough ago that the file is not caught half written. */
  isSettled?: boolean;
}

/** Ends the call that this hook comes after, and any that are overdue. Gives the copies where they moved HEAD or the stash. */
export async function endCalls(hook: Hook, seen: Glance): Promise<Repository[]> {
  const moved: Repository[] = [];
  const { action, cwd } = hook.call;
  const after = action.kind === "after" && !seen.harmless ? action : undefined;
  const id = after && callIdOf(after);
  const isKnown = hook.presences.some(({ agent }) => id !== undefined && id in agent.calls);
  for (const presence of hook.presences) {
    const { calls } = presence.agent;
    if (id !== undefined && calls[id])
      moved.push(...(await endCall(hook, presence, id, calls[id], { seen: true, running: after?.running })));
    for (const overdue of overdueCalls(hook.call, presence.agent, hook.now)) {
      moved.push(...(await endCall(hook, presence, overdue, calls[overdue] as PendingCall, { seen: false })));
    }
  }
  // Two hooks of one agent that ran at once may have lost the note of a call. The record still has it.
  const here = id !== undefined && !isKnown ? repositoryAround(realPath(resolve(cwd))) : undefined;
  if (here && id) await endCall(hook, hook.presenceIn(here), id, { since: hook.now, tops: [here.top] }, { seen: true });
  return moved;
}

async function endCall(
  hook: Hook,
  presence: Presence,
  id: string,
  pending: PendingCall,
  how: { seen: boolean; running?: boolean },
): Promise<Repository[]> {
  const call = { actor: hook.call.actor, id };
  const copies = pending.tops.flatMap((top) => followCopy(top, pending.gitFolders?.[top]) ?? []);
  // Files that a commit's hooks have set aside would look lost. The call is ended at a later hook.
  if (pending.command && hook.call.action.kind !== "end" && copies.some((copy) => committerIn(copy) !== undefined))
    return [];
  const moved: Repository[] = [];
  const background = backgroundOf(hook, pending, how);
  for (const copy of copies) {
    const marks = pending.marks?.[copy.top];
    // If git fails, the scan below says why.
    const made =
      marks &&
      bestEffort(() => noteMade(copy, call.actor, pending, marks, { env: hook.call.env, timeout: GIT_TIMEOUT_MS }));
    // A repository may keep no reflog.
    if (made && repositoryAt(copy.top) && (made.hasMoved || (!marks.head.signature && marks.commit !== headOf(copy))))
      moved.push(copy);
    const [changed, unforeseen] = hook.inRecord(copy, (record): [string[], string[]] => {
      if (background) {
        record.scan();
        record.toBackground(call);
        return [[], []];
      }
      const foreseen = record.calls().find((each) => each.actor === call.actor && each.id === id)?.paths ?? [];
      // An agent that has after-events sends none for a tool that the person declined.
      const mayNotHaveRun = !how.seen && !pending.background && presence.agent.hasAfterEvents;
      const paths = record.close([call], { seen: how.seen, mayNotHaveRun });
      return [paths, surprises(hook, record, paths, foreseen)];
    });
    // The entry may hold another worktree's lines. Its record must look while this call still shows who took it.
    for (const other of made?.hasTakenStash ? worktreesOf(copy) : []) {
      if (!other.missing && other.top !== copy.top)
        hook.inRecord(other, (record) => scanUnlessCommitting(record, other, []));
    }
    const workspace = pending.command?.includes("release") && hook.workspaces.workspaceAt(copy.top);
    if (workspace) collectReleased(copy, workspace, call.actor);
    await reportHeld(hook, copy, unforeseen);
    if (changed.length > 0 && worktreesOf(copy).length > 1) {
      await (await import("../conflicts/notice.js")).announceConflicts(copy, call.actor, changed, hook.call.env);
    }
  }
  hook.update(presence, (agent) => {
    if (background) agent.calls[id] = { ...pending, background, maySwitch: undefined, marks: undefined };
    else delete agent.calls[id];
    for (const copy of pending.maySwitch ? copies : []) agent.branches[copy.top] = branchOf(copy) ?? "";
  });
  return moved;
}

/** A linked worktree is followed if the command moved it, and still has its record if the command removed it. */
function followCopy(top: string, gitFolder: string | undefined): Repository | undefined {
  if (!gitFolder || repositoryAt(top)) return repositoryAround(top);
  const commonFolder = resolve(gitFolder, "..", "..");
  const worktrees = worktreesOf({ top, gitFolder: commonFolder, commonFolder });
  return worktrees.find((each) => each.gitFolder === gitFolder) ?? { top, gitFolder, commonFolder };
}

/** Whether a command goes on in the background. That matters only if it was foreseen to write files. */
function backgroundOf(
  hook: Hook,
  pending: PendingCall,
  how: { seen: boolean; running?: boolean },
): PendingCall["background"] {
  const { action } = hook.call;
  const { command, writes, detaches } = pending;
  if (!command || !writes || pending.background) return undefined;
  const isListed = action.kind === "end" && action.running?.some((text) => text.startsWith(command));
  const mayGoOn = how.running || detaches || (action.kind === "end" && !hook.call.callsInTurn);
  const process = mayGoOn || isListed ? runner(command) : undefined;
  return process || how.running || isListed ? { process } : undefined;
}

/** The changed files that were not foreseen, except those reported as losses and those another agent may have written. */
function surprises(hook: Hook, record: ChangeRecord, changed: string[], foreseen: string[]): string[] {
  const named = new Set(foreseen);
  const folders = foreseen.filter(isFolder);
  const lost = new Set(record.newLosses.map(({ path }) => path));
  const isShared = (path: string): boolean =>
    record.changes([path]).some(({ authors }) => authors.includes(hook.call.actor) && authors.length > 2);
  return changed.filter(
    (path) =>
      !named.has(path) && !lost.has(path) && !folders.some((folder) => path.startsWith(folder)) && !isShared(path),
  );
}

/** Tells both sides that a command has changed files which another holds. */
async function reportHeld(hook: Hook, copy: Repository, paths: string[]): Promise<void> {
  const workspace = paths.length > 0 ? hook.workspaces.workspaceAt(copy.top) : undefined;
  if (!workspace) return;
  const { actor, cwd } = hook.call;
  const targets = paths.flatMap((path) => {
    const target = hook.workspaces.locate(join(copy.top, path), { keepLink: true })?.target;
    return target ? { ...target, inCopy: path } : [];
  });
  const touches = targets.map(({ path }): Touch => ({ path, kind: "discard" }));
  const yielding = new AgentSituation(copy, { actor }, hook.now).yielding(false);
  const verdict = await hook.ask(workspace, { op: "report", touches, yielding, overwrites: [] });
  const hit = blockedAmong(targets, verdict?.held ?? []).map(([target, { claimed_by: holder }]) => ({
    path: (target as (typeof targets)[number]).inCopy,
    holder,
  }));
  if (hit.length === 0) return;
  postNotice(copy, actor, texts.changedHeldFiles(hit, texts.commandIn(copy.top, cwd)));
  for (const holder of new Set(hit.map((each) => each.holder))) {
    const theirs = hit.filter((each) => each.holder === holder).map(({ path }) => path);
    postNotice(copy, holder, texts.heldFilesChanged(actor, theirs));
  }
}

/** Ends the calls of others that will report no end, so that what comes later is not put down to them. */
export function endAbandonedCalls(record: ChangeRecord, situation: AgentSituation): void {
  const abandoned = record.calls().filter(({ actor, id }) => {
    const author = situation.authorNamed(actor);
    const background = author?.calls[id]?.background;
    return background?.process ? isGone(background.process) : author?.state === "ended" && id in author.calls;
  });
  if (abandoned.length > 0) record.close(abandoned, { seen: false });
}

/** What another has under way in these files. With `commits`, any edit counts that has only just been let through. */
export function busyWith(
  repository: Repository,
  record: ChangeRecord,
  situation: AgentSituation,
  { paths, commits }: { paths: string[]; commits: boolean },
): Busy | undefined {
  const now = Date.now();
  const wanted = new Set(paths);
  const folders = paths.filter(isFolder);
  for (const call of record.calls()) {
    const { actor, since, background: isBackground } = call;
    const agent = actor === situation.actor ? undefined : situation.authorNamed(actor);
    const held = agent && pathsUnderWay(repository, call, agent, now);
    if (!held) continue;
    if (call.commits && !isBackground && (now - since < STARTS_MS || runsGitCommit(repository))) return { actor };
    const isFreshEdit = commits && !call.isCommand && now - since < STARTS_MS;
    const path = held
      .filter((each) => !isFolder(each))
      .find((file) => isFreshEdit || wanted.has(file) || folders.some((folder) => file.startsWith(folder)));
    if (path !== undefined) return { actor, path, isBackground, isSettled: !isBackground && now - since > STARTS_MS };
  }
  return undefined;
}

/** The pre-commit framework sets changes aside before kiwi's guard can mark the copy as busy, so look for git itself. */
function runsGitCommit({ top }: Repository): boolean {
  return findProcesses((commandLine) => GIT_COMMIT.test(commandLine)).some(({ pid }) => (folderOf(pid) ?? top) === top);
}
