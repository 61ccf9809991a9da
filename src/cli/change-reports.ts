/** What `commit`, `undo` and `restore` say they did. */

import { printable } from "../printable.js";
import type { Commit, Diff, Pulled, Rewritten, RewrittenFile, Undone, Version } from "../work/api.js";
import { listOf, shellWord } from "../work/selection.js";
import { paint } from "./output.js";
import { ago, fileLines, MOST_FILES, section, typedPath } from "./status-report.js";
import { type Cell, columns, table } from "./table.js";

export function commitReport({ commit, branch, subject, author, earlier, files, left }: Commit): string[] {
  const isDryRun = commit === "";
  const heading = printable(`[${branch ?? "detached HEAD"} ${commit.slice(0, 7)}] ${subject}`);
  return [
    ...(isDryRun ? [] : [heading]),
    ...section(
      printable(`${isDryRun ? "Would commit" : "Committed"} changes by ${author}${andEarlier(earlier)}`),
      statusRows(files),
    ),
    ...section(isDryRun ? "Would leave" : "Left uncommitted", fileLines(left, { hint: "kiwi status --all" })),
  ];
}

export function pullReport({ branch, from, commit, files, left }: Pulled): string[] {
  if (from === commit) return ["Already up to date."];
  return [
    printable(`[${branch ?? "detached HEAD"} ${commit.slice(0, 7)}]${from ? ` was ${from.slice(0, 7)}` : ""}`),
    ...section("Pulled", statusRows(files)),
    ...section("Left uncommitted", fileLines(left, { hint: "kiwi status --all" })),
  ];
}

function statusRows(files: Commit["files"]): string[] {
  const rows = files.slice(0, MOST_FILES).map(({ path, status }): Cell[] => [[status, "green"], [path]]);
  return [...columns(rows), ...more(files)];
}

export function rewordedNote({ reworded }: Pick<Diff, "reworded">): string[] {
  const list = listOf(reworded.map(({ path, authors }) => `${path} (${authors.join(", ")})`));
  return list ? [`this has the earlier form of lines that another agent has since reworded, in ${list}`] : [];
}

export function untrackedNote({ untracked }: Pick<Diff, "untracked">): string[] {
  return untracked.length > 0 ? [`left out new files that are neither named nor staged: ${listOf(untracked)}`] : [];
}

export function undoReport({ authors, files, earlier }: Undone, top: string, isTurn = false): string[] {
  const by = [...authors, ...earlier].map((author) => `--by ${shellWord(author)}`);
  const rows = files
    .slice(0, MOST_FILES)
    .map(({ path, deleted }): Cell[] => [[path], [deleted ? "deleted" : "", "dim"]]);
  const named = files.length > MOST_FILES ? [] : files.map(({ path }) => typedPath(top, path));
  return [
    ...section(
      printable(
        `Took out ${isTurn ? "the last turn's " : ""}changes by ${authors.join(" and ")}${andEarlier(earlier)}`,
      ),
      [...columns(rows), ...more(files)],
    ),
    `To bring them back: ${command(["kiwi restore", ...named, ...by].join(" "))}`,
  ];
}

export function restoreReport({ files }: Rewritten, top: string): string[] {
  const shown = files.slice(0, MOST_FILES);
  const rows = shown.map(({ path, authors, deleted }): Cell[] => [
    [path],
    [authors.join(", "), "cyan"],
    [deleted ? "deleted again" : "", "dim"],
  ]);
  const reverse = ({ path, replaced, authors }: RewrittenFile): string =>
    replaced
      ? `kiwi restore ${typedPath(top, path)} --version ${replaced}`
      : authors.length === 1
        ? `kiwi undo ${typedPath(top, path)} --by ${shellWord(authors.join())}`
        : `rm ${typedPath(top, path)}`;
  const replaced = files.flatMap(({ path, replaces = [] }): Cell[][] =>
    replaces.length > 0 ? [[[path], [replaces.join(", "), "cyan"]]] : [],
  );
  return [
    ...section("This replaces lines by", columns(replaced), "yellow"),
    ...section("Restored", [...columns(rows), ...more(files)]),
    ...section("To reverse this", [...shown.map(reverse).map(command), ...more(files)]),
  ];
}

export function versionsReport(versions: Version[], path: string, now: number): string[] {
  if (versions.length === 0) return [printable(`No versions of ${path} are kept.`)];
  const rows = versions.map(({ id, actor, at }): Cell[] => [
    [id, "yellow"],
    [actor, "cyan"],
    [`${at} (${ago(at, now)})`],
  ]);
  return [
    ...table(["VERSION", "WRITTEN BY", "WHEN"], rows),
    `To put one in place: ${command(`kiwi restore ${shellWord(path)} --version VERSION`)}`,
  ];
}

function andEarlier(sessions: string[]): string {
  return sessions.length > 0 ? ` and its earlier session${sessions.length > 1 ? "s" : ""} ${listOf(sessions)}` : "";
}

function more(files: unknown[]): string[] {
  return files.length > MOST_FILES ? [`and ${files.length - MOST_FILES} more`] : [];
}

function command(text: string): string {
  return paint(printable(text), "bold");
}
