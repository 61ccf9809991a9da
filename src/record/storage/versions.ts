/** Files' contents and weaves' marks, each stored whole under its hash, within the limits. */
import { join } from "node:path";
import { blobId } from "../../git/objects.js";
import { isObjectId } from "../../git/repository.js";
import { namesIn, statOf } from "../../workspace/stat.js";
import type { Access, RecordFolder } from "./folder.js";
import type { Summary } from "./state.js";

const MIB = 1024 * 1024;
/** A file takes at least one block of the disk, so the limit on room also bounds their number. */
const BLOCK = 4096;

export const LIMITS = {
  fileBytes: 10 * MIB,
  versionsPerCall: 1000,
  totalBytes: 256 * MIB,
  /** A larger version is bulk. */
  smallBytes: MIB,
  /** For the earlier versions of one file. */
  pathBytes: 16 * MIB,
  /** With more changed files than this, those in a crowd are not read. */
  filesRead: 10_000,
  keptMs: 7 * 24 * 60 * 60 * 1000,
  /** A scan that has taken this long records who changed the remaining files, without reading them. */
  scanMs: 5000,
  lockWaitMs: 6000,
};

export type Limits = typeof LIMITS;

export function roomFor(size: number): number {
  return Math.max(1, Math.ceil(size / BLOCK)) * BLOCK;
}

export class Versions {
  /** What this process has stored or read, which pruning must leave. */
  readonly inUse = new Set<string>();
  readonly #folder: RecordFolder;
  readonly #summary: Summary;

  constructor(folder: RecordFolder, summary: Summary) {
    this.#folder = folder;
    this.#summary = summary;
  }

  has(id: string): boolean {
    return isObjectId(id) && this.#folder.has(`versions/${id}`);
  }

  /** Only ever the bytes that were stored. */
  read(id: string): Buffer | undefined {
    const content = isObjectId(id) ? this.#folder.read(`versions/${id}`) : undefined;
    if (!content) return undefined;
    this.inUse.add(id);
    if (blobId(content, id.length) === id) return content;
    this.#folder.reportDamage();
    this.remove(id);
    return undefined;
  }

  store(id: string, content: Buffer, access: Access, path: string): boolean {
    this.inUse.add(id);
    if (this.has(id)) return true;
    if (!this.#folder.write(`versions/${id}`, content, access, [path])) return false;
    this.#summary.bytes += roomFor(content.length);
    return true;
  }

  /** For content whose only other copy is about to be replaced. */
  storeDurably(id: string, content: Buffer, access: Access, path: string): boolean {
    const isStored = this.read(id) !== undefined || (!this.has(id) && this.store(id, content, access, path));
    return isStored && this.#folder.flush(`versions/${id}`);
  }

  remove(name: string): boolean {
    return this.#folder.remove(`versions/${name}`);
  }

  /** Also those of files that a killed process left half written. */
  names(): string[] {
    return namesIn(join(this.#folder.path, "versions"));
  }

  roomOf(name: string): number {
    const stats = statOf(join(this.#folder.path, "versions", name));
    return stats ? roomFor(stats.size) : 0;
  }
}
