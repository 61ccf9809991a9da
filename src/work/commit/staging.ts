/**
 * Brings the real index along with a commit. What others have staged stays staged, and the commit's changes are added
 * to it, so that a later plain `git commit` reverts none of them.
 */
import fs from "node:fs";
import { join } from "node:path";
import { KiwiError } from "../../core/errors.js";
import { filteredAmong } from "../../git/add.js";
import type { Difference } from "../../git/differences.js";
import { sameEntry, type TreeEntry } from "../../git/objects.js";
import { gitFailure, runGit, startGit } from "../../git/run.js";
import { elapsedMs, sleep } from "../../sleep.js";
import { statOf } from "../../workspace/stat.js";
import { readBlob, stagedOn, writeBlob } from "../share-tree.js";
import { partsOf } from "../text-diff.js";
import type { CommitPlace } from "./place.js";

const INDEX_LOCK_WAIT_MS = 10_000;
const MARKER_SIZE = 53;
const marker = (mark: string): string => `[${mark}]{${MARKER_SIZE}}[^\\n]*\\n`;
const CONFLICT = new RegExp(["<", "|", "=", ">"].map(marker).join("([^]*?)"), "g");

/** For a file in which others may have work: its blob with everyone's changes. Otherwise `undefined`. */
export type SharedBlob = (path: string) => { blob?: string } | undefined;

/** What is staged on top of a tree. Git starts to look at once, and looks again only if the index has changed since. */
export function watchStaged(place: CommitPlace, base: string): () => Promise<Difference[]> {
  let last: { signature: string; staged: Promise<Difference[]> } | undefined;
  const look = (): Promise<Difference[]> => {
    const stats = statOf(join(place.gitFolder, "index"));
    const signature = [stats?.ino, stats?.size, stats?.ctimeMs].join();
    if (last?.signature !== signature) last = { signature, staged: stagedOn(place, base) };
    return last.staged;
  };
  look().catch(() => {});
  return look;
}

/** Stages what the commit changes. Returns how the index changed. */
export async function stageCommit(
  place: CommitPlace,
  stagedNow: () => Promise<Difference[]>,
  changes: Difference[],
  sharedBlob: SharedBlob,
): Promise<Difference[]> {
  return updateIndex(place, async () => {
    const staged = new Map((await stagedNow()).map((difference) => [difference.path, difference]));
    return changes.flatMap((change) => {
      const before = staged.has(change.path) ? staged.get(change.path)?.after : change.before;
      const shared = staged.has(change.path) && !sameEntry(before, change.after) && sharedBlob(change.path);
      const after = shared ? combined(place, change, before, shared.blob) : withStagedMode(change, before);
      return sameEntry(before, after) ? [] : { ...change, before, after };
    });
  });
}

/** Takes back what `stageCommit` did. */
export async function unstage(place: CommitPlace, updates: Difference[]): Promise<void> {
  await updateIndex(place, async () =>
    updates.map((update) => ({ ...update, before: update.after, after: update.before })),
  );
}

/** New entries have no file times, so git would read those files again at every look until this is done. */
export async function refreshIndex({ top, options }: CommitPlace): Promise<void> {
  await startGit(top, ["update-index", "-q", "--ignore-submodules", "--refresh"], {
    ...options,
    writes: true,
    detached: true,
  });
}

/** Plans anew whenever another git had the index locked. */
async function updateIndex(place: CommitPlace, plan: () => Promise<Difference[]>): Promise<Difference[]> {
  const args = ["update-index", "-z", "--index-info"];
  const file = join(place.scratch, "entries");
  for (const deadline = elapsedMs() + INDEX_LOCK_WAIT_MS; ; await sleep(50)) {
    const updates = await plan();
    if (updates.length === 0) return updates;
    // Mode 0 removes an entry. Removals go first, as a folder may take a file's place.
    const removals = updates.flatMap(({ path, before, after }) => (after ? [] : `0 ${before?.blob}\t${path}\0`));
    const entries = updates.flatMap(({ path, after }) => (after ? `${after.mode} ${after.blob}\t${path}\0` : []));
    fs.writeFileSync(file, [...removals, ...entries].join(""));
    const inputFile = fs.openSync(file, "r");
    const result = await startGit(place.top, args, { ...place.options, inputFile, writes: true, detached: true });
    fs.closeSync(inputFile);
    if (result.status === 0) return updates;
    if (!result.message.includes("index.lock")) throw gitFailure(args, result);
    if (elapsedMs() < deadline) continue;
    const detail = `try again. If no git is running, delete ${join(place.gitFolder, "index.lock")}`;
    throw new KiwiError("unavailable", "another git has the index locked", { detail });
  }
}

/** Where files have no modes, as on Windows, a mode that was set with `git add --chmod` is in the index alone. */
function withStagedMode({ before, after }: Difference, staged: TreeEntry | undefined): TreeEntry | undefined {
  const isKept = staged?.mode === "100755" && before?.mode !== "100755" && after?.mode === "100644";
  return isKept ? { ...after, mode: staged.mode } : after;
}

/** The entry with both what is staged and what is being committed. */
function combined(
  place: CommitPlace,
  { path, before, after }: Difference,
  staged: TreeEntry | undefined,
  workingBlob: string | undefined,
): TreeEntry | undefined {
  // A staged removal, as of a renamed file's old name, stays. So does a file that another has put in a deleted one's place.
  if (!staged || !after) return workingBlob || !staged ? staged : undefined;
  const mode = before && after.mode === before.mode ? staged.mode : after.mode;
  if (after.blob === before?.blob) return { mode, blob: staged.blob };
  if (staged.blob === before?.blob) return { mode, blob: after.blob };
  // What a filter stores, such as an LFS pointer, has no lines to merge. The whole file replaces what was staged.
  const isWholeFile = (workingBlob ?? after.blob) === after.blob;
  if (isWholeFile && filteredAmong(place.top, [path], place.options).size > 0) return { mode, blob: after.blob };
  const blobs = [staged.blob, before?.blob, after.blob, workingBlob];
  // The extra line break keeps a missing last one from running into a conflict marker.
  const texts = blobs.map((blob) => `${blob ? readBlob(place, blob).toString("latin1") : ""}\n`);
  const merged = mergeStaged(place, texts);
  return { mode, blob: merged ? writeBlob(place, Buffer.from(merged.slice(0, -1), "latin1")) : after.blob };
}

/** Gives `undefined` for a binary file. */
function mergeStaged({ top, scratch, options }: CommitPlace, texts: string[]): string | undefined {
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
  // Where the two touch, the committed lines stand, and a staged difference only if another still has it in the file.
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
