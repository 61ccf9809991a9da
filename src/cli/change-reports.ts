/** What `commit`, `undo` and `restore` say they did. */
import type { Commit, Rewritten, RewrittenFile, Version } from "../changes/api.js";
import { authorOf, shellWord } from "../changes/selection.js";
import { printable } from "../printable.js";
import { paint } from "./output.js";
import { ago, fileLines, MOST_FILES, section, typedPath } from "./status-report.js";
import { type Cell, columns, table } from "./table.js";

export function commitReport({ commit, branch, subject, author, files, left }: Commit): string[] {
  const rows = columns(files.slice(0, MOST_FILES).map(({ path, status }): Cell[] => [[status, "green"], [path]]));
  return [
    printable(`[${branch ?? "detached HEAD"} ${commit.slice(0, 7)}] ${subject}`),
    ...section(printable(`Committed changes by ${author}`), [...rows, ...more(files)]),
    ...section("Left uncommitted", fileLines(left, { hint: "kiwi status --all" })),
  ];
}

export function undoReport({ files }: Rewritten, top: string, actor: string): string[] {
  const author = authorOf(actor);
  const rows = files
    .slice(0, MOST_FILES)
    .map(({ path, deleted }): Cell[] => [[path], [deleted ? "deleted" : "", "dim"]]);
  const named = files.length > MOST_FILES ? [] : files.map(({ path }) => typedPath(top, path));
  return [
    ...section(printable(`Took out changes by ${author}`), [...columns(rows), ...more(files)]),
    `To bring them back: ${command(["kiwi restore", ...named, "--by", shellWord(author)].join(" "))}`,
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
  return [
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

function more(files: unknown[]): string[] {
  return files.length > MOST_FILES ? [`and ${files.length - MOST_FILES} more`] : [];
}

function command(text: string): string {
  return paint(printable(text), "bold");
}
