/** The small JSON files that hooks keep in the git folder. They only refine what kiwi knows, so failing at one is no error. */
import fs from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../attempt.js";
import type { Repository } from "../git/repository.js";
import { Owner } from "../owner.js";
import { readJson } from "../workspace/stat.js";

/** For what holds a prompt or a file's lines. */
export const PRIVATE = 0o600;

export function readList<T>(file: string): T[] {
  const list = readJson<T[]>(file);
  return Array.isArray(list) ? list.filter(Boolean) : [];
}

export function writeJson({ commonFolder }: Repository, file: string, value: unknown, mode?: number): void {
  attempt(() => {
    const owner = new Owner(commonFolder);
    if (!fs.existsSync(dirname(file))) owner.makeFolders(dirname(file));
    owner.writeFile(file, JSON.stringify(value), { mode });
  });
}
