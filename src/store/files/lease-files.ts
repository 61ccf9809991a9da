/**
 * One JSON file for each claimed path. The journal decides who holds what; these files show it to people and other
 * programs, and are the second copy from which a damaged journal is repaired.
 */
import fs from "node:fs";
import { LEASE_PREFIX, type StoredRecord, type View } from "../store.js";
import { checksum } from "./frames.js";
import { type Layout, namesIn } from "./layout.js";
import type { Spare } from "./spares.js";
import type { Staging } from "./staging.js";

const LONGEST_ESCAPED_PATH = 200;

/**
 * The checksum comes first, so that no name is hidden or reserved on Windows, and two paths that differ in case alone
 * stay apart on a disk that ignores it. A path that is too long is told from others by a real hash.
 */
export function leaseFileName(key: string): string {
  const path = key.slice(LEASE_PREFIX.length);
  const escaped = encodeURIComponent(path).replaceAll("*", "%2A");
  if (escaped.length <= LONGEST_ESCAPED_PATH) return `${checksum(path)}-${escaped}.json`;
  const hash = process.getBuiltinModule("node:crypto").hash("sha256", path);
  return `${hash}-${escaped.slice(-100)}.json`;
}

export function leaseFileNames(layout: Layout): string[] {
  return namesIn(layout.leases, /^[0-9a-f]{8,64}-.*\.json$/);
}

export function isLeaseKey(key: string): boolean {
  return key.startsWith(LEASE_PREFIX);
}

/** A lease file to put in place, or to remove if nothing is staged. */
export type PendingFile = [key: string, staged: Spare | string | undefined];

export interface LeaseFileOptions {
  layout: Layout;
  usesSpares: boolean;
  /** Called often during long work. */
  onProgress(): void;
}

export class LeaseFiles {
  readonly #layout: Layout;
  readonly #staging: Staging;
  readonly #usesSpares: boolean;
  readonly #onProgress: () => void;

  constructor(staging: Staging, { layout, usesSpares, onProgress }: LeaseFileOptions) {
    this.#layout = layout;
    this.#staging = staging;
    this.#usesSpares = usesSpares;
    this.#onProgress = onProgress;
  }

  stage(changes: StoredRecord[]): PendingFile[] {
    const { spares } = this.#staging;
    const pending: PendingFile[] = [];
    for (const [key, lease] of changes) {
      if (!isLeaseKey(key)) continue;
      const json = lease ? `${jsonOf(lease)}\n` : undefined;
      const isSpare = this.#usesSpares && spares.hasRoomFor(pending.length);
      pending.push([key, json && (isSpare ? spares.write(json) : this.#staging.stage(json))]);
      this.#onProgress();
    }
    return pending;
  }

  place(pending: PendingFile[]): void {
    const { spares } = this.#staging;
    for (const [key, staged] of pending) {
      if (typeof staged === "object") spares.link(key, staged, this.#fileOf(key));
      else if (staged) this.#staging.place(staged, this.#fileOf(key));
      else if (!spares.unlink(key)) this.#staging.remove(this.#fileOf(key));
      this.#onProgress();
    }
  }

  /** Makes the files of these keys agree with the view. */
  mend(view: View, keys: Iterable<string>): void {
    for (const key of keys) {
      this.#onProgress();
      if (!isLeaseKey(key) || isFileRight(this.#layout, key, view.get(key))) continue;
      // Whatever is there may not be a plain file, so it is not written over or used again.
      this.#staging.spares.forget(key);
      this.#staging.remove(this.#fileOf(key));
      this.place(this.stage([[key, view.get(key)]]));
    }
  }

  /** Adds the files that are missing and removes those that belong to no lease, without reading any. */
  mendListing(view: View): void {
    const strays = new Set(leaseFileNames(this.#layout));
    const missing = view.scan(LEASE_PREFIX).filter(([key]) => !strays.delete(leaseFileName(key)));
    for (const name of strays) {
      this.#staging.remove(this.#layout.leases + name);
      this.#onProgress();
    }
    this.place(this.stage(missing));
  }

  #fileOf(key: string): string {
    return this.#layout.leases + leaseFileName(key);
  }
}

export function isFileRight(layout: Layout, key: string, lease: unknown): boolean {
  const file = layout.leases + leaseFileName(key);
  if (!lease) return !fs.existsSync(file);
  try {
    return fs.readFileSync(file, "utf8").trimEnd() === jsonOf(lease);
  } catch {
    return false;
  }
}

function jsonOf(lease: unknown): string {
  return JSON.stringify(lease, null, 2);
}
