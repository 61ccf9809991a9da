import fs from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { attempt, bestEffort, parseJson } from "../attempt.js";
import { badInput } from "../core/errors.js";

const MOST_LINKS = 40;

/** `undefined` for anything that cannot be looked at: missing, under a file, too long, or a loop of links. */
export function statOf(path: string, { follow = true } = {}): fs.Stats | undefined {
  try {
    return (follow ? fs.statSync : fs.lstatSync)(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A path that ends in a slash can only be a folder, and asking that is several times faster than a `stat`. */
export function isDirectory(path: string): boolean {
  return process.platform === "linux" ? fs.existsSync(`${path}/`) : statOf(path)?.isDirectory() === true;
}

export function existingRealPath(path: string): string | undefined {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Where a path leads through links and `..`, also where it or a link's target does not exist yet. */
export function realPath(path: string, links = { followed: 0 }): string {
  const existing = fs.existsSync(path) && existingRealPath(path);
  if (existing || dirname(path) === path) return existing || path;
  const folder = realPath(dirname(path), links);
  const joined = join(folder, basename(path));
  if (!statOf(joined, { follow: false })?.isSymbolicLink()) return joined;
  if (++links.followed > MOST_LINKS) throw badInput("invalid path", `${joined} is a loop of symbolic links`);
  const target = fs.readlinkSync(joined);
  return realPath(isAbsolute(target) ? target : folder + sep + target, links);
}

/** As `realPath`, but a link at the end stands for itself. */
export function realPathKeepingLink(path: string): string {
  return join(realPath(dirname(path)), basename(path));
}

/** A folder and those above it, nearest first. */
export function* upwardsFrom(folder: string): Generator<string> {
  for (let current = folder; ; current = dirname(current)) {
    yield current;
    if (dirname(current) === current) return;
  }
}

export function readText(file: string): string | undefined {
  return statOf(file)?.isFile() ? fs.readFileSync(file, "utf8").replace(/^\ufeff/, "") : undefined;
}

/** `undefined` if the file cannot be read, or holds no JSON. */
export function readJson<T>(file: string): T | undefined {
  return parseJson(bestEffort(() => fs.readFileSync(file, "utf8")));
}

export function isWritable(path: string): boolean {
  return attempt(() => fs.accessSync(path, fs.constants.W_OK));
}

/** None if the folder cannot be read. It looks first, since a process's first error takes most of a millisecond. */
export function namesIn(folder: string): string[] {
  return (fs.existsSync(folder) ? bestEffort(() => fs.readdirSync(folder)) : undefined) ?? [];
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The way from a folder to a path, with `/` on every system. It is empty for the folder itself. */
export function pathFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}
