/** What git has: the files that differ from HEAD, and a commit's files. All of it only reads. */
import { isUtf8 } from "node:buffer";
import { type FileMode, linesOf } from "../authorship/lines.js";
import { quotePath, some } from "../core/quoting.js";
import { readObjects, SUBMODULE } from "../git/objects.js";
import { headOf } from "../git/repository.js";
import { entriesOf, fitsCommandLine, type GitOptions, gitBytes } from "../git/run.js";
import { headEndedLike, isCrlfFormOf } from "./line-endings.js";
import type { Listed, OpenRecord } from "./open-record.js";
import type { TreeEntry } from "./storage/state.js";
import type { WorkingFile } from "./working-file.js";

const STATUS = ["status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
const FIELDS_BEFORE_PATH: Record<string, number> = { "?": 1, "1": 8, u: 10 };
const MOST_NAMED = 5;

function ask(record: OpenRecord, args: string[], options?: GitOptions): Buffer {
  return gitBytes(record.repository.top, args, { ...record.gitOptions, ...options });
}

/** Each file that git would show as changed or untracked. */
export function changedFiles(record: OpenRecord): Map<string, Listed> {
  const files = new Map<string, Listed>();
  for (const line of textEntries(record, ask(record, STATUS))) {
    // A repository inside this one ends in a slash.
    if (line.endsWith("/")) continue;
    const fields = line.split(" ");
    const [kind, states = "", , mode = "", , , blob = ""] = fields;
    if (kind === "?" && !files.has(line.slice(2))) files.set(line.slice(2), {});
    else if (kind === "u") files.set(fields.slice(10).join(" "), { head: "unknown" });
    else if (kind === "1" && mode !== SUBMODULE) {
      files.set(fields.slice(8).join(" "), { head: entryOf(mode, blob), isOnlyStaged: states.endsWith(".") });
    }
  }
  record.lastStatus = headOf(record.repository) === record.head ? { head: record.head, files } : undefined;
  return files;
}

/** A name that is not UTF-8 cannot be passed on as text, so its entry is left out and the file is reported. */
function textEntries(record: OpenRecord, status: Buffer): string[] {
  if (isUtf8(status)) return entriesOf(status.toString());
  const entries = entriesOf(status.toString("latin1")).map((entry) => Buffer.from(entry, "latin1"));
  const names = entries.flatMap((entry) => {
    if (isUtf8(entry)) return [];
    const fields = entry.toString("latin1").split(" ");
    const name = fields.slice(FIELDS_BEFORE_PATH[fields[0] ?? ""]).join(" ");
    return `"${name.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
  });
  record.leftOut = `kiwi does not keep, commit or undo changes in a file whose name is not UTF-8: ${some(names, MOST_NAMED)}. Use git for that, or rename it`;
  record.folder.report(record.leftOut);
  return entries.flatMap((entry) => (isUtf8(entry) ? entry.toString() : []));
}

/** What a commit has at these paths. */
export function treeEntries(record: OpenRecord, commit: string | undefined, paths: string[]): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  if (!commit || paths.length === 0) return entries;
  const isMany = !fitsCommandLine(paths);
  const args = ["--literal-pathspecs", "ls-tree", "-z", ...(isMany ? ["-r", commit] : [commit, "--", ...paths])];
  for (const line of entriesOf(ask(record, args).toString())) {
    const tab = line.indexOf("\t");
    const [mode = "", , blob = ""] = line.slice(0, tab).split(" ");
    const entry = entryOf(mode, blob);
    if (entry) entries.set(line.slice(tab + 1), entry);
  }
  return entries;
}

function entryOf(mode: string, blob: string): TreeEntry | undefined {
  return /^1[02]0/.test(mode) ? { mode: mode as FileMode, blob } : undefined;
}

export interface Wanted {
  path: string;
  entry: TreeEntry;
  /** The file that its lines will be compared with. */
  file: WorkingFile;
}

/**
 * The lines of each entry as they would lie in the working tree. Line-end conversion and filters make a working file
 * differ from its blob, and how git would store the present file shows which of them is at work.
 */
export function linesOfEntries(record: OpenRecord, wanted: Wanted[]): Map<string, string[]> {
  const lines = new Map<string, string[]>();
  const differing = wanted.filter(({ entry, file }) => file.info?.blob !== entry.blob);
  const stored = storedIds(record, differing);
  const needed = differing.filter(({ path, entry }) => stored.get(path) !== entry.blob);
  const blobs = readBlobs(record, needed);

  for (const each of wanted) {
    const { path, entry, file } = each;
    lines.set(path, inWorkingForm(record, each, stored.get(path) ?? file.info?.blob, blobs.get(entry.blob)));
  }
  return lines;
}

/** `stored` is the id that git would give the working file. Where the form cannot be known, one line names the blob. */
function inWorkingForm(record: OpenRecord, { path, entry, file }: Wanted, stored?: string, blob?: Buffer): string[] {
  const { info, content } = file;
  if (info && stored === entry.blob) return linesOf(entry.mode, info.blob, content);
  const lines = linesOf(entry.mode, entry.blob, blob);
  if (!blob || !content || stored === info?.blob || entry.mode === "120000") return lines;
  const whole = linesOf(entry.mode, entry.blob);
  // A blob that has CRLF is checked out as it is.
  if (isCrlfFormOf(content, stored)) return blob.includes("\r\n") ? lines : (headEndedLike(lines, file.lines) ?? whole);
  // Git LFS would otherwise fetch the content over the network.
  const filtered = checkedOut(record, path, entry, { extraEnv: { GIT_LFS_SKIP_SMUDGE: "1" } });
  return filtered && !filtered.equals(blob) ? linesOf(entry.mode, entry.blob, filtered) : whole;
}

/** A blob as `git checkout` would write it at this path. `undefined` if a filter fails. */
export function checkedOut(
  record: OpenRecord,
  path: string,
  entry: TreeEntry,
  options?: GitOptions,
): Buffer | undefined {
  const form = entry.mode === "120000" ? ["blob"] : ["--filters", `--path=${path}`];
  const extraEnv = { GIT_LFS_SKIP_SMUDGE: "0", LANGUAGE: "en", ...options?.extraEnv };
  const { status, stdout, message } = record.git(["cat-file", ...form, entry.blob], { ...options, extraEnv });
  // Unless the filter is marked as required, git only says that it failed, and prints the blob.
  return status === 0 && !/^error: .*filter/m.test(message) ? stdout : undefined;
}

/** The ids that `git add` would give the files. */
function storedIds(record: OpenRecord, wanted: Wanted[]): Map<string, string | undefined> {
  const paths = wanted.filter(({ file }) => file.stats?.isFile()).map(({ path }) => path);
  if (paths.length === 0) return new Map();
  const input = paths.map((path) => `${quotePath(path)}\n`).join("");
  const ids = record.git(["hash-object", "--stdin-paths"], { input }).stdout.toString().split("\n");
  return new Map(paths.map((path, index) => [path, ids[index] || undefined]));
}

/** Leaves out those past the size limit. */
function readBlobs(record: OpenRecord, wanted: Wanted[]): Map<string, Buffer | undefined> {
  const ids = new Set(wanted.map(({ entry }) => entry.blob));
  // Where the working file was small enough to read, the blob is unlikely to be huge.
  const input = wanted.flatMap(({ entry, file }) => (file.content ? [] : `${entry.blob}\n`)).join("");
  for (const line of input ? ask(record, ["cat-file", "--batch-check"], { input }).toString().split("\n") : []) {
    const [id = "", , size] = line.split(" ");
    if (Number(size) > record.limits.fileBytes) ids.delete(id);
  }
  const contents = readObjects(record.repository.top, [...ids], record.gitOptions);
  return new Map([...ids].map((id, index) => [id, contents[index]]));
}
