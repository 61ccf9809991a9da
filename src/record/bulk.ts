/**
 * Bulk is what programs and downloads leave in a copy: large files, and crowds of new ones. It gets only a part of the
 * room for versions, so that it cannot push out what people and agents wrote.
 */
import type { Limits } from "./storage/versions.js";

/** More new files than this in one folder at the top, or more bytes of them, are a crowd. */
const CROWD = { files: 100, bytes: 32 * 1024 * 1024 };
/** A crowd gets less, so that a large file which is being edited still finds room. */
export const BULK_SHARE = { all: 1 / 2, crowd: 3 / 8 };

export interface Sized {
  size: number;
  inCrowd?: boolean;
}

export function isBulk({ size, inCrowd }: Sized, { smallBytes }: Limits): boolean {
  return inCrowd === true || size > smallBytes;
}

/** Those of these new files that are in a crowd. */
export function crowdsAmong<T extends { path: string; size?: number }>(files: T[]): T[] {
  const folders = new Map<string, { members: T[]; bytes: number }>();
  for (const file of files) {
    const name = file.path.slice(0, file.path.indexOf("/") + 1);
    const folder = folders.get(name) ?? { members: [], bytes: 0 };
    folder.members.push(file);
    folder.bytes += file.size ?? 0;
    folders.set(name, folder);
  }
  // Many small folders make a crowd as well.
  const most = files.length > CROWD.files ** 2 ? CROWD.files / 10 : CROWD.files;
  return [...folders.values()].flatMap(({ members, bytes }) =>
    members.length > most || (bytes > CROWD.bytes && members.length > 1) ? members : [],
  );
}
