/**
 * Judges a tool by the lines that it could harm in one copy. Under the record's lock it keeps the files as they are, asks
 * the policy, and opens the call. An open call keeps others' writes off its files, so of two agents that ask at once the
 * second waits.
 */

import fs from "node:fs";
import { join } from "node:path";
import { digest } from "../digest.js";
import { branchOf, type Repository } from "../git/repository.js";
import { movesFrom, type PastMove } from "../record/moves.js";
import type { ChangeRecord } from "../record/record.js";
import { holderOf } from "../sessions/agents.js";
import type { ForeseenWrite } from "../sessions/calls.js";
import { committerIn } from "../sessions/commit-marker.js";
import { type Busy, busyWith, EDIT_WAIT_MS, POLL_MS } from "../sessions/in-flight.js";
import { awaitsApproval } from "../sessions/needs.js";
import type { Glance } from "../shell/glance.js";
import { elapsedMs, sleep } from "../sleep.js";
import { callIdOf } from "./check-in.js";
import type { Action } from "./events.js";
import type { Hook } from "./hook.js";
import { localFilesAtRisk, localFilesWritten } from "./local-files.js";
import { foreseenWrites, type Plan } from "./plan.js";
import { EDITING, type Finding, fingerprintsOf, type Judgement, judge } from "./policy.js";
import type { Refused } from "./queue.js";
import * as refusals from "./refusal-texts.js";
import { risksOf } from "./risks.js";
import type { AgentSituation } from "./situation.js";

const COMMAND_LENGTH = 500;

export type Before = Extract<Action, { kind: "before" }>;

/** The decision on a tool in one copy, as far as uncommitted lines go. */
export interface Admission {
  plan: Plan;
  yielding: string[];
  situation?: AgentSituation;
  judgement?: Judgement;
  /** Why it may not run. With none, the call is open in the record, if there is one. */
  reasons: refusals.Reason[];
  /** For a refusal that is given only once: the fingerprints by which the repeated call will pass. */
  once?: string[];
  /** The files to queue for, if this refusal is final. */
  refused?: Refused[];
}

export async function admit(hook: Hook, plan: Plan, action: Before, seen: Glance): Promise<Admission> {
  const { repository } = plan;
  if (!repository) return { plan, yielding: [], reasons: [] };
  hook.presenceIn(repository);
  for (const deadline = elapsedMs() + EDIT_WAIT_MS; ; await sleep(POLL_MS)) {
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
        yielding: hook.situationIn(repository).yielding(true),
        reasons: [refusals.busy(outcome)],
        refused: outcome.isBackground
          ? [{ file: join(repository.top, outcome.path ?? ""), holder: outcome.actor }]
          : undefined,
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
  const { agent } = hook.presenceIn(repository);
  const situation = hook.situationIn(repository);
  const isCommand = tool.kind === "shell" || tool.kind === "unknown";
  const foreseen = foreseenWrites(plan);
  const paths = foreseen.map(({ path }) => path);
  const commits = steps.some(({ effect }) => effect.kind === "commit");
  const busy = steps.length > 0 ? busyWith(record, actor, { paths, commits }) : undefined;
  if (busy && !busy.isSettled) return busy;
  // While a commit's hooks run, the files may not show what is really in them.
  if (!committer) record.scan(isCommand ? undefined : [...paths, ...exposedFiles(record, actor)]);

  const risks = [...risksOf(record, steps, agent), ...localFilesAtRisk(hook, repository, steps)];
  const judgement = judge(situation, risks);
  // If the record has a problem, such as a file too large to keep, a working agent keeps its claim on the whole file.
  const yielding = situation.yielding(workspace.config.shareFiles && (isCommand || record.problems.length === 0));
  yielding.push(...waitingForApproval(record, situation, paths));
  const admission = { plan, situation, judgement, yielding, reasons: [] };
  const moves = movedAway(repository, foreseen, situation);
  const isFinal = judgement.decision === "refuse";
  if (busy && !isFinal) return busy;
  if (judgement.decision !== "pass" || moves.length > 0) {
    const once = [...fingerprintsOf(judgement.against), ...moves.map(fingerprintOfMove)];
    // After `kiwi mv`, a write to the old path also looks like undoing a deletion. The refusal then names only the
    // move.
    const isExplained = !isFinal && judgement.against.every(({ risk }) => moves.some(({ from }) => from === risk.path));
    const reasons = [
      ...(moves.length > 0 ? [refusals.moved(moves)] : []),
      ...(isExplained ? [] : refusals.overLines(judgement, situation)),
    ];
    return { ...admission, reasons, ...(isFinal ? { refused: judgement.against.map(refusedFor) } : { once }) };
  }

  const { process, otherProcesses } = agent;
  const detaches = seen.detaches || (tool.kind === "shell" && tool.background);
  const takes = steps.flatMap(({ effect }) =>
    effect.kind === "take-stash" && effect.command !== "git stash apply" ? effect.stashes : [],
  );
  record.open({
    ...{ actor, id: callIdOf(action), byHook: true, isCommand, foreseen, commits },
    localFiles: localFilesWritten(hook, repository, tool, steps),
    process: otherProcesses || detaches ? undefined : process,
    ...(tool.kind === "shell" && {
      command: tool.command.slice(0, COMMAND_LENGTH),
      detaches,
      takes,
      maySwitch: seen.switches,
      marks: record.markReflogs(),
    }),
  });
  hook.update(repository, (agent) => {
    agent.top = repository.top;
    agent.branches[repository.top] ??= branchOf(repository) ?? "";
  });
  return admission;
}

function refusedFor({ risk, author }: Finding): Refused {
  return { file: risk.subject, holder: author, isEdit: EDITING.includes(risk.act) };
}

/** Those whose automatic claims on these files rest only on a call that the person has yet to approve. */
function waitingForApproval(record: ChangeRecord, { agents, actor }: AgentSituation, paths: string[]): string[] {
  return agents
    .filter((other) => other.asked?.isOpen && other.actor !== actor)
    .filter((other) =>
      record.calls().some((call) => call.actor === other.actor && awaitsApproval(record.repository, call)),
    )
    .filter((other) => !record.changes(paths).some(({ authors }) => authors.includes(other.actor)))
    .map(holderOf);
}

/**
 * More files to scan before an edit. Another's open command, such as an interactive shell, may have changed the
 * caller's.
 */
function exposedFiles(record: ChangeRecord, actor: string): string[] {
  if (!record.calls().some((call) => call.isCommand && call.actor !== actor)) return [];
  return record.changes().flatMap(({ path, authors }) => (authors.includes(actor) ? path : []));
}

/** The files to be written that another has moved, unless the caller has been told. */
function movedAway(repository: Repository, foreseen: ForeseenWrite[], situation: AgentSituation): PastMove[] {
  const written = foreseen.filter(({ how }) => how === "write" || how === "edit").map(({ path }) => path);
  const gone = written.filter((path) => !fs.existsSync(join(repository.top, path)));
  const moves = gone.length > 0 ? movesFrom(repository, gone, situation.startedAt) : [];
  return moves.filter((move) => move.actor !== situation.actor && !situation.refusedOnce.has(fingerprintOfMove(move)));
}

function fingerprintOfMove(move: PastMove): string {
  return digest(JSON.stringify(move));
}
