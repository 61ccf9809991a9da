/** What `git add` would do with working files. The real index is only read. */
import fs from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { quotePath } from "../core/quoting.js";
import { isWritable } from "../workspace/stat.js";
import type { TreeEntry } from "./objects.js";
import { areFewPathspecs, entriesOf, type GitOptions, git } from "./run.js";

/** Keeps a temporary index from running a hook or leaving files in the git folder. */
const PRIVATE_INDEX = [`core.hooksPath=${devNull}`, "core.splitIndex=false", "core.sparseCheckout=false"].flatMap(
  (setting) => ["-c", setting],
);

interface IndexEntry extends TreeEntry {
  /** `H` for an ordinary entry, `S` under skip-worktree, and in lower case under assume-unchanged. */
  tag: string;
}

/** Those of these files whose changes git does not report: skip-worktree, assume-unchanged, or outside a sparse checkout. */
export function unreportedAmong(top: string, paths: string[], options: GitOptions): Set<string> {
  const entries = indexEntries(top, paths, options);
  return new Set(paths.filter((path) => /[Sa-z]/.test(entries.get(path)?.tag ?? "")));
}

/** Those of these files that git converts by more than line endings: by a filter such as LFS, `ident` or an encoding. */
export function filteredAmong(top: string, paths: string[], options: GitOptions): Set<string> {
  return new Set(attributesOf(top, paths, ["filter", "ident", "working-tree-encoding"], options).keys());
}

/** The files that have one of these attributes, each with its value. */
export function attributesOf(top: string, paths: string[], names: string[], options: GitOptions): Map<string, string> {
  if (paths.length === 0) return new Map();
  const output = git(top, ["check-attr", "-z", "--stdin", ...names], { ...options, input: `${paths.join("\0")}\0` });
  const found = [...output.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g)].map(
    ([, path = "", value = ""]) => [path, value] as const,
  );
  return new Map(found.filter(([, value]) => value !== "unspecified" && value !== "unset"));
}

/** The blob that `git add` would stage for each of these files, none of which is a link. `write` stores the blobs. */
export function blobsToStage(
  top: string,
  files: { path: string; content: Buffer }[],
  { write, ...options }: GitOptions & { write?: boolean },
): Map<string, string> {
  // Under `core.autocrlf` or `text=auto`, git keeps CRLF if the index has it. `hash-object` does not look there.
  const withCr = files.flatMap(({ path, content }) => (content.includes("\r") ? path : []));
  const entries = withCr.length > 0 && isWritable(tmpdir()) ? entriesToStage(top, withCr, options, write) : [];
  const blobs = new Map([...entries].map(([path, { blob }]) => [path, blob]));
  const rest = files.flatMap(({ path }) => (blobs.has(path) ? [] : path));
  const input = rest.map((path) => `${quotePath(path)}\n`).join("");
  const args = ["hash-object", ...(write ? ["-w"] : []), "--stdin-paths"];
  const ids = input ? git(top, args, { ...options, input }).split("\n") : [];
  for (const [index, path] of rest.entries()) blobs.set(path, ids[index] ?? "");
  return blobs;
}

/** Adds the files to a temporary index, and gives their entries. */
export function entriesToStage(
  top: string,
  paths: string[],
  options: GitOptions,
  write = false,
): Map<string, TreeEntry> {
  if (paths.length === 0) return new Map();
  const folder = fs.mkdtempSync(join(tmpdir(), "kiwi-index-"));
  try {
    const inCopy = { ...options, extraEnv: { ...options.extraEnv, GIT_INDEX_FILE: join(folder, "index") } };
    const update = (args: string[], input: string): string =>
      git(top, [...PRIVATE_INDEX, "update-index", "-z", ...args], { ...inCopy, input });
    const staged = [...indexEntries(top, paths, options)];
    update(["--index-info"], staged.map(([path, { mode, blob }]) => `${mode} ${blob}\t${path}\0`).join(""));
    update(["--add", "--replace", ...(write ? [] : ["--info-only"]), "--stdin"], `${paths.join("\0")}\0`);
    return indexEntries(top, paths, inCopy);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export function indexEntries(top: string, paths: string[], options: GitOptions): Map<string, IndexEntry> {
  const entries = new Map<string, IndexEntry>();
  if (paths.length === 0) return entries;
  const wanted = new Set(paths);
  const named = areFewPathspecs(paths) ? paths : [];
  const listed = git(top, ["--literal-pathspecs", "ls-files", "-z", "-v", "--stage", "--", ...named], options);
  for (const line of entriesOf(listed)) {
    const tab = line.indexOf("\t");
    const [tag = "", mode = "", blob = ""] = line.slice(0, tab).split(" ");
    if (wanted.has(line.slice(tab + 1))) entries.set(line.slice(tab + 1), { tag, mode, blob });
  }
  return entries;
}
