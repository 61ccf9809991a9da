/** The small JSON files that hooks keep in the git folder. They only refine what kiwi knows, so failing at one is no error. */
import fs from "node:fs";
import { dirname } from "node:path";
import { attempt, bestEffort } from "../attempt.js";
import type { Repository } from "../git/repository.js";
import { Owner } from "../owner.js";
import { readJson, statOf } from "../workspace/stat.js";

/** For what holds a prompt or a file's lines. */
export const PRIVATE = 0o600;

let remembered: Map<string, { signature: string; text: string }> | undefined;

/** Within `work`, such as one hook, `readSmall` reads a file again only if another process has replaced it. */
export async function readingOnce<T>(work: () => Promise<T>): Promise<T> {
  remembered = new Map();
  try {
    return await work();
  } finally {
    remembered = undefined;
  }
}

/** `undefined` if it cannot be read. Whoever writes such a file calls `noteWritten`. */
export function readSmall(file: string): string | undefined {
  const stats = statOf(file);
  if (!stats) return undefined;
  const known = remembered?.get(file);
  if (known && known.signature === signatureOf(stats)) return known.text;
  const text = bestEffort(() => fs.readFileSync(file, "utf8"));
  if (text !== undefined) remember(file, stats, text);
  return text;
}

/** Call it under the file's lock. Quick writes can share an inode and a clock tick, so each gets a time of its own. */
export function noteWritten(file: string, text: string): void {
  const seconds = (Date.now() + Math.random()) / 1000;
  if (attempt(() => fs.utimesSync(file, seconds, seconds))) remember(file, statOf(file), text);
}

function remember(file: string, stats: fs.Stats | undefined, text: string): void {
  // A disk that keeps only whole milliseconds or seconds cannot tell two writes apart.
  if (stats && !Number.isInteger(stats.mtimeMs)) remembered?.set(file, { signature: signatureOf(stats), text });
}

function signatureOf({ ino, size, mtimeMs }: fs.Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}

export function readList<T>(file: string): T[] {
  const list = readJson<T[]>(file);
  return Array.isArray(list) ? list.filter(Boolean) : [];
}

export function writeJson({ commonFolder }: Repository, file: string, value: unknown, mode?: number): boolean {
  return attempt(() => {
    const owner = new Owner(commonFolder);
    if (!fs.existsSync(dirname(file))) owner.makeFolders(dirname(file));
    owner.writeFile(file, JSON.stringify(value), { mode });
  });
}
