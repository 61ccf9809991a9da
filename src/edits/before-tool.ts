/**
 * Decides whether a tool may run. For each copy that it reaches:
 *
 * 1. Under the record's lock: keep the files as they are, judge the lines at risk, and open the call. An open call keeps
 *    others' writes off its files, so of two agents that ask at once the second waits.
 * 2. Ask the store for the automatic claims. If it refuses, the call is taken back.
 */
import fs from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { PendingCall } from "../changes/agents.js";
import { markReflogs } from "../changes/makers.js";
import type { ChangeRecord } from "../changes/model.js";
import { movesFrom } from "../changes/moves.js";
import { postNotice } from "../changes/notices.js";
import { LIMITS } from "../core/limits.js";
import { digest } from "../digest.js";
import { branchOf, type Repository } from "../git/repository.js";
import { elapsedMs, sleep } from "../sleep.js";
import { type Busy, busyWith, committerIn, endAbandonedCalls } from "./calls.js";
import { callIdOf } from "./check-in.js";
import type { Action } from "./events.js";
import { type Mention, MOST_MENTIONED, type Touch, type Verdict, type WriteRequest } from "./gate.js";
import type { Hook } from "./hook.js";
import { releaseEnded } from "./lifecycle.js";
import { joinLine, leaveLine } from "./line.js";
import { takeSwitches, tellOfVerdict } from "./news.js";
import * as notices from "./notice-texts.js";
import { effectsOf, foreseenWrites, type Plan, Planner } from "./plan.js";
import { type Act, type Finding, fingerprintOf, type Judgement, judge } from "./policy.js";
import * as refusals from "./refusal-texts.js";
import { risksOf, type WorkAtRisk } from "./risks.js";
import type { Glance } from "./shell/glance.js";
import { AgentSituation } from "./situation.js";
import { noteVisit } from "./touched-workspaces.js";

const BUSY_WAIT_MS = 3000;
const POLL_MS = 40;
const COMMAND_LENGTH = 500;
const MOST_UNSEEN = 1000;
const MAY_SWITCH = /\b(?:git|gh|gt|jj)\b.*\b(?:switch|checkout|co|branch|rebase|bisect|pull|worktree|symbolic-ref)\b/s;
const MAY_COMMIT = /\b(?:git|kiwi)\b.*\b(?:commit|stash|cherry-pick|revert|rebase|pull)\b/s;
/** These take lines out of a file, whatever they were. */
const DESTRUCTIVE: Act[] = ["replace", "delete", "discard"];

type Before = Extract<Action, { kind: "before" }>;

/** How a tool stands with the lines in one copy. */
interface Admission {
  plan: Plan;
  yielding: string[];
  situation?: AgentSituation;
  judgement?: Judgement<WorkAtRisk>;
  /** Why it may not run. Otherwise the call is open in the record, if there is one. */
  refusal?: string;
  /** The fingerprints to note, if this refusal is given and is given only once. */
  once?: string[];
}

/** Gives the reason to refuse the tool, if there is one. */
export async function beforeTool(hook: Hook, action: Before, seen: Glance): Promise<string | undefined> {
  const { tool } = action;
  const { cwd, env } = hook.call;
  const planner = new Planner(hook.places);
  for (const effect of await effectsOf(tool, cwd)) planner.add(effect);
  if (tool.kind === "shell") planner.addCommand(tool.command, resolve(cwd, tool.folder ?? ""));
  if (tool.kind === "unknown") planner.include(resolve(cwd));
  const plans = planner.finish(env);
  if (plans.length === 0) return undefined;
  if (tool.kind === "unknown") hook.warn(notices.unknownTool(tool.name));
  if (tool.kind === "edit" && tool.searches && !isAbsolute(tool.path) && !fs.existsSync(resolve(cwd, tool.path))) {
    return refusals.unclearPath(tool.path);
  }
  // What a hook says about a tool that it lets through is read only after the tool has run.
  const commits = tool.kind === "shell" && /\b(?:git|kiwi)\b.*\bcommit\b/s.test(tool.command);
  const isTooLate = commits || (!hook.call.hearsContext && plans.some(({ steps }) => steps.length > 0));
  const switches = isTooLate ? takeSwitches(hook) : [];
  if (switches.length > 0) return refusals.switched(switches);

  const admissions: Admission[] = [];
  let refusal: string | undefined;
  try {
    for (const plan of plans) {
      noteVisit(hook.call, plan, hook.places);
      const admission = await admit(hook, plan, action, seen);
      admissions.push(admission);
      if (admission.refusal) break;
    }
    refusal = await decide(hook, admissions);
    return refusal;
  } finally {
    if (refusal) for (const admission of admissions) takeBack(hook, admission, callIdOf(action));
  }
}

