/** Ends an agent's open calls, so that the record sees what they did, and tells whom that concerns. */

import { join } from "node:path";
import { bestEffort } from "../attempt.js";
import { blockedAmong } from "../core/refusals.js";
import { branchOf, headOf, type Repository, repositoryAt, worktreesOf } from "../git/repository.js";
import { groupBy } from "../maps.js";
import { isFolder, pathIn } from "../record/paths.js";
import type { ChangeRecord } from "../record/record.js";
import { runnerOf } from "../sessions/agents.js";
import { agentCalls, callState, type OpenCall, overtakes, pathsOf } from "../sessions/calls.js";
import { committerIn } from "../sessions/commit-marker.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { postNotice } from "../sessions/inbox.js";
import { noteMade } from "../sessions/makers.js";
import { wasAskedAbout } from "../sessions/needs.js";
import { collectReleased } from "../sessions/releases.js";
import type { Glance } from "../shell/glance.js";
import type { ResolvedPath } from "../workspace/paths.js";
import { callAgeMs, isGone } from "../workspace/processes.js";
import { callIdOf, type Presence } from "./check-in.js";
import type { Touch } from "./gate.js";
import type { Hook } from "./hook.js";
import { noteLocalFiles } from "./local-files.js";
import * as texts from "./notice-texts.js";

/** Between a tool's end and its hook lie the agent's own delay, and the start of this process. */
const HOOK_DELAY_MS = 500;
const LONGEST_START_UP_MS = 2000;
const GIT_TIMEOUT_MS = 3000;

/** Ends the call that this hook comes after, and any that it shows to be over. Gives the copies where they moved HEAD or the stash. */
export async function endCalls(hook: Hook, seen: Glance): Promise<Repository[]> {
  const { action, actor } = hook.call;
  const after = action.kind === "after" && !seen.harmless ? action : undefined;
  const moved: Repository[] = [];
  for (const presence of hook.presences) {
    if (presence.agent.calls) moveOlderCalls(hook, presence);
    if (hook.waitedMs > 0) cancelFirstTry(hook, presence);
    const calls = agentCalls(presence.repository, actor);
    const isReported = (call: OpenCall): boolean => after !== undefined && call.id === callIdOf(after);
    const runsBeside = (call: OpenCall): boolean =>
      "tool" in action && !call.background && runnerOf(presence.repository, call) !== undefined;
    const isOver = (call: OpenCall): boolean =>
      callState(call, { now: hook.now, isGone, hook: hook.call }) === "over" && !runsBeside(call);
    // Calls without an id of their own may share one, and each report then ends the oldest in each copy.
    const reported = calls.filter(
      (call) => call === calls.find((each) => isReported(each) && each.gitFolder === call.gitFolder),
    );
    const unreported = calls.filter((call) => !isReported(call));
    const over = unreported.filter(isOver);
    for (const call of unreported.filter((each) => !over.includes(each) && overtakes(hook.call, each))) {
      hook.inRecord(copyOf(presence.repository, call), (record) => record.overtake(call));
    }
    for (const call of [...reported, ...over]) {
      const copy = copyOf(presence.repository, call);
      if (await endCall(hook, presence, copy, call, isReported(call) ? after : undefined)) moved.push(copy);
    }
  }
  return moved;
}

/** For a hook that runs again because its warm process died: cancels the call that the first try may have opened. */
function cancelFirstTry(hook: Hook, { repository }: Presence): void {
  const { action, actor } = hook.call;
  if (action.kind !== "before") return;
  for (const call of agentCalls(repository, actor).filter(({ id }) => id === callIdOf(action))) {
    hook.inRecord(copyOf(repository, call), (record) => record.cancel(call));
  }
}

/** Opening a record moves the calls that version 0.2 left open into its table. */
function moveOlderCalls(hook: Hook, presence: Presence): void {
  for (const top of new Set(Object.values(presence.agent.calls ?? {}).flatMap(({ tops }) => tops))) {
    hook.inRecord(repositoryAt(top) ?? presence.repository, () => {});
  }
  hook.update(presence.repository, (agent) => {
    agent.calls = undefined;
  });
}

