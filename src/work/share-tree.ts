/** Makes a git tree of HEAD and one author's share of the changes. No index is read, so the repository's size costs nothing. */
import fs from "node:fs";
import { join } from "node:path";
import { bestEffort } from "../attempt.js";
import { quotePath } from "../core/quoting.js";
import { blobsToStage, filteredAmong } from "../git/add.js";
import { type Difference, parseRaw } from "../git/differences.js";
import type { TreeEntry } from "../git/objects.js";
import { type GitOptions, git, gitBytes, gitFailure, startGit } from "../git/run.js";
import type { FileContent, Share } from "../record/shares.js";
import type { FileAuthors } from "./api.js";

const LINK = "120000";
/** fast-import compresses a file twice, which for a larger one costs more than another run of git. */
const LARGEST_INLINE = 256 * 1024;

/** Where git runs, and with what environment. */
export interface GitContext {
  top: string;
  options: Pick<GitOptions, "env" | "extraEnv">;
}

type Written = Share & { after: FileContent };

/** With `content`, its blob is not stored yet. `treeOf` does that for any number of them in one run of git. */
export interface NewEntry extends TreeEntry {
  content?: Buffer;
}

export function treeWith(context: GitContext, head: string | undefined, shares: Share[]): string {
  const written = shares.filter((share): share is Written => share.after !== undefined);
  // Without CR or a filter, git stores the bytes as they are.
  const isPlain = (content: Buffer): boolean => content.length <= LARGEST_INLINE && !content.includes("\r");
  const plain = written.length > 1 ? written.filter(({ after }) => isPlain(after.content)) : [];
  const filtered = filteredAmong(
    context.top,
    plain.map(({ path }) => path),
    context.options,
  );
  const asIs = new Set(plain.filter(({ path }) => !filtered.has(path)));
  const converted = written.filter((share) => !asIs.has(share));
  const blobs = writeBlobs(context, converted);
  return treeOf(context, head, [
    ...shares.filter(({ after }) => !after).map(({ path }) => ({ path })),
    ...[...asIs].map(({ path, after }) => ({ path, after: { ...after, blob: "" } })),
    ...converted.map(({ path, after }, index) => ({ path, after: { mode: after.mode, blob: blobs[index] ?? "" } })),
  ]);
}

/** The tree of a commit, with these entries put in or taken out. */
export function treeOf(
  context: GitContext,
  head: string | undefined,
  changes: { path: string; after?: NewEntry }[],
): string {
  const put = (path: string, { mode, blob, content }: NewEntry): (string | Buffer)[] =>
    content
      ? [`M ${mode} inline ${quotePath(path)}`, `data ${content.length}`, content]
      : [`M ${mode} ${blob} ${quotePath(path)}`];
  // fast-import edits trees only within a commit. The ref is reset before it is ever written.
  const script = [
    "commit refs/kiwi/unwritten",
    "committer kiwi <> 0 +0000",
    "data 0",
    ...(head ? [`from ${head}`] : []),
    ...changes.filter(({ after }) => !after).map(({ path }) => `D ${quotePath(path)}`),
    ...changes.flatMap(({ path, after }) => (after ? put(path, after) : [])),
    'ls ""',
    "reset refs/kiwi/unwritten",
    "done",
  ];
  const args = ["-c", "core.ignoreCase=false", "fast-import", "--quiet", "--done"];
  const input = Buffer.concat(script.flatMap((line) => [Buffer.from(line), Buffer.from("\n")]));
  const listed = git(context.top, args, { ...context.options, input });
  return listed.match(/^040000 tree (\w+)/)?.[1] ?? emptyTree(context);
}

export function restingOnOthers(shares: Share[]): FileAuthors[] {
  return shares.flatMap(({ path, restsOn }) => (restsOn.length > 0 ? { path, authors: restsOn } : []));
}

/**
 * The files whose changes need another's uncommitted ones. Besides lines that rest on others', that is a file which
 * the tree lost unasked: a new `a/b` replaces a file `a` that someone else has deleted.
 */
export function inseparable(shares: Share[], made: Difference[], authorsOf: (path: string) => string[]): FileAuthors[] {
  const asked = new Set(shares.map(({ path }) => path));
  return [
    ...restingOnOthers(shares),
    ...made.flatMap(({ path }) => (asked.has(path) ? [] : { path, authors: authorsOf(path) })),
  ];
}

export function emptyTree({ top, options }: GitContext): string {
  return git(top, ["mktree"], { ...options, input: "" }).trim();
}

export function differences({ top, options }: GitContext, from: string, to: string): Difference[] {
  return parseRaw(git(top, ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to], options));
}

/** What the index has staged on top of a tree. */
export async function stagedOn(context: GitContext, tree: string): Promise<Difference[]> {
  const args = ["diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", tree, "--"];
  return parseRaw(await gitOutput(context, args));
}

/** As `git`, without blocking. */
export async function gitOutput({ top, options }: GitContext, args: string[]): Promise<string> {
  const result = await startGit(top, args, options);
  if (result.status !== 0) throw gitFailure(args, result);
  return result.stdout.toString();
}

export function readBlob({ top, options }: GitContext, blob: string): Buffer {
  return gitBytes(top, ["cat-file", "blob", blob], options);
}

/** Stores the content as it is or, given a path, through that path's line-end conversion and filters. */
export function writeBlob({ top, options }: GitContext, content: Buffer, path?: string): string {
  const how = path === undefined ? "--no-filters" : `--path=${path}`;
  return git(top, ["hash-object", "-w", how, "--stdin"], { ...options, input: content }).trim();
}

/** The blob that `git add` would make of each file. */
export function writeBlobs(context: GitContext, files: Written[]): string[] {
  const { top, options } = context;
  const isOnDisk = ({ path, after }: Written): boolean =>
    after.mode !== LINK && hasContent(join(top, path), after.content);
  // One git reads all the files that have one author. They are compared again, as one may change meanwhile.
  const whole = files.filter(isOnDisk);
  const onDisk = whole.map(({ path, after }) => ({ path, content: after.content }));
  const staged = blobsToStage(top, onDisk, { ...options, write: true });
  return files.map((file) => {
    const { path, after, keepsCrlf } = file;
    const blob = staged.has(path) && isOnDisk(file) ? staged.get(path) : undefined;
    return blob ?? writeBlob(context, after.content, after.mode === LINK || keepsCrlf ? undefined : path);
  });
}

function hasContent(file: string, content: Buffer): boolean {
  return bestEffort(() => fs.readFileSync(file))?.equals(content) === true;
}
