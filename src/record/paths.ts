/** Paths in the record are from the copy's top, with `/`. A folder's ends in a slash, and that of the top is empty. */
import type { Repository } from "../git/repository.js";
import { pathFrom } from "../workspace/stat.js";

export function isFolder(path: string): boolean {
  return path === "" || path.endsWith("/");
}

/** Whether a path is this file, or lies in this folder. The empty path is the whole copy. */
export function covers(scope: string, path: string): boolean {
  return isFolder(scope) ? path.startsWith(scope) || scope === "./" : path === scope;
}

/** The record's name for a file or folder. */
export function pathIn({ top }: Repository, file: string, isFolder = false): string {
  const path = pathFrom(top, file);
  return isFolder && path !== "" ? `${path}/` : path;
}
