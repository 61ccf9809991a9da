import { basename, join } from "node:path";
import type { Content, Forecast } from "./forecast.js";
import { type Options, readOptions, type Syntax } from "./options.js";
import { readFolder } from "./patterns.js";
import { outputOf } from "./printers.js";
import type { Program, Scope } from "./scope.js";
import { UNKNOWN } from "./text.js";

const MAX_TREE_ENTRIES = 10_000;
const SYNTAX: Syntax = {
  values: "t S suffix",
  long: { "target-directory": "t", "no-target-directory": "T", "no-clobber": "n", force: "f" },
};
/** A local path, or an option that neither writes in a dry run nor starts another program. */
const LOCAL_RSYNC_ARGUMENT =
  /^(?:[^-:][^:]*|-[acghilopPrtuvzDI]+|--(?:archive|recursive|verbose|progress|checksum|update|delete[-a-z]*|(?:ex|in)clude(?:=.*)?))$/s;

/** Either end can be unknown while the other still counts. */
type Transfer = [source: string | undefined, destination: string | undefined];

export const copy: Program = (args, scope) => {
  const options = readOptions(args, SYNTAX);
  const recursive = options.has("r", "R", "recursive", "a", "archive");
  for (const transfer of transfers(options, scope)) {
    if (!recursive && scope.forecast.isFolder(transfer[0])) continue;
    writeArrivals(transfer, scope.forecast.contentOf(transfer[0]), { keepsExisting: options.has("n") }, scope.forecast);
  }
};

export const move: Program = (args, scope) => {
  const options = readOptions(args, SYNTAX);
  for (const [source, destination] of transfers(options, scope)) {
    if (options.has("n") && scope.forecast.exists(destination)) continue;
    const content = scope.forecast.contentOf(source);
    scope.forecast.remove(source, { moved: true });
    writeArrivals([source, destination], content, { moves: true }, scope.forecast);
  }
};

export const install: Program = (args, scope) => {
  const options = readOptions(args, { ...SYNTAX, values: `${SYNTAX.values} m mode o owner g group` });
  if (options.has("d", "directory")) return;
  for (const [source, destination] of transfers(options, scope)) {
    scope.forecast.replace(destination, scope.forecast.contentOf(source));
  }
};

export const link: Program = (args, scope) => {
  const options = readOptions(args, SYNTAX);
  if (options.operands.length === 1 && !options.has("t")) options.operands.push(".");
  const followLink = !options.has("n", "h", "no-dereference");
  for (const [, path] of transfers(options, scope, followLink)) {
    if (path && (options.has("f") || !scope.forecast.exists(path))) {
      scope.forecast.effects.push({ kind: "write", path, whole: true });
    }
  }
};

/** It skips, excludes and deletes by rules of its own, so a dry run is asked. One with a remote end would use the network. */
export const rsync: Program = (args, scope) => {
  const options = readOptions(args, { values: "e rsh exclude include" });
  const [first = "", last = ""] = [options.operands[0], options.operands.at(-1)];
  const target = last.includes(":") ? undefined : scope.path(last);
  scope.forecast.ranUnknownProgram = true;
  if (!target || options.operands.length < 2 || options.has("n", "dry-run")) return;
  const mayBeFolder = (word: string): boolean => word.endsWith("/") || scope.forecast.isFolder(scope.path(word));
  if (options.operands.length === 2 && ![first, last].some(mayBeFolder)) return scope.forecast.replace(target);
  if (!args.every((arg) => LOCAL_RSYNC_ARGUMENT.test(arg))) return;
  const listing = outputOf("rsync", ["--dry-run", "-8", "--out-format=%i %n", ...args], scope)();
  for (const [, action, name = ""] of listing.matchAll(/^(\*deleting|>f\S+) +(.*[^/\n])$/gm)) {
    scope.forecast[action === "*deleting" ? "remove" : "replace"](join(target, name));
  }
};

/** Pairs each source with the path that it ends up at. */
function transfers(options: Options, scope: Scope, followLink = true): Transfer[] {
  const sources = [...options.operands];
  const target = options.last("t") ?? sources.pop() ?? "";
  const namesFolder = options.has("t") || target.endsWith("/") || sources.filter((word) => scope.path(word)).length > 1;
  const isFolder = scope.forecast.isFolder(scope.path(target), followLink);
  return sources.flatMap((word): Transfer[] => {
    const [source] = scope.paths([word]);
    if (!source && scope.path(word)) return [];
    const renamesFolder = !isFolder && sources.length === 1 && !options.has("t") && scope.forecast.isFolder(source);
    const goesInside = !options.has("T") && (isFolder || namesFolder) && !renamesFolder;
    const name = options.has("parents") ? word : basename(word);
    const destination = scope.path(goesInside ? `${target || UNKNOWN}/${name}` : target);
    return source === destination ? [] : [[source, destination]];
  });
}

/** Writes the files that arrive at a destination. A tree too large to list is reported as its folder. */
function writeArrivals(
  [source, destination]: Transfer,
  content: Content,
  how: { moves?: boolean; keepsExisting?: boolean },
  forecast: Forecast,
): void {
  if (!destination) return;
  const isTree = source !== undefined && forecast.isFolder(source);
  const files = isTree ? listTree(source, forecast) : [""];
  if (isTree) forecast.newFolders.add(destination);
  if (!files)
    forecast.effects.push({ kind: "write", path: destination, whole: false, from: how.moves ? source : undefined });
  for (const file of files ?? []) {
    const [from, path] = isTree ? [join(source, file), join(destination, file)] : [source, destination];
    if (how.keepsExisting && forecast.exists(path)) continue;
    forecast.replace(path, isTree ? forecast.contentOf(from) : content, how.moves ? from : undefined);
  }
}

function listTree(root: string, forecast: Forecast): string[] | undefined {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    const entries = readFolder(join(root, folder));
    forecast.spend(2 + entries.length);
    if (files.length + folders.length + entries.length > MAX_TREE_ENTRIES) return undefined;
    for (const entry of entries) (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
  }
  return files;
}