async function admit(hook: Hook, plan: Plan, action: Before, seen: Glance): Promise<Admission> {
  const { repository } = plan;
  if (!repository) return { plan, yielding: [] };
  hook.presenceIn(repository);
  for (const deadline = elapsedMs() + BUSY_WAIT_MS; ; await sleep(POLL_MS)) {
    const committer = committerIn(repository);
    const outcome: Admission | Busy =
      committer && plan.steps.length > 0
        ? { actor: committer }
        : hook.inRecord(repository, (record) =>
            tryAdmit(hook, { ...plan, repository }, record, { action, seen, committer }),
          );
    if ("plan" in outcome) return outcome;
    if (outcome.isBackground || elapsedMs() > deadline) {
      return {
        plan,
        yielding: new AgentSituation(repository, hook.call, hook.now).yielding(true),
        refusal: refusals.busy(outcome),
      };
    }
  }
}

function tryAdmit(
  hook: Hook,
  plan: Plan & { repository: Repository },
  record: ChangeRecord,
  { action, seen, committer }: { action: Before; seen: Glance; committer: string | undefined },
): Admission | Busy {
  const { repository, workspace, steps } = plan;
  const { actor } = hook.call;
  const { tool } = action;
  const presence = hook.presenceIn(repository);
  const situation = new AgentSituation(repository, { actor }, hook.now);
  const isCommand = tool.kind === "shell" || tool.kind === "unknown";
  const foreseen = foreseenWrites(plan);
  const paths = foreseen.map(({ path }) => path);
  const commits = steps.some(({ effect }) => effect.kind === "commit");
  // While a commit's hooks run, the files may not show what is really in them.
  if (!committer) {
    endAbandonedCalls(record, situation);
    const busy = steps.length > 0 && busyWith(repository, record, situation, { paths, commits });
    if (busy) return busy;
    record.scan(isCommand ? undefined : paths);
  }

  const judgement = judge(situation, risksOf(repository, record, steps, presence.agent.reads));
  // Lines that the record cannot follow are guarded by the claim alone.
  const yielding = situation.yielding(workspace.config.shareFiles && (isCommand || record.problems.length === 0));
  const admission = { plan, situation, judgement, yielding };
  if (judgement.decision !== "pass") {
    const once = judgement.decision === "once" ? judgement.against.map(({ risk }) => fingerprintOf(risk)) : undefined;
    return { ...admission, once, refusal: refusals.overLines(judgement, situation) };
  }
  const gone = foreseen.filter(
    ({ path, how }) => (how === "write" || how === "edit") && !fs.existsSync(join(repository.top, path)),
  );
  const moves =
    gone.length > 0
      ? movesFrom(
          repository,
          gone.map(({ path }) => path),
          situation.startedAt,
        )
      : [];
  const news = moves.filter((move) => move.actor !== actor && !situation.warned.has(digest(JSON.stringify(move))));
  if (news.length > 0)
    return { ...admission, once: news.map((move) => digest(JSON.stringify(move))), refusal: refusals.moved(news) };

  const id = callIdOf(action);
  const { process, otherProcesses } = presence.agent;
  const detaches = seen.detaches || (tool.kind === "shell" && tool.background);
  record.open({ actor, id, isCommand, foreseen, commits, process: otherProcesses || detaches ? undefined : process });
  hook.update(presence, (agent) => {
    const pending: PendingCall = agent.calls[id] ?? { since: hook.now, tops: [] };
    agent.calls[id] = pending;
    agent.top = repository.top;
    agent.branches[repository.top] ??= branchOf(repository) ?? "";
    pending.tops = [...new Set([...pending.tops, repository.top])];
    if (tool.kind !== "shell") return;
    pending.command = tool.command.slice(0, COMMAND_LENGTH);
    pending.writes ||= foreseen.length > 0 || undefined;
    pending.detaches = detaches || undefined;
    pending.maySwitch = MAY_SWITCH.test(tool.command) || undefined;
    if (MAY_COMMIT.test(tool.command))
      pending.reflogs = { ...pending.reflogs, [repository.top]: markReflogs(repository) };
  });
  return admission;
}

/** Puts the lines' verdicts to the store. Another's claim comes before any refusal over lines. */
async function decide(hook: Hook, admissions: Admission[]): Promise<string | undefined> {
  const refused = admissions.find(({ refusal }) => refusal);
  // Nothing is claimed in one workspace for a tool that the next would refuse.
  for (const admission of refused ? [refused] : admissions.length > 1 ? admissions : []) {
    const against = admission.judgement?.against ?? [];
    const verdict = await askAbout(
      hook,
      admission,
      { refusals: mentionsOf(hook, admission, against) },
      { claims: false },
    );
    if (verdict?.held.length) return refuseAsHeld(hook, admission, verdict);
  }
  if (refused) {
    const { plan, situation, judgement, once } = refused;
    if (once) situation?.warn(once);
    else if (plan.repository && judgement) joinLine(hook, plan.repository, linePlaces(judgement));
    return refused.refusal;
  }
  for (const admission of admissions) {
    const overrides = mentionsOf(hook, admission, admission.judgement?.repeated ?? []);
    const verdict = await askAbout(hook, admission, { overrides }, { claims: true });
    if (verdict?.held.length) return refuseAsHeld(hook, admission, verdict);
    if (verdict?.lost.length && !hook.call.hearsContext) return refusals.lostClaim(verdict.lost);
    if (verdict) tellOfVerdict(hook, admission.plan.repository, verdict);
  }
  for (const admission of admissions) notePassed(hook, admission);
  return undefined;
}

