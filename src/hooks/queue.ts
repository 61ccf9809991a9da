/** An agent that was refused an edit is queued for the file: the holder hears of that, and the agent hears when it is free. */

import { join } from "node:path";
import { listed, type NumberedLine } from "../authorship/describe.js";
import type { Claim } from "../core/model.js";
import { blockedAmong } from "../core/refusals.js";
import { headOf, type Repository } from "../git/repository.js";
import { tryGit } from "../git/run.js";
import { pathIn } from "../record/paths.js";
import type { ChangeRecord } from "../record/record.js";
import { holderOf, liveAgents, type WantedFile } from "../sessions/agents.js";
import { busyWith } from "../sessions/in-flight.js";
import { hasNotices, postWaiter } from "../sessions/inbox.js";
import { wantedBy } from "../sessions/needs.js";
import type { Touch } from "./gate.js";
import type { Hook } from "./hook.js";
import { workAt } from "./risks.js";
import type { AgentSituation } from "./situation.js";

const MOST_QUEUED = 20;
const LONGEST_COMMITTED = 2000;
const WILL_BE_WOKEN = "You will be told when it is free, even if you end your turn: kiwi then wakes you.";

export interface Refused {
  file: string;
  holder: string;
  /** The holder's claim that is in the way. With none, its lines or its command are. */
  claim?: Claim;
  /** False if the agent only wanted to delete the file, say. It is then not queued, and neither side gets a notice. */
  isEdit?: boolean;
}

export function joinQueue(hook: Hook, repository: Repository, refused: Refused[]): void {
  if (refused.length === 0) return;
  const { top } = repository;
  const head = headOf(repository);
  const unqueued: WantedFile[] = [];
  hook.update(repository, (agent) => {
    for (const { file, holder, claim, isEdit = true } of refused.slice(0, MOST_QUEUED)) {
      const path = pathIn(repository, file);
      const known = agent.queued.find((each) => each.top === top && each.path === path);
      const wanted = known ?? { top, path, since: hook.now, head, authors: [] };
      if (!known) (isEdit ? agent.queued : unqueued).push(wanted);
      if (!claim && !wanted.authors.includes(holder)) wanted.authors.push(holder);
      const note = { waiter: agent.actor, path, claim: claim?.auto ? undefined : claim?.path, isQueued: true };
      if (isEdit) postWaiter(repository, holder, note);
    }
    agent.queued = agent.queued.slice(-MOST_QUEUED);
  });
  hook.memosIn(repository).add("wanted", unqueued);
  if (refused.some(({ isEdit = true }) => isEdit) && isToBeWoken(hook)) hook.say(WILL_BE_WOKEN);
}

/** Whether the agent is queued for a file, and will hear that it is free even if it has ended its turn by then. */
export function isToBeWoken({ call, presences, workspaces, now }: Hook): boolean {
  const wanted = presences.flatMap(({ agent }) => (agent.wasWoken ? [] : wantedBy(agent, now)));
  return wanted.some(({ top }) => workspaces.workspaceAt(top)?.config.wake) && call.canWake?.() === true;
}

/** After a write that passed. The agent stays queued if the lines that it was refused for are still in the way. */
export function leaveQueue(hook: Hook, repository: Repository, situation: AgentSituation, written: string[]): void {
  const { agent } = hook.presenceIn(repository);
  const queued = agent.queued.filter(({ top, path }) => top === repository.top && written.includes(path));
  if (queued.length === 0) return;
  const free = hook.inRecord(repository, (record) =>
    queued.filter((wanted) => authorsInTheWay(record, situation, wanted).length === 0).map(fileOf),
  );
  hook.update(repository, (agent) => {
    agent.queued = agent.queued.filter((wanted) => !free.includes(fileOf(wanted)));
  });
}

/**
 * Who still keeps an agent from a file that it wants: whoever writes it in the background, or else the
 * authors that it was refused for, until their lines are committed, released or idle.
 */
export function authorsInTheWay(
  record: ChangeRecord,
  situation: AgentSituation,
  { path, authors }: WantedFile,
): string[] {
  const busy = busyWith(record, situation.actor, { paths: [path], commits: false });
  if (busy?.isBackground) return [busy.actor];
  record.scan([path]);
  return workAt(record, situation, [path])
    .filter(({ standing, author }) => standing === "working" && authors.includes(author))
    .map(({ author }) => author);
}

