/**
 * What kiwi writes in a checkout belongs to the checkout's owner, and is shared as the checkout is. Otherwise one run as
 * root, or by one of two users with umask 022, would lock everyone else out.
 */
import fs from "node:fs";
import { join, relative, sep } from "node:path";
import { codeOf } from "./core/errors.js";

const GROUP_WRITE = 0o020;
const OTHERS_WRITE = 0o002;
const STICKY = 0o1000;

export class Owner {
  readonly #folder: string;
  readonly #uid: number;
  readonly #gid: number;
  /** The permission bits that a new folder needs besides those that the umask leaves. */
  readonly #shared: number;
  readonly #isPlain: boolean;

  /** The owner of a folder, such as a checkout's top or its git folder. Throws if there is no such folder. */
  constructor(folder: string) {
    const { uid, gid, mode } = fs.statSync(folder);
    const user = process.geteuid?.();
    this.#folder = folder;
    // Only root may give a file away.
    this.#uid = user === 0 ? uid : -1;
    this.#gid = gid;
    this.#shared = mode & STICKY ? 0 : (mode & GROUP_WRITE ? 0o070 : 0) | (mode & OTHERS_WRITE ? 0o007 : 0);
    this.#isPlain = user === undefined || (user === uid && this.#shared === 0);
  }

  /** Makes a folder below the owner's and those on the way to it, but never the owner's folder itself. */
  makeFolders(path: string, onMade?: (folder: string) => void): void {
    let folder = this.#folder;
    for (const name of relative(this.#folder, path).split(sep)) {
      folder = join(folder, name);
      if (fs.existsSync(folder)) continue;
      try {
        this.makeFolder(folder);
        onMade?.(folder);
      } catch (error) {
        if (codeOf(error) !== "EEXIST") throw error;
      }
    }
  }

  /** Like `mkdirSync`: it fails if the folder is there already. */
  makeFolder(path: string): void {
    fs.mkdirSync(path);
    if (this.#isPlain) return;
    const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW);
    try {
      this.adopt(fd);
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Replaces a file in one step, so that neither a reader nor a hard-linked copy sees it change. It is first written beside `via`. */
  writeFile(file: string, content: string | Buffer, { mode, via = file }: { mode?: number; via?: string } = {}): void {
    const temporary = `${via}.${Math.random().toString(36).slice(2)}.tmp`;
    const fd = fs.openSync(temporary, "wx", mode);
    try {
      try {
        this.adopt(fd, { mode });
        fs.writeFileSync(fd, content);
      } finally {
        fs.closeSync(fd);
      }
      fs.renameSync(temporary, file);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
  }

  /** Hands over a file or folder that was just made. It is shared no further than `mode` allows. */
  adopt(fd: number, { mode = 0o777 }: { mode?: number | undefined } = {}): void {
    if (this.#isPlain) return;
    try {
      const stats = fs.fstatSync(fd);
      const shared = this.#shared & mode & (stats.isDirectory() ? 0o777 : 0o666);
      // In a checkout that anyone may write, a user outside its group can still share what it makes.
      const forOthers = shared & 0o007;
      if (forOthers) fs.fchmodSync(fd, (stats.mode & 0o7777) | shared);
      if (stats.gid !== this.#gid || (this.#uid !== -1 && stats.uid !== this.#uid)) {
        fs.fchownSync(fd, this.#uid, this.#gid);
      }
      if (!forOthers && (stats.mode & shared) !== shared) fs.fchmodSync(fd, (stats.mode & 0o7777) | shared);
    } catch {
      // The disk has no owners, or this user is not in the checkout's group. The file still serves this user.
    }
  }
}