async function askAbout(
  hook: Hook,
  { plan, yielding, situation }: Admission,
  mentions: Pick<WriteRequest, "refusals" | "overrides">,
  { claims }: { claims: boolean },
): Promise<Verdict | undefined> {
  const { workspace, repository } = plan;
  if (plan.touches.length === 0 && !mentions.refusals?.length && !mentions.overrides?.length) return undefined;
  if (repository && situation) await releaseEnded(hook, workspace, repository, situation);
  const parts = inRequests(plan.touches);
  // A tool that is too large for one request is only checked, so that a refusal leaves no claims behind.
  const unclaimed = (touch: Touch): Touch => (touch.kind === "claim" ? { ...touch, kind: "check" } : touch);
  let verdict: Verdict | undefined;
  for (const part of parts) {
    const touches = claims && parts.length === 1 ? part : part.map(unclaimed);
    verdict = await hook.ask(workspace, { op: "write", touches, yielding, ...(part === parts.at(-1) && mentions) });
    if (!verdict || verdict.held.length > 0) break;
  }
  return verdict;
}

function inRequests(touches: Touch[]): Touch[][] {
  const parts: Touch[][] = [[]];
  let bytes = 0;
  for (const touch of touches) {
    const size = Buffer.byteLength(JSON.stringify(touch));
    if (bytes + size > LIMITS.bodyBytes / 2) [parts[parts.length], bytes] = [[], 0];
    parts.at(-1)?.push(touch);
    bytes += size;
  }
  return parts;
}

function mentionsOf(hook: Hook, { plan }: Admission, findings: Finding<WorkAtRisk>[]): Mention[] {
  return findings.slice(0, MOST_MENTIONED).map(({ risk, author }) => {
    const file = risk.path === undefined ? plan.workspace.root : risk.subject;
    const path = hook.places.locate(file, { keepLink: true })?.target?.path ?? "./";
    return { path, holder: author, detail: refusals.harmOf(risk) };
  });
}

function refuseAsHeld(hook: Hook, { plan }: Admission, verdict: Verdict): string {
  const { repository, workspace, touches } = plan;
  const wipes = touches.some(({ kind }) => kind === "wipe");
  if (repository && !wipes) {
    const files = touches.filter(({ kind }) => kind === "claim").map(({ path }) => path);
    const places = verdict.held.flatMap(({ path: held, claimed_by: holder }) =>
      files
        .filter((path) => path === held || held === "./" || (held.endsWith("/") && path.startsWith(held)))
        .map((path) => ({ file: join(workspace.root, path), holder })),
    );
    joinLine(hook, repository, places);
  }
  return refusals.overClaims(verdict, touches);
}

function linePlaces({ against }: Judgement<WorkAtRisk>): { file: string; holder: string; hasLines: true }[] {
  return against
    .filter(({ risk }) => risk.act === "quote" || risk.act === "alter" || risk.act === "replace")
    .map(({ risk, author }) => ({ file: risk.subject, holder: author, hasLines: true }));
}

function notePassed(hook: Hook, { plan, situation, judgement }: Admission): void {
  const { repository, steps, touches } = plan;
  if (!repository || !judgement || steps.length === 0) return;
  const { findings, repeated } = judgement;
  // The commit guard is yet to judge the same commit, and it may fail and be tried again.
  situation?.unwarn(repeated.filter(({ risk }) => risk.act !== "commit").map(({ risk }) => fingerprintOf(risk)));
  for (const { risk, author } of repeated.filter((each) => each.risk.path === undefined)) {
    postNotice(repository, author, notices.historyTaken(hook.call.actor, risk));
  }
  const unseen = findings.filter(
    ({ risk, standing }) => standing === "outside" && DESTRUCTIVE.includes(risk.act) && !risk.isRead,
  );
  hook.update(hook.presenceIn(repository), (agent) => {
    agent.unseen = [...new Set([...agent.unseen, ...unseen.map(({ risk }) => risk.subject)])].slice(-MOST_UNSEEN);
    leaveLine(
      agent,
      repository,
      steps.flatMap(({ effect, path }) => (effect.kind === "write" ? path : [])),
    );
    if (touches.some(({ kind }) => kind === "claim")) agent.renewedAt = hook.now;
  });
}

function takeBack(hook: Hook, { plan: { repository }, refusal }: Admission, id: string): void {
  if (!repository || refusal) return;
  hook.inRecord(repository, (record) => record.cancel({ actor: hook.call.actor, id }));
  hook.update(hook.presenceIn(repository), (agent) => {
    delete agent.calls[id];
  });
}
