/** Decides whether a tool may run: first by the lines in each copy that it reaches, then by the claims in the store. */

import fs from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { type Repository, repositoryAround, repositoryAt } from "../git/repository.js";
import { postNotice } from "../sessions/inbox.js";
import { noteVisit } from "../sessions/visits.js";
import type { Effect } from "../shell/effects.js";
import type { Glance } from "../shell/glance.js";
import { realPath } from "../workspace/stat.js";
import { type Admission, admit, type Before } from "./admit.js";
import { callIdOf } from "./check-in.js";
import type { Verdict, WriteRequest } from "./gate.js";
import type { Hook } from "./hook.js";
import { takeSwitches, tellOfVerdict } from "./news.js";
import * as notices from "./notice-texts.js";
import { effectsOf, type Plan, Planner } from "./plan.js";
import { fingerprintsOf } from "./policy.js";
import { joinQueue, leaveQueue } from "./queue.js";
import * as refusals from "./refusal-texts.js";

/** A script of these kinds is read when it is run, if the agent wrote it. */
const SCRIPT = /\.(?:py|[cm]?[jt]s)$/;

/** Gives the text that refuses the tool, if there is any reason to. */
export async function beforeTool(hook: Hook, action: Before, seen: Glance): Promise<string | undefined> {
  const { tool } = action;
  const { actor, cwd, env } = hook.call;
  const planner = new Planner(hook.workspaces);
  const memos = hook.presences[0] && hook.memosIn(hook.presences[0].repository);
  const effects = await effectsOf(tool, hook.call, (path) => memos?.hasOrInherits("script", realPath(path)) === true);
  for (const effect of effects) planner.add(effect);
  if (tool.kind === "shell") planner.addCommand(tool.command, resolve(cwd, tool.folder ?? ""));
  if (tool.kind === "unknown") planner.include(resolve(cwd));
  const plans = planner.finish(env);
  if (plans.length === 0) return void memos?.add("script", scriptsWritten(effects));
  if (tool.kind === "unknown") hook.tellPerson(notices.unknownTool(tool.name));
  if (tool.kind === "edit" && tool.searches && !isAbsolute(tool.path) && !fs.existsSync(resolve(cwd, tool.path))) {
    return refusals.refusalText([refusals.unclearPath(tool.path)]);
  }
  // The model reads a notice only after the tool has run. So if a commit would land on another branch, it is refused.
  const commits = tool.kind === "shell" && /\b(?:git|kiwi)\b.*\bcommit\b/s.test(tool.command);
  const isTooLate = commits || (!hook.call.hearsContext && plans.some(({ steps }) => steps.length > 0));
  const switches = isTooLate ? takeSwitches(hook) : [];
  const strayed = plans.flatMap((plan) => strayedInto(hook, plan) ?? []);
  const reasons = [
    ...(switches.length > 0 ? [refusals.switched(switches)] : []),
    ...strayed.map(({ startedIn, repository }) => refusals.otherCopy(startedIn, repository.top)),
  ];

  const admissions: Admission[] = [];
  for (const plan of plans) {
    noteIfAway(hook, plan);
    admissions.push(await admit(hook, plan, action, seen));
  }
  reasons.push(...admissions.flatMap((admission) => admission.reasons));
  // A tool that reaches several workspaces is first checked in all, so that a refusal leaves no claim in any.
  if (reasons.length > 0 || admissions.length > 1) reasons.unshift(...(await checkClaims(hook, admissions)));
  if (reasons.length === 0) reasons.push(...(await takeClaims(hook, admissions)));
  if (reasons.length === 0) {
    for (const admission of admissions) notePassed(hook, admission);
    return void memos?.add("script", scriptsWritten(effects));
  }

  // A refusal that is given once counts as given only if no reason is final, since only then is a repeat asked for.
  const isOnce = reasons.every((reason) => reason.isOnce);
  for (const { repository } of isOnce ? strayed : []) hook.memosIn(repository).add("otherCopy", [repository.top]);
  for (const { plan, reasons: own, refused = [], once = [] } of admissions) {
    if (!plan.repository) continue;
    // This copy opened the call, and then a claim or another copy refused it.
    if (own.length === 0) hook.inRecord(plan.repository, (record) => record.cancel({ actor, id: callIdOf(action) }));
    joinQueue(hook, plan.repository, refused);
    if (isOnce) hook.memosIn(plan.repository).add("refused", once);
  }
  return refusals.refusalText(reasons);
}

/** Asks the store about claims without taking any, and logs refusals over lines. */
async function checkClaims(hook: Hook, admissions: Admission[]): Promise<refusals.Reason[]> {
  const reasons: refusals.Reason[] = [];
  for (const admission of admissions) {
    const against = refusals.mentionsOf(admission.judgement?.against ?? [], hook.workspaces);
    const verdict = await askAbout(hook, admission, { refusals: against }, { claims: false });
    if (verdict?.held.length) reasons.push(refuseAsHeld(hook, admission, verdict));
  }
  return reasons;
}

