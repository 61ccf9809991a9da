/** Reads a file of the working tree: its bytes, its mode as git sees it, and who may read it. */
import fs from "node:fs";
import { dirname, join, sep } from "node:path";
import { blobOf, type FileMode, linesOf } from "../authorship/lines.js";
import { badInput, codeOf } from "../core/errors.js";
import { blobId } from "../git/objects.js";
import { coreFlag } from "../git/settings.js";
import { statOf } from "../workspace/stat.js";
import type { OpenRecord } from "./open-record.js";
import type { Access } from "./storage/folder.js";
import { type FileInfo, type TreeEntry, UNREAD } from "./storage/state.js";

/** A disk's clock moves in ticks, and a second write within one leaves the times as they were. */
const TICK_MS = 20;
const COARSE_TICK_MS = 2000;
/** Node reads no more at once, and git's output may be no longer. */
const LARGEST_READ = 2 ** 31 - 1;
const ABSENT = "absent";

export interface WorkingFile {
  /** Absent if there is no file. */
  info?: FileInfo;
  stats?: fs.Stats;
  /** Absent if it was not read. */
  content?: Buffer;
  lines: string[];
  /** Absent if the file could still change without `lstat` showing it. */
  signature?: string;
}

/** `undefined` if no file or link is there. Throws if that cannot be known. */
export function statFile({ repository, folder }: OpenRecord, path: string): fs.Stats | undefined {
  folder.renewLock();
  try {
    const stats = fs.lstatSync(`${repository.top}/${path}`, { throwIfNoEntry: false });
    return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
  } catch (error) {
    if (["ENOTDIR", "ENAMETOOLONG", "ELOOP"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export function signatureOf(stats: fs.Stats | undefined): string {
  return stats ? `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}` : ABSENT;
}

/** With `skim`, or past the size limit, the content is not read. */
export function readFile(record: OpenRecord, path: string, head: TreeEntry | undefined, skim = false): WorkingFile {
  const lookedAt = Date.now();
  const stats = statFile(record, path);
  if (!stats || isBehindLink(record, path)) return { lines: [], signature: ABSENT };
  if (skim || stats.size > record.limits.fileBytes) return fileOf(record, stats, head);
  const file = fileOf(record, stats, head, readContent(record, path, stats));
  const isSettled = Math.abs(lookedAt - stats.ctimeMs) > (stats.ctimeMs % 10 === 0 ? COARSE_TICK_MS : TICK_MS);
  return isSettled ? file : { ...file, signature: undefined };
}

/** Without `content`, its size and time stand for it. */
export function fileOf(record: OpenRecord, stats: fs.Stats, head?: TreeEntry, content?: Buffer): WorkingFile {
  const blob = content ? blobId(content, record.head?.length) : `${UNREAD}-${stats.size}-${stats.mtimeMs}`;
  const mode = modeOf(record, stats, head);
  const lines = linesOf(mode, blob, content);
  const info: FileInfo = { mode, blob, size: content?.length ?? stats.size, permissions: stats.mode & 0o777 };
  if (blobOf(lines)) info.opaque = true;
  return { info, stats, content, lines, signature: signatureOf(stats) };
}

/** To git, a file whose folder has become a link is deleted. What the link leads to may be ignored, or lie elsewhere. */
function isBehindLink({ repository }: OpenRecord, path: string): boolean {
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    if (fs.lstatSync(`${repository.top}/${folder}`).isSymbolicLink()) return true;
  }
  return false;
}

export function readContent({ repository }: OpenRecord, path: string, stats: fs.Stats): Buffer {
  if (stats.size > LARGEST_READ) {
    throw badInput(
      `${path} is too large`,
      "kiwi takes files of under 2 GiB. Ignore it, commit it with git, or name the other files",
    );
  }
  const file = join(repository.top, path);
  return stats.isSymbolicLink() ? fs.readlinkSync(file, "buffer") : fs.readFileSync(file);
}

/** Where git's settings say that the disk has no executable bit or no links, HEAD's mode stands. */
function modeOf({ repository }: OpenRecord, stats: fs.Stats, head: TreeEntry | undefined): FileMode {
  if (stats.isSymbolicLink()) return "120000";
  const mode = stats.mode & 0o100 ? "100755" : "100644";
  const usual = head?.mode ?? "100644";
  if (mode === usual) return mode;
  return coreFlag(repository, usual === "120000" ? "symlinks" : "filemode") === false ? usual : mode;
}

/** A version is private, unless users share the repository and they can all read its file. */
export function accessFor({ repository }: OpenRecord, path: string, stats: fs.Stats | undefined): Access {
  const home = statOf(repository.commonFolder);
  if (!stats || !home) return 0o600;
  const isShared = (home.mode & 0o022) !== 0;
  if (!isShared && stats.uid === home.uid) return 0o600;
  const folders: (fs.Stats | undefined)[] = [];
  // The folders above the git folder guard the version as they guard the file.
  for (let folder = dirname(join(repository.top, path)); folder !== dirname(folder); folder = dirname(folder)) {
    if (repository.commonFolder.startsWith(folder + sep)) break;
    folders.push(statOf(folder));
  }
  const allows = (each: fs.Stats | undefined, bit: number, group?: number): boolean =>
    each !== undefined && (each.mode & (bit << 3)) !== 0 && (each.gid === group || (each.mode & bit) !== 0);
  const isOpenTo = (group?: number): boolean =>
    allows(stats, 0o4, group) && folders.every((each) => allows(each, 0o1, group));
  if (isOpenTo()) return isShared ? 0o644 : 0o600;
  if (isShared && isOpenTo(home.gid)) return 0o640;
  return stats.uid === home.uid ? 0o600 : "writer";
}
