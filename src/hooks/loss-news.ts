/** Tells an agent of lines that it has lost or has taken from another, and shows the person what went by accident. */
import { join } from "node:path";
import { areRelated, isAtOrBelow, OUTSIDE } from "../core/actors.js";
import { type Repository, repositoryAt, worktreesOf } from "../git/repository.js";
import type { Loss, LossId } from "../record/losses.js";
import type { ChangeRecord } from "../record/record.js";
import { listAgents } from "../sessions/agents.js";
import { isAtWork } from "../sessions/at-work.js";
import { earlierSessions } from "../sessions/succession.js";
import type { Presence } from "./check-in.js";
import { MOST_MENTIONED } from "./gate.js";
import type { Hook } from "./hook.js";
import * as texts from "./loss-texts.js";
import { commandIn } from "./notice-texts.js";

interface Found {
  top: string;
  losses: LossId[];
}

export async function tellOfLosses(hook: Hook, presence: Presence, found: Found): Promise<void> {
  const { actor } = hook.call;
  const sessions = [actor, ...earlierSessions(presence.repository, actor)];
  const isOwn = (name: string): boolean => sessions.some((session) => isAtOrBelow(name, session));
  // Between an agent and its sub-agents, the only news is a sub-agent's overwrite or discard of the agent's own lines.
  const isOwnDoing = ({ authors, by, report }: Loss): boolean =>
    (by.includes(actor) && !authors.every(isOwn)) ||
    (by.some(isOwn) &&
      by.every((name) => isOwn(name) || name === OUTSIDE) &&
      (report !== "listed" || !authors.includes(actor)));
  const others = listAgents(presence.repository, hook.now).filter((other) => !areRelated(other.actor, actor));
  const isAlone = others.length === 0;
  // A command such as `sed -i s/a/b/` passes beside a working agent's lines, in the hope that it misses them.
  const isWorking = (name: string): boolean => others.some((other) => other.actor === name && isAtWork(other.state));

  await withLosses(hook, presence, found, (record, advice) => {
    const losses = record.findLosses(found.losses);
    const suffered = losses.filter(
      (loss) => loss.authors.some(isOwn) && !isOwnDoing(loss) && !(isAlone && loss.report === "mentioned"),
    );
    const quote = suffered[0] && suffered[0].how !== "committed" ? record.quoteLoss(suffered[0]) : "";
    if (suffered.length > 0) hook.say(texts.linesLost(suffered, quote, advice));
    const caused = losses.filter(
      ({ by, authors, report }) =>
        by.some(isOwn) &&
        report !== "mentioned" &&
        authors.some((name) => !isOwn(name) && (name !== OUTSIDE || report === "listed")),
    );
    const surprising = caused.filter(
      ({ foreseen, how, authors }) => !foreseen || (how === "overwritten" && authors.some(isWorking)),
    );
    if (surprising.length > 0) hook.say(texts.linesHarmed(surprising, advice));
    return caused;
  });
}

/** Shows the person new accidents. Every agent has this notice, and only the first to get here shows them. */
export async function showAccidents(hook: Hook, presence: Presence, found: Found): Promise<void> {
  await withLosses(hook, presence, found, (record, advice) => {
    const accidents = record.takeDue("show").filter(({ report, returned }) => report === "listed" && !returned);
    if (accidents.length > 0) hook.tellPerson(texts.accidents(accidents, advice));
    return [];
  });
}

/** Scans the files first, in case the lines are back. The losses that `tell` returns are logged as overwrites. */
async function withLosses(
  hook: Hook,
  { repository }: Presence,
  { top, losses }: Found,
  tell: (record: ChangeRecord, advice: texts.Advice) => Loss[],
): Promise<void> {
  // A removed worktree's lines are restored in another copy.
  const copy =
    repositoryAt(top) ?? repositoryAt(repository.top) ?? worktreesOf(repository).find((each) => !each.missing);
  if (!copy) return;
  const run = commandIn(copy.top, hook.call.cwd);
  const unlogged = hook.inRecord(copy, (record) => {
    record.scan(losses.slice(0, MOST_MENTIONED).map(({ path }) => path));
    return [...tell(record, { run, remedies: record.remedies }), ...record.takeDue("log")];
  });
  await logLosses(hook, copy, unlogged);
}

async function logLosses(hook: Hook, { top }: Repository, losses: Loss[]): Promise<void> {
  const workspace = losses.length > 0 ? hook.workspaces.workspaceAt(top) : undefined;
  if (!workspace) return;
  const overwrites = losses.slice(0, MOST_MENTIONED).flatMap(({ path, authors, by, how }) => {
    const claimPath = hook.workspaces.claimPathOf(join(top, path));
    const holder = authors.find((name) => name !== OUTSIDE && !by.includes(name)) ?? OUTSIDE;
    const detail = by.length > 1 ? `${how} while its command ran` : how;
    return claimPath ? { path: claimPath, holder, detail, by_outside: by.join() === OUTSIDE } : [];
  });
  await hook.ask(workspace, { op: "report", touches: [], overwrites });
}