/** Says whether the call moved HEAD or the stash. `report` is absent if no hook came after it. */
async function endCall(
  hook: Hook,
  presence: Presence,
  copy: Repository,
  call: OpenCall,
  report: { running?: boolean } | undefined,
): Promise<boolean> {
  const { actor, action, env } = hook.call;
  const { command, marks } = call;
  if (report) noteLocalFiles(hook, copy, call);
  // While git's commit hooks run, stashed changes would look lost. So the call is ended at a later hook.
  if (command && action.kind !== "end" && committerIn(copy) !== undefined) return false;
  const background = backgroundOf(hook, copy, call, report?.running);
  // If git fails, the scan below says why.
  const made = marks && bestEffort(() => noteMade(copy, call, marks, { env, timeout: GIT_TIMEOUT_MS }));
  if (call.maySwitch) {
    hook.update(presence.repository, (agent) => {
      agent.branches[copy.top] = branchOf(copy) ?? "";
    });
  }
  // A popped stash entry may hold another worktree's lines. Scan there now, while the open call shows who took it.
  for (const other of made?.hasTakenStash ? worktreesOf(copy) : []) {
    if (!other.missing && other.top !== copy.top) hook.inRecord(other, (record) => scanUnlessCommitting(record, []));
  }
  const began = wasAskedAbout(presence.agent, call) ? beginningOf(hook, report !== undefined) : undefined;
  const [changed, unforeseen] = hook.inRecord(copy, (record): [string[], string[]] => {
    if (background) {
      record.scan();
      record.toBackground(call, background.process);
      return [[], []];
    }
    // No hook comes after a tool that the person declined.
    const mayNotHaveRun = !report && !call.background;
    const paths = record.close([call], { seen: report !== undefined, mayNotHaveRun, began });
    return [paths, surprises(hook, record, paths, pathsOf(call))];
  });
  const workspace = command && hook.workspaces.workspaceAt(copy.top);
  if (workspace) collectReleased(copy, workspace, actor);
  await reportHeld(hook, copy, unforeseen);
  if (changed.length > 0 && worktreesOf(copy).length > 1) {
    await (await import("../conflicts/notice.js")).announceConflicts(copy, actor, changed, env);
  }
  if (!made || !repositoryAt(copy.top)) return false;
  // A repository may keep no reflog.
  return made.hasMoved || (!marks.head.signature && marks.commit !== headOf(copy));
}

/** For a call that needed approval: the earliest time at which it can have started, if this hook shows that. */
function beginningOf({ call: { action }, now, waitedMs }: Hook, isReported: boolean): number | undefined {
  if (action.kind === "end" && action.declined) return now;
  if (action.kind !== "after" || !isReported || action.ranMs === undefined) return undefined;
  return now - waitedMs - Math.min(callAgeMs(), LONGEST_START_UP_MS) - HOOK_DELAY_MS - action.ranMs;
}

/** The copy of a call. A linked worktree is followed if the command moved it, and still has its record if it was removed. */
function copyOf(repository: Repository, { top, gitFolder }: { top: string; gitFolder: string }): Repository {
  const isIt = (copy: Repository | undefined): boolean => copy?.gitFolder === gitFolder;
  if (isIt(repository)) return repository;
  return [repositoryAt(top)].find(isIt) ?? worktreesOf(repository).find(isIt) ?? { ...repository, top, gitFolder };
}

/** Whether a command goes on in the background. That matters only if it was foreseen to write files. */
function backgroundOf(hook: Hook, copy: Repository, call: OpenCall, running = false): OpenCall["background"] {
  const { action, callsInTurn } = hook.call;
  const { command, foreseen, detaches } = call;
  if (!command || foreseen.length === 0 || call.background) return undefined;
  const isKnown = running || (action.kind === "end" && action.running?.some((text) => text.startsWith(command)));
  const mayGoOn = isKnown || detaches || (action.kind === "end" && !callsInTurn);
  const process = mayGoOn ? runnerOf(copy, call) : undefined;
  return process || isKnown ? { process } : undefined;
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
  const files = paths.map((path) => join(copy.top, path));
  const targets = hook.workspaces.targetsOf(files, { keepLink: true });
  const touches = targets.map(({ path }): Touch => ({ path, kind: "discard" }));
  const yielding = hook.situationIn(copy).yielding(false);
  const verdict = await hook.ask(workspace, { op: "report", touches, yielding, overwrites: [] });
  const hit = blockedAmong(targets, verdict?.held ?? []).map(([target, { claimed_by: holder }]) => ({
    path: pathIn(copy, (target as ResolvedPath).file),
    holder,
  }));
  if (hit.length === 0) return;
  postNotice(copy, actor, texts.changedHeldFiles(hit, texts.commandIn(copy.top, cwd)));
  for (const [holder, held] of groupBy(hit, (each) => each.holder)) {
    const theirs = held.map(({ path }) => path);
    postNotice(copy, holder, texts.heldFilesChanged(actor, theirs));
  }
}
