/** An agent that was refused a file is in line for it: the holder hears of that, and the agent hears when it is free. */
import { join } from "node:path";
import { listed, type NumberedLine } from "../authorship/describe.js";
import type { Claim } from "../core/model.js";
import { headOf, type Repository } from "../git/repository.js";
import { tryGit } from "../git/run.js";
import type { ChangeRecord } from "../record/model.js";
import { pathIn } from "../record/record.js";
import { holderOf, liveAgents, type PlaceInLine } from "../sessions/agents.js";
import { hasNotices, postWaiter } from "../sessions/notices.js";
import { busyWith } from "./calls.js";
import type { Touch } from "./gate.js";
import type { Hook } from "./hook.js";
import { judge } from "./policy.js";
import { riskTo } from "./risks.js";
import type { AgentSituation } from "./situation.js";

const MOST_PLACES = 20;
const LONGEST_COMMITTED = 2000;
/** A place in line lapses after this long, when the agent will have moved on. */
export const IN_LINE_MS = 3_600_000;

export interface Refused {
  file: string;
  holder: string;
  /** The holder's claim that is in the way. With none, its lines or its command are. */
  claim?: Claim;
  /** Neither side gets a notice, as when the agent only wanted to delete the file. */
  isSilent?: boolean;
}

export function joinLine(hook: Hook, repository: Repository, refused: Refused[]): void {
  if (refused.length === 0) return;
  const { top } = repository;
  const head = headOf(repository);
  hook.update(hook.presenceIn(repository), (agent) => {
    for (const { file, holder, claim, isSilent } of refused.slice(0, MOST_PLACES)) {
      const path = pathIn(repository, file);
      const known = agent.line.find((place) => place.top === top && place.path === path && !place.isSilent);
      const place = known ?? { top, path, since: hook.now, head, authors: [], isSilent };
      if (!known) agent.line = [...agent.line.filter((other) => fileOf(other) !== fileOf(place)), place];
      if (!claim && !place.authors.includes(holder)) place.authors.push(holder);
      const note = { waiter: agent.actor, path, claim: claim?.auto ? undefined : claim?.path, isInLine: true };
      if (!isSilent) postWaiter(repository, holder, note);
    }
    agent.line = agent.line.sort((a, b) => Number(!a.isSilent) - Number(!b.isSilent)).slice(-MOST_PLACES);
  });
}

/** After a write that passed. The agent keeps its place if the lines that it was refused for are still in the way. */
export function leaveLine(hook: Hook, repository: Repository, situation: AgentSituation, written: string[]): void {
  const presence = hook.presenceIn(repository);
  const places = presence.agent.line.filter(({ top, path }) => top === repository.top && written.includes(path));
  if (places.length === 0) return;
  const free = hook.inRecord(repository, (record) =>
    places.filter((place) => authorsInTheWay(repository, record, situation, place).length === 0).map(fileOf),
  );
  hook.update(presence, (agent) => {
    agent.line = agent.line.filter((place) => !free.includes(fileOf(place)));
  });
}

/**
 * Who still keeps an agent from the file that it is in line for: whoever writes it in the background, or else the
 * authors that it was refused for, until their lines are committed, released or idle.
 */
export function authorsInTheWay(
  repository: Repository,
  record: ChangeRecord,
  situation: AgentSituation,
  { path, authors }: PlaceInLine,
): string[] {
  const busy = busyWith(repository, record, situation, { paths: [path], commits: false });
  if (busy?.isBackground) return [busy.actor];
  record.scan([path]);
  const risks = record.changes([path]).map((change) => riskTo(repository, "alter", change));
  return judge(situation, risks)
    .findings.filter(({ standing, author }) => standing === "working" && authors.includes(author))
    .map(({ author }) => author);
}

/** After a commit: ends the agent's automatic claims on the files that others wait for, where it has no lines left. */
export async function handOverCommitted(hook: Hook, copy: Repository): Promise<void> {
  const { actor } = hook.call;
  const { agent } = hook.presenceIn(copy);
  const mayBeAwaited = agent.told.some((key) => key.startsWith("waiter:")) || hasNotices(copy, actor);
  const workspace = mayBeAwaited && agent.renewedAt !== undefined && hook.places.workspaceAt(copy.top);
  if (!workspace) return;
  const inLine = liveAgents(copy)
    .flatMap((other) => (other.actor === actor ? [] : other.line))
    .filter(({ top, isSilent }) => top === copy.top && !isSilent);
  const inStore = (await hook.ask(workspace, { op: "renew" }))?.waiters ?? [];
  const wanted = [...inLine.map(fileOf), ...inStore.map(({ path }) => join(workspace.root, path))];
  const committed = hook.inRecord(copy, (record) =>
    wanted.filter((file) => !record.changes([pathIn(copy, file)]).some(({ authors }) => authors.includes(actor))),
  );
  const touches = committed.flatMap((file) => touchOf(hook, file) ?? []);
  if (touches.length > 0) await hook.ask(workspace, { op: "yield", touches, yielding: [holderOf(agent)] });
}

function touchOf(hook: Hook, file: string): Touch | undefined {
  const target = hook.places.locate(file, { keepLink: false })?.target;
  return target && { path: target.path, kind: target.isFolder ? "check" : "claim" };
}

/** What has been committed to the file since the refusal, and others' lines in it now. */
export function changesSince(repository: Repository, record: ChangeRecord, actor: string, place: PlaceInLine): string {
  const head = headOf(repository);
  const args = [
    "diff-tree",
    "-p",
    "-U0",
    "--no-renames",
    place.head ?? "",
    head ?? "",
    "--",
    `:(literal)${place.path}`,
  ];
  const patch =
    place.head && head && head !== place.head ? (tryGit(repository.top, args, { timeout: 3000 }) ?? "") : "";
  const others = record.changes([place.path]).filter(({ authors }) => !authors.includes(actor));
  const committed = patch && listed(changedLines(patch, record.quotable(place.path)), LONGEST_COMMITTED);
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

export function fileOf({ top, path }: Pick<PlaceInLine, "top" | "path">): string {
  return join(top, path);
}
