/**
 * Brings the real index along with a commit or an undo. What others have staged stays staged, and a later plain
 * `git commit` neither reverts the commit nor brings back what was undone.
 */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KiwiError } from "../core/errors.js";
import { entriesToStage, filteredAmong } from "../git/add.js";
import { type Difference, parseRaw } from "../git/differences.js";
import { sameEntry, type TreeEntry } from "../git/objects.js";
import { headOf, type Repository } from "../git/repository.js";
import { areFewPathspecs, git, gitFailure, runGit, startGit } from "../git/run.js";
import { elapsedMs, sleep } from "../sleep.js";
import { statOf } from "../workspace/stat.js";
import { listOf } from "./selection.js";
import { emptyTree, type GitContext, readBlob, stagedOn, writeBlob } from "./share-tree.js";
import { partsOf } from "./text-diff.js";

export const INDEX_LOCK_WAIT_MS = 10_000;
const MARKER_SIZE = 53;
const marker = (mark: string): string => `[${mark}]{${MARKER_SIZE}}[^\\n]*\\n`;
const CONFLICT = new RegExp(["<", "|", "=", ">"].map(marker).join("([^]*?)"), "g");

export interface IndexContext extends GitContext {
  gitFolder: string;
  /** A folder for temporary files. */
  scratch: string;
}

/** For a file in which others may have work: its blob with everyone's changes. Otherwise `undefined`. */
type SharedBlob = (path: string) => { blob?: string } | undefined;

/** What is staged on top of a tree. Git starts to look at once, and looks again only if the index has changed since. */
export function watchStaged(context: IndexContext, base: string): () => Promise<Difference[]> {
  let last: { signature: string; staged: Promise<Difference[]> } | undefined;
  const look = (): Promise<Difference[]> => {
    const stats = statOf(join(context.gitFolder, "index"));
    const signature = [stats?.ino, stats?.size, stats?.ctimeMs].join();
    if (last?.signature !== signature) last = { signature, staged: stagedOn(context, base) };
    return last.staged;
  };
  look().catch(() => {});
  return look;
}

export function refuseIfUnmerged(staged: Difference[], verb: "commit" | "pull"): void {
  const unmerged = staged.flatMap(({ path, isUnmerged }) => (isUnmerged ? path : []));
  if (unmerged.length === 0) return;
  const detail = `resolve ${listOf(unmerged)}, mark that with git add, then ${verb}`;
  throw new KiwiError("conflict", "there are unmerged files", { detail });
}

/** Stages what the commit changes. Returns how the index changed. */
export async function stageCommit(
  context: IndexContext,
  stagedNow: () => Promise<Difference[]>,
  changes: Difference[],
  sharedBlob: SharedBlob,
): Promise<Difference[]> {
  return updateIndex(context, async () => {
    const staged = new Map((await stagedNow()).map((difference) => [difference.path, difference]));
    return changes.flatMap((change) => {
      const before = staged.has(change.path) ? staged.get(change.path)?.after : change.before;
      const shared = staged.has(change.path) && !sameEntry(before, change.after) && sharedBlob(change.path);
      const after = shared ? combined(context, change, before, shared.blob) : withStagedMode(change, before);
      return sameEntry(before, after) ? [] : { ...change, before, after };
    });
  });
}

/** A staged file that an undo is about to change, with its entries in HEAD, the index and the working tree. */
export interface StagedFile {
  path: string;
  head?: TreeEntry;
  staged?: TreeEntry;
  working?: TreeEntry;
}

export function stagedAmong(repository: Repository, paths: string[], options: GitContext["options"]): StagedFile[] {
  const { top } = repository;
  const base = headOf(repository) ?? emptyTree({ top, options });
  const args = ["diff-index", "--cached", "-z", "--no-renames", base, "--"];
  const wanted = new Set(paths);
  const staged = parseRaw(git(top, args, options)).filter(({ path, isUnmerged }) => wanted.has(path) && !isUnmerged);
  const working = workingEntries({ top, options }, staged);
  return staged.map(({ path, before, after }) => ({ path, head: before, staged: after, working: working.get(path) }));
}

/** Makes the same change in the index as an undo has made in these files. */
export async function stageUndo(
  repository: Repository,
  files: StagedFile[],
  options: GitContext["options"],
): Promise<void> {
  if (files.length === 0) return;
  const context = { ...repository, options, scratch: fs.mkdtempSync(join(tmpdir(), "kiwi-undo-")) };
  try {
    const undone = workingEntries(context, files);
    const updates = files.flatMap((file): Difference | [] => {
      const after = entryAfterUndo(context, file, undone.get(file.path));
      return sameEntry(file.staged, after) ? [] : { path: file.path, before: file.staged, after, isUnmerged: false };
    });
    await updateIndex(context, async () => updates);
  } finally {
    fs.rmSync(context.scratch, { recursive: true, force: true });
  }
}

function entryAfterUndo(context: IndexContext, file: StagedFile, undone: TreeEntry | undefined): TreeEntry | undefined {
  const { path, head, staged, working } = file;
  // A deleted file is back. Others' lines in it were never staged under this name.
  if (!staged) return working ? undefined : head;
  if (!undone || sameEntry(staged, working)) return undone;
  return combined(context, { path, before: working, after: undone }, staged, head?.blob ?? "");
}

function workingEntries({ top, options }: GitContext, files: { path: string }[]): Map<string, TreeEntry> {
  const isFile = (path: string): boolean => statOf(join(top, path), { follow: false })?.isDirectory() === false;
  return entriesToStage(top, files.map(({ path }) => path).filter(isFile), options, true);
}

