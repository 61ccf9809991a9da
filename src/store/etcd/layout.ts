import { Damaged, FORMAT } from "../store.js";
import type { Pair } from "./wire.js";

export const ALL_WORKSPACES = "kiwi/";

/** A position in the log. */
export interface Position {
  /** The number of the next entry. */
  next: number;
  /** The id of the entry before it, or empty at the start. */
  commit: string;
}

/** The end of the log. Every commit replaces it, and only if it is still the one that was decided on. */
export interface Head extends Position {
  format: number;
  /** The number of the first entry ever. It tells this log from one that was started after a loss. */
  origin: number;
  /** Bytes of JSON in the log since a snapshot was last begun. */
  unsaved: number;
}

/** The keys of one workspace. `docs/etcd.md` describes each. Folders end in `/`. */
export class Layout {
  readonly root: string;
  readonly head: string;
  readonly log: string;
  readonly parts: string;
  readonly snapshot: string;
  readonly state: string;
  readonly queue: string;

  constructor(workspace: string) {
    this.root = `${ALL_WORKSPACES}${workspace}/`;
    this.head = `${this.root}head`;
    this.log = `${this.root}log/`;
    this.parts = `${this.root}parts/`;
    this.snapshot = `${this.root}snapshot`;
    this.state = `${this.root}state/`;
    this.queue = `${this.root}line/`;
  }
}

/** A key in a folder whose keys sort by number. */
export function numbered(folder: string, number: number): string {
  return folder + String(number).padStart(16, "0");
}

/** The value of the head or the snapshot key. */
export function parseVersioned<T>(pair: Pair | undefined): T | undefined {
  if (!pair) return undefined;
  const value = decoding(pair.key, () => JSON.parse(pair.value.toString()));
  if (value?.format >= 1 && value.format <= FORMAT) return value;
  if (!(value?.format > FORMAT)) throw damaged(pair.key);
  throw new Error(`${pair.key} in etcd has format ${value.format}, and this kiwi reads up to ${FORMAT}. Upgrade kiwi`);
}

export function decoding<T>(key: string, decode: () => T): T {
  try {
    return decode();
  } catch {
    throw damaged(key);
  }
}

export function damaged(key: string): Damaged {
  return new Damaged(`${key} in etcd is damaged or missing. Restore etcd from a backup, or use a new workspace name`);
}
