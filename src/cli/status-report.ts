/** `kiwi status` for people. */
import { join } from "node:path";
import { groupBy } from "../maps.js";
import { printable } from "../printable.js";
import type { AgentStatus, ChangedFile, Status } from "../work/api.js";
import { shellWord } from "../work/selection.js";
import { pathFrom } from "../workspace/stat.js";
import { type Colour, paint } from "./output.js";
import { type Cell, columns } from "./table.js";

/** A generator can change thousands of files, and the rest of the report must stay in sight. */
export const MOST_FILES = 40;
const MOST_LOSSES = 10;
const STATE_COLOURS: Record<AgentStatus["state"], Colour | undefined> = {
  working: "green",
  waiting: "yellow",
  idle: undefined,
  ended: "dim",
};

export interface ReportOptions {
  /** The caller, who is marked. */
  actor: string;
  now: number;
  /** The top of the caller's copy. The default is the first worktree. */
  here?: string;
  /** Lists every file and loss. */
  all?: boolean;
  /** Prompts are cut to fit. */
  width?: number;
}

export function statusReport(status: Status, options: ReportOptions): string[] {
  if (status.worktrees.length === 0) return ["Outside git, kiwi keeps no record of changes. kiwi ls shows the claims."];
  const sections = [
    agentLines(status, options),
    ...status.worktrees.map((copy, index) =>
      changeLines(status, copy, options.here ? copy.folder === options.here : index === 0, options),
    ),
    lossLines(status, options),
    conflictLines(status),
    section(
      "Problems",
      status.problems.map((problem) => printable(problem)),
      "yellow",
    ),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index ? ["", ...lines] : lines));
}

/** Each author of a file on a row of its own. Uncertain lines are shown once, with everyone who may have written them. */
function authorRows({ path, kind, authors }: ChangedFile): Cell[][] {
  const groups = groupBy(authors, ({ certain, actor, added, removed }) => (certain ? actor : `${added} ${removed}`));
  return [...groups.values()].map((group, index): Cell[] => {
    const { added = 0, removed = 0, certain, branches } = group[0] ?? {};
    const names = group.map(({ actor }) => actor).join(" or ");
    return [
      [index === 0 ? path : ""],
      [(index === 0 && kind) || "", "dim"],
      [added ? `+${added}` : "", "green"],
      [removed ? `-${removed}` : "", "red"],
      certain ? [names, "cyan"] : [`${names} (uncertain)`, "yellow"],
      [branches ? `on ${branches.join(", ")}` : "", "dim"],
    ];
  });
}

export function ago(time: string, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(time)) / 1000);
  const units = [[86_400, "d"] as const, [3600, "h"] as const, [60, "m"] as const];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit} ago`;
}

function agentLines({ agents }: Status, { actor, now, width = 100 }: ReportOptions): string[] {
  if (agents.length === 0) return ["No agents are here."];
  const rows = columns(
    agents.map((agent): Cell[] => [
      [agent.actor + (agent.actor === actor ? " (you)" : ""), "cyan"],
      agent.needs ? [`needs ${agent.needs}`, "yellow"] : [agent.state, STATE_COLOURS[agent.state]],
      [(agent.branch ?? "detached") + (agent.worktree ? ` in ${agent.worktree}` : "")],
      [agent.terminal ?? ""],
      [agent.pid ? `pid ${agent.pid}` : "", "dim"],
      [`started ${ago(agent.started_at, now)}, seen ${ago(agent.last_seen, now)}`, "dim"],
    ]),
  );
  const lines = agents.flatMap(({ first_prompt, prompt, command, waiting_for, asked_at, needed_files }, index) => {
    const doing = [
      asked_at && `asked ${ago(asked_at, now)}`,
      needed_files && `stopped, queued for ${needed_files.join(", ")}`,
      first_prompt && `> ${first_prompt}`,
      prompt && `> ${prompt}`,
      command && `$ ${command}`,
      waiting_for?.length && `waits for ${waiting_for.join(", ")}`,
    ];
    return [rows[index] ?? "", ...doing.flatMap((text) => (text ? `  ${cut(text, width - 4)}` : []))];
  });
  return section("Agents", lines);
}

function changeLines(
  status: Status,
  copy: Status["worktrees"][number],
  isHere: boolean,
  { all }: ReportOptions,
): string[] {
  const files = status.changes.filter(({ worktree }) => worktree === copy.worktree);
  const elsewhere = copy.worktree ? ` in worktree ${copy.worktree}` : " in the main checkout";
  const where = printable(`on ${copy.branch ?? "a detached HEAD"}${isHere ? "" : elsewhere}`);
  const none = status.problems.length > 0 ? "No changes are known" : "No uncommitted changes";
  if (files.length === 0) return isHere ? [`${none} ${where}.`] : [];
  return section(`Uncommitted changes ${where}`, fileLines(files, { all, hint: "--all" }));
}

/** `hint` is how to list those that are left off. */
export function fileLines(files: ChangedFile[], { all, hint }: { all?: boolean; hint: string }): string[] {
  const shown = all ? files : files.slice(0, MOST_FILES);
  const rest = new Map<string, number>();
  for (const { authors } of files.slice(shown.length)) {
    for (const actor of new Set(authors.map(({ actor }) => actor))) rest.set(actor, (rest.get(actor) ?? 0) + 1);
  }
  const counts = printable([...rest].map(([actor, count]) => `${count} by ${actor}`).join(", "));
  const more = rest.size > 0 ? [`and ${files.length - shown.length} more files (${counts}); ${hint} lists them`] : [];
  return [...columns(shown.flatMap(authorRows)), ...more];
}

function lossLines({ lost }: Status, { now, all }: ReportOptions): string[] {
  const shown = all ? lost : lost.slice(0, MOST_LOSSES);
  const lines = shown.flatMap(({ path, authors, how, by, at, removed_worktree, restore, replaces }) => {
    const what = removed_worktree ? `removed with worktree ${removed_worktree}` : `${how} by ${by.join(" or ")}`;
    const warning = replaces.length > 0 ? `. Restoring replaces lines by ${replaces.join(", ")}` : "";
    return [
      printable(`${path}: lines by ${authors.join(" or ")}, ${what} ${ago(at, now)}${warning}`),
      `  ${paint(printable(restore), "bold")}`,
    ];
  });
  const hidden = lost.length - shown.length;
  const more =
    hidden > 0 ? [`and ${hidden} more; --all lists them, and kiwi restore --by ACTOR brings back one author's`] : [];
  return section("Lost work", [...lines, ...more], "red");
}

/** A path from a copy's top, as a word of a command in the current folder. */
export function typedPath(top: string, path: string): string {
  return shellWord(pathFrom(process.cwd(), join(top, path)));
}

function conflictLines({ conflicts }: Status): string[] {
  const rows = conflicts.map(({ path, lines, branches, actors }): Cell[] => [
    [`${path}:${lines[0]}`],
    [branches.join(" and ")],
    [actors.join(", "), "cyan"],
  ]);
  return section("Conflicts between worktrees (kiwi conflicts shows the lines)", columns(rows), "yellow");
}

export function section(title: string, lines: string[], colour: Colour = "bold"): string[] {
  return lines.length === 0 ? [] : [paint(title, colour), ...lines.map((line) => `  ${line}`)];
}

function cut(text: string, width: number): string {
  const characters = [...printable(text.replace(/\s+/g, " "))];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}