/** Takes back what `stageCommit` did. */
export async function unstage(context: IndexContext, updates: Difference[]): Promise<void> {
  await updateIndex(context, async () =>
    updates.map((update) => ({ ...update, before: update.after, after: update.before })),
  );
}

/**
 * New entries have no file times, so git would read those files again at every look until this is done. Given what
 * `updateIndex` has done, it spares git a look at every other file.
 */
export async function refreshIndex({ top, options }: IndexContext, updates?: Difference[]): Promise<void> {
  const paths = updates?.flatMap(({ path, after }) => (after ? path : []));
  if (paths?.length === 0) return;
  const args =
    paths && areFewPathspecs(paths)
      ? ["--literal-pathspecs", "add", "--refresh", "--", ...paths]
      : ["update-index", "-q", "--ignore-submodules", "--refresh"];
  await startGit(top, args, { ...options, writes: true, detached: true });
}

/** Plans anew whenever another git had the index locked. */
export async function updateIndex(context: IndexContext, plan: () => Promise<Difference[]>): Promise<Difference[]> {
  const args = ["update-index", "-z", "--index-info"];
  const file = join(context.scratch, "entries");
  for (const deadline = elapsedMs() + INDEX_LOCK_WAIT_MS; ; await sleep(50)) {
    const updates = await plan();
    if (updates.length === 0) return updates;
    // Mode 0 removes an entry. Removals go first, as a folder may replace a file.
    const removals = updates.flatMap(({ path, before, after }) => (after ? [] : `0 ${before?.blob}\t${path}\0`));
    const entries = updates.flatMap(({ path, after }) => (after ? `${after.mode} ${after.blob}\t${path}\0` : []));
    fs.writeFileSync(file, [...removals, ...entries].join(""));
    const inputFile = fs.openSync(file, "r");
    const result = await startGit(context.top, args, { ...context.options, inputFile, writes: true, detached: true });
    fs.closeSync(inputFile);
    if (result.status === 0) return updates;
    if (!result.message.includes("index.lock")) throw gitFailure(args, result);
    if (elapsedMs() < deadline) continue;
    const detail = `try again. If no git is running, delete ${join(context.gitFolder, "index.lock")}`;
    throw new KiwiError("unavailable", "another git has the index locked", { detail });
  }
}

/** Where files have no modes, as on Windows, a mode that was set with `git add --chmod` is in the index alone. */
function withStagedMode({ before, after }: Difference, staged: TreeEntry | undefined): TreeEntry | undefined {
  const isKept = staged?.mode === "100755" && before?.mode !== "100755" && after?.mode === "100644";
  return isKept ? { ...after, mode: staged.mode } : after;
}

/**
 * The staged entry with a change merged into it. `othersBlob` differs from the change's result by others' lines: it is
 * the working file after a commit, and HEAD's after an undo.
 */
function combined(
  context: IndexContext,
  { path, before, after }: Omit<Difference, "isUnmerged">,
  staged: TreeEntry | undefined,
  othersBlob: string | undefined,
): TreeEntry | undefined {
  // A staged removal stays, as of a renamed file's old name. So does another's new file at a deleted path.
  if (!staged || !after) return othersBlob || !staged ? staged : undefined;
  const mode = before && after.mode === before.mode ? staged.mode : after.mode;
  if (after.blob === before?.blob) return { mode, blob: staged.blob };
  if (staged.blob === before?.blob) return { mode, blob: after.blob };
  // What a filter stores, such as an LFS pointer, has no lines to merge. The whole file replaces what was staged.
  const isWholeFile = (othersBlob ?? after.blob) === after.blob;
  if (isWholeFile && filteredAmong(context.top, [path], context.options).size > 0) return { mode, blob: after.blob };
  const blobs = [staged.blob, before?.blob, after.blob, othersBlob];
  // The extra line break keeps a missing last one from running into a conflict marker.
  const texts = blobs.map((blob) => `${blob ? readBlob(context, blob).toString("latin1") : ""}\n`);
  const merged = mergeStaged(context, texts);
  return { mode, blob: merged ? writeBlob(context, Buffer.from(merged.slice(0, -1), "latin1")) : after.blob };
}

/** Gives `undefined` for a binary file. */
function mergeStaged({ top, scratch, options }: IndexContext, texts: string[]): string | undefined {
  const files = ["staged", "base", "committed"].map((name, index) => {
    fs.writeFileSync(join(scratch, name), texts[index] ?? "", "latin1");
    return join(scratch, name);
  });
  const args = ["merge-file", "-p", "--diff3", `--marker-size=${MARKER_SIZE}`, ...files];
  const { status = 255, stdout } = runGit(top, args, options);
  if (status > 127) return undefined;
  const [, , committed = "", working = ""] = texts;
  const others = partsOf(committed, working);
  const [addedByOthers, removedByOthers] = (["added", "removed"] as const).map((kind) =>
    countsOf(others.flatMap((part) => part[kind])),
  );
  // Where the two touch, the change's lines stand, and a staged line differs from them only if that is another's doing.
  return stdout.toString("latin1").replace(CONFLICT, (_, stagedPart: string, _base, committedPart: string) =>
    partsOf(committedPart, stagedPart)
      .flatMap(({ same, removed, added }) => [
        ...same,
        ...removed.filter((line) => !take(removedByOthers, line)),
        ...added.filter((line) => take(addedByOthers, line)),
      ])
      .join(""),
  );
}

function countsOf(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

function take(counts: Map<string, number> | undefined, line: string): boolean {
  const left = counts?.get(line) ?? 0;
  if (left > 0) counts?.set(line, left - 1);
  return left > 0;
}