async function takeClaims(hook: Hook, admissions: Admission[]): Promise<refusals.Reason[]> {
  for (const admission of admissions) {
    const overrides = refusals.mentionsOf(admission.judgement?.repeated ?? [], hook.workspaces);
    const verdict = await askAbout(hook, admission, { overrides }, { claims: true });
    if (verdict?.held.length) return [refuseAsHeld(hook, admission, verdict)];
    if (verdict?.lost.length && !hook.call.hearsContext) return [refusals.lostClaim(verdict.lost)];
    if (verdict) tellOfVerdict(hook, admission.plan.repository, verdict);
  }
  return [];
}

/** An agent that started in a linked worktree seldom means to write in another copy. It is told once for each. */
function strayedInto(
  hook: Hook,
  { repository, steps }: Plan,
): { startedIn: string; repository: Repository } | undefined {
  const startedIn = repository && steps.length > 0 && hook.presenceIn(repository).agent.startedIn;
  if (!startedIn || startedIn === repository.top) return undefined;
  const home = repositoryAt(startedIn);
  const isLinked = home !== undefined && home.gitFolder !== home.commonFolder;
  return isLinked && !hook.memosIn(repository).has("otherCopy", repository.top) ? { startedIn, repository } : undefined;
}

function scriptsWritten(effects: Effect[]): string[] {
  return effects.flatMap((effect) =>
    effect.kind === "write" && effect.whole && !effect.copies && SCRIPT.test(effect.path) ? realPath(effect.path) : [],
  );
}

async function askAbout(
  hook: Hook,
  { plan, yielding, situation }: Admission,
  mentions: Pick<WriteRequest, "refusals" | "overrides">,
  { claims }: { claims: boolean },
): Promise<Verdict | undefined> {
  const { workspace } = plan;
  if (plan.touches.length === 0 && !mentions.refusals?.length && !mentions.overrides?.length) return undefined;
  await situation?.releaseEnded((request) => hook.ask(workspace, request));
  const touches = plan.touches.map((touch) =>
    touch.kind === "claim" && !claims ? { ...touch, kind: "check" as const } : touch,
  );
  return hook.ask(workspace, { op: "write", touches, yielding, ...mentions });
}

function refuseAsHeld(hook: Hook, { plan }: Admission, verdict: Verdict): refusals.Reason {
  const { repository, workspace, touches } = plan;
  const wipes = touches.some(({ kind }) => kind === "wipe");
  if (repository && !wipes) {
    const files = touches.filter(({ kind }) => kind === "claim").map(({ path }) => path);
    const refused = verdict.held.flatMap((claim) => {
      const { path: held, claimed_by: holder } = claim;
      return files
        .filter((path) => path === held || held === "./" || (held.endsWith("/") && path.startsWith(held)))
        .map((path) => ({ file: join(workspace.root, path), holder, claim }));
    });
    joinQueue(hook, repository, refused);
  }
  return refusals.overClaims(verdict, touches);
}

function notePassed(hook: Hook, { plan, situation, judgement }: Admission): void {
  const { repository, steps, touches } = plan;
  if (!repository || !situation || !judgement || steps.length === 0) return;
  const { repeated } = judgement;
  // A refused commit stays noted after it passes: the commit guard judges it again, and a failed one may be retried.
  const spent = repeated.filter(({ risk }) => risk.act !== "commit" && risk.act !== "rewrite");
  hook.memosIn(repository).delete("refused", fingerprintsOf(spent));
  for (const { risk, author } of repeated.filter((each) => each.risk.path === undefined)) {
    postNotice(repository, author, notices.historyTaken(hook.call.actor, risk));
  }
  hook.update(repository, (agent) => {
    if (touches.some(({ kind }) => kind === "claim")) agent.renewedAt = hook.now;
  });
  const written = steps.flatMap(({ effect, path }) => (effect.kind === "write" ? path : []));
  leaveQueue(hook, repository, situation, written);
}

/** The end of a turn must also reach a store or a repository other than the one where the session was started. */
function noteIfAway({ call: { actor, cwd, home = cwd }, workspaces }: Hook, { workspace, repository }: Plan): void {
  const top = repository?.top ?? workspace.root;
  if (home === top) return;
  const folder = realPath(resolve(home));
  const isSameStore = workspaces.workspaceAt(folder)?.stateFolder === workspace.stateFolder;
  if (!isSameStore || repositoryAround(folder)?.commonFolder !== repository?.commonFolder) noteVisit(actor, top);
}