/** The queued files that are free now: neither a working agent's lines nor a claim blocks them. */
export async function freeAmong(hook: Hook, copy: Repository, queued: WantedFile[]): Promise<WantedFile[]> {
  const situation = hook.situationIn(copy);
  const clear = hook.inRecord(copy, (record) =>
    queued.filter((wanted) => authorsInTheWay(record, situation, wanted).length === 0),
  );
  const workspace = clear[0] && hook.workspaces.locate(fileOf(clear[0]), { keepLink: false })?.workspace;
  if (!workspace) return [];
  await situation.releaseEnded((request) => hook.ask(workspace, request));
  const targets = clear.flatMap((wanted) => {
    const target = hook.workspaces.locate(fileOf(wanted), { keepLink: false })?.target;
    return target ? { ...target, wanted } : [];
  });
  const touches = targets.map(({ path }): Touch => ({ path, kind: "claim" }));
  const yielding = situation.yielding(workspace.config.shareFiles);
  const verdict = await hook.ask(workspace, { op: "look", touches, yielding });
  if (!verdict) return [];
  const held = new Set(blockedAmong(targets, verdict.held).map(([{ key }]) => key));
  return targets.filter(({ key }) => !held.has(key)).map(({ wanted }) => wanted);
}

/** After a commit: ends the agent's automatic claims on the files that others wait for, where it has no lines left. */
export async function handOverCommitted(hook: Hook, copy: Repository): Promise<void> {
  const { actor } = hook.call;
  const { agent } = hook.presenceIn(copy);
  const mayBeAwaited = hook.memosIn(copy).list("waiter").length > 0 || hasNotices(copy, actor);
  const workspace = mayBeAwaited && agent.renewedAt !== undefined && hook.workspaces.workspaceAt(copy.top);
  if (!workspace) return;
  const queued = liveAgents(copy)
    .flatMap((other) => (other.actor === actor ? [] : other.queued))
    .filter(({ top }) => top === copy.top);
  const inStore = (await hook.ask(workspace, { op: "renew" }))?.waiters ?? [];
  const wanted = [...queued.map(fileOf), ...inStore.map(({ path }) => join(workspace.root, path))];
  const committed = hook.inRecord(copy, (record) =>
    wanted.filter((file) => !record.changes([pathIn(copy, file)]).some(({ authors }) => authors.includes(actor))),
  );
  const touches = hook.workspaces
    .targetsOf(committed, { keepLink: false })
    .map(({ path, isFolder }): Touch => ({ path, kind: isFolder ? "check" : "claim" }));
  if (touches.length > 0) await hook.ask(workspace, { op: "yield", touches, yielding: [holderOf(agent)] });
}

/** What has been committed to the file since the refusal, and others' lines in it now. */
export function changesSince(record: ChangeRecord, actor: string, wanted: WantedFile): string {
  const { repository } = record;
  const head = headOf(repository);
  const args = [
    "diff-tree",
    "-p",
    "-U0",
    "--no-renames",
    wanted.head ?? "",
    head ?? "",
    "--",
    `:(literal)${wanted.path}`,
  ];
  const patch =
    wanted.head && head && head !== wanted.head ? (tryGit(repository.top, args, { timeout: 3000 }) ?? "") : "";
  const others = record.changes([wanted.path]).filter(({ authors }) => !authors.includes(actor));
  const committed = patch && listed(changedLines(patch, record.quotable(wanted.path)), LONGEST_COMMITTED);
  return committed + others.map((change) => change.quote()).join("");
}

/** Of one file's patch with no context. Removed lines are numbered as the line after them. */
function* changedLines(patch: string, quotable: Set<string>): Generator<NumberedLine> {
  let number: number | undefined;
  for (const line of patch.split(/\r?\n/)) {
    const [, start, count] = /^@@ \S+ \+(\d+)(?:,(\d+))?/.exec(line) ?? [];
    if (start) number = Number(start) + Number(count === "0");
    const [sign, text] = [line.charAt(0), line.slice(1)];
    if (number === undefined || (sign !== "+" && sign !== "-")) continue;
    yield { sign, number, text: quotable.has(text) ? text : undefined };
    if (sign === "+") number++;
  }
}

export function fileOf({ top, path }: Pick<WantedFile, "top" | "path">): string {
  return join(top, path);
}
