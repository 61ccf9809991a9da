/** What `git add` would do with working files. The real index is only read. */
import fs from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { quotePath } from "../core/quoting.js";
import { isWritable } from "../workspace/stat.js";
import { entriesOf, fitsCommandLine, type GitOptions, git } from "./run.js";

/** Keeps a temporary index from running a hook or leaving files in the git folder. */
const PRIVATE_INDEX = [`core.hooksPath=${devNull}`, "core.splitIndex=false", "core.sparseCheckout=false"].flatMap(
  (setting) => ["-c", setting],
);

interface IndexEntry {
  /** `H` for an ordinary entry, `S` under skip-worktree, and in lower case under assume-unchanged. */
  tag: string;
  mode: string;
  blob: string;
}

/** Those of these files whose changes git does not report: skip-worktree, assume-unchanged, or outside a sparse checkout. */
export function unreportedAmong(top: string, paths: string[], options: GitOptions): Set<string> {
  const entries = indexEntries(top, paths, options);
  return new Set(paths.filter((path) => /[Sa-z]/.test(entries.get(path)?.tag ?? "")));
}

/** Those of these files that git converts by more than line endings: by a filter such as LFS, `ident` or an encoding. */
export function filteredAmong(top: string, paths: string[], options: GitOptions): Set<string> {
  if (paths.length === 0) return new Set();
  const args = ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"];
  const fields = entriesOf(git(top, args, { ...options, input: `${paths.join("\0")}\0` }));
  return new Set(fields.filter((_, at) => at % 3 === 0 && !/^un(specified|set)$/.test(fields[at + 2] ?? "")));
}

/** The `filter` attribute of each of these files. */
export function filtersOf(top: string, paths: string[], options: GitOptions): Map<string, string> {
  if (paths.length === 0) return new Map();
  const input = `${paths.join("\0")}\0`;
  const fields = entriesOf(git(top, ["check-attr", "-z", "--stdin", "filter"], { ...options, input }));
  return new Map(paths.map((path, index) => [path, fields[index * 3 + 2] ?? ""]));
}

/** The blob that `git add` would stage for each of these files, none of which is a link. `write` stores the blobs. */
export function blobsToStage(
  top: string,
  files: { path: string; content: Buffer }[],
  { write, ...options }: GitOptions & { write?: boolean },
): Map<string, string> {
  // Under `core.autocrlf` or `text=auto`, git keeps CRLF if the index has it. `hash-object` does not look there.
  const withCr = files.flatMap(({ path, content }) => (content.includes("\r") ? path : []));
  const blobs = withCr.length > 0 && isWritable(tmpdir()) ? addToCopyOfIndex(top, withCr, options, write) : new Map();
  const rest = files.flatMap(({ path }) => (blobs.has(path) ? [] : path));
  const input = rest.map((path) => `${quotePath(path)}\n`).join("");
  const args = ["hash-object", ...(write ? ["-w"] : []), "--stdin-paths"];
  const ids = input ? git(top, args, { ...options, input }).split("\n") : [];
  for (const [index, path] of rest.entries()) blobs.set(path, ids[index]);
  return blobs;
}

function addToCopyOfIndex(top: string, paths: string[], options: GitOptions, write = false): Map<string, string> {
  const folder = fs.mkdtempSync(join(tmpdir(), "kiwi-index-"));
  try {
    const inCopy = { ...options, extraEnv: { ...options.extraEnv, GIT_INDEX_FILE: join(folder, "index") } };
    const update = (args: string[], input: string): string =>
      git(top, [...PRIVATE_INDEX, "update-index", "-z", ...args], { ...inCopy, input });
    const staged = [...indexEntries(top, paths, options)];
    update(["--index-info"], staged.map(([path, { mode, blob }]) => `${mode} ${blob}\t${path}\0`).join(""));
    update(["--add", "--replace", ...(write ? [] : ["--info-only"]), "--stdin"], `${paths.join("\0")}\0`);
    return new Map([...indexEntries(top, paths, inCopy)].map(([path, { blob }]) => [path, blob]));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

function indexEntries(top: string, paths: string[], options: GitOptions): Map<string, IndexEntry> {
  const entries = new Map<string, IndexEntry>();
  if (paths.length === 0) return entries;
  const wanted = new Set(paths);
  // Git compares every entry with every path that it is given.
  const named = paths.length <= 100 && fitsCommandLine(paths) ? paths : [];
  const listed = git(top, ["--literal-pathspecs", "ls-files", "-z", "-v", "--stage", "--", ...named], options);
  for (const line of entriesOf(listed)) {
    const tab = line.indexOf("\t");
    const [tag = "", mode = "", blob = ""] = line.slice(0, tab).split(" ");
    if (wanted.has(line.slice(tab + 1))) entries.set(line.slice(tab + 1), { tag, mode, blob });
  }
  return entries;
}
