/** An agent that was refused a file is in line for it: the holder hears of that, and the agent hears when it is free. */
import { join } from "node:path";
import type { AgentRecord, PlaceInLine } from "../changes/agents.js";
import type { ChangeRecord } from "../changes/model.js";
import { postWaiter } from "../changes/notices.js";
import { headOf, type Repository } from "../git/repository.js";
import { tryGit } from "../git/run.js";
import type { Hook } from "./hook.js";
import { pathIn } from "./plan.js";
import { judge } from "./policy.js";
import { riskTo } from "./risks.js";
import type { AgentSituation } from "./situation.js";

const MOST_PLACES = 20;
/** By then the agent has moved on. */
export const IN_LINE_MS = 3_600_000;

/** `hasLines`: it is the holder's uncommitted lines that are in the way, and not its claim. */
export function joinLine(
  hook: Hook,
  repository: Repository,
  refused: { file: string; holder: string; hasLines?: boolean }[],
): void {
  if (refused.length === 0) return;
  const { top } = repository;
  const head = headOf(repository);
  hook.update(hook.presenceIn(repository), (agent) => {
    for (const { file, holder, hasLines } of refused.slice(0, MOST_PLACES)) {
      const path = pathIn(repository, file);
      const known = agent.line.find((place) => place.top === top && place.path === path);
      const place = known ?? { top, path, since: hook.now, head, authors: [] };
      if (!known) agent.line = [...agent.line, place].slice(-MOST_PLACES);
      if (hasLines && !place.authors.includes(holder)) place.authors.push(holder);
      postWaiter(repository, holder, agent.actor, path);
    }
  });
}

export function leaveLine(agent: AgentRecord, { top }: Repository, paths: string[]): void {
  agent.line = agent.line.filter((place) => place.top !== top || !paths.includes(place.path));
}

/** Those that it was refused for, and whose lines in the file are still not committed, released or idle. */
export function authorsInTheWay(
  repository: Repository,
  record: ChangeRecord,
  situation: AgentSituation,
  { path, authors }: PlaceInLine,
): string[] {
  record.scan([path]);
  const risks = record.changes([path]).map((change) => riskTo(repository, "alter", change));
  return judge(situation, risks)
    .findings.filter(({ standing, author }) => standing === "working" && authors.includes(author))
    .map(({ author }) => author);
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
  const committed = patch.slice(Math.max(0, patch.indexOf("\n@@"))).match(/^[+-].*\n/gm) ?? [];
  const others = record.changes([place.path]).filter(({ authors }) => !authors.includes(actor));
  return committed.join("") + others.map((change) => change.diff()).join("");
}

export function fileOf({ top, path }: Pick<PlaceInLine, "top" | "path">): string {
  return join(top, path);
}
