/**
 * A repository's own merge drivers, in a trial merge. Git runs a driver at the top of the working tree, where it finds
 * its scripts and may write files. So it gets a copy of the working tree, and cannot change anyone's work.
 */
import fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { attempt } from "../attempt.js";
import { badInput } from "../core/errors.js";
import { entriesOf, git, tryGit } from "../git/run.js";
import { readText, statOf } from "../workspace/stat.js";
import type { Options } from "./pairs.js";

/** A larger file is data, and no part of a driver. */
const LARGEST_COPIED = 2 ** 20;
/** Holds the position of a driver that the shell could not start. */
const NOT_STARTED = "driver-not-started";

/** The commands of the drivers that merge any of these files, by name. */
export function driversFor(top: string, paths: string[], options: Options): Map<string, string> {
  const settings = entriesOf(tryGit(top, ["config", "-z", "--get-regexp", "^merge\\.(.*\\.driver|default)$"], options));
  if (settings.length === 0) return new Map();
  const input = paths.map((path) => `${path}\0`).join("");
  const fields = entriesOf(git(top, ["check-attr", "-z", "--stdin", "merge"], { ...options, input }));
  const used = new Set(fields.filter((_, at) => at % 3 === 2));
  const drivers = new Map<string, string>();
  for (const setting of settings) {
    const [, name, command = ""] = /^merge\.([^\n]*)\.driver\n(.*)$/s.exec(setting) ?? [];
    if (name && (used.has(name) || settings.includes(`merge.default\n${name}`))) drivers.set(name, command);
  }
  return drivers;
}

/** Arguments for git. They keep a driver away from git's own input and output, and note if it did not start. */
export function driverSettings(drivers: Map<string, string>): string[] {
  const note = (at: number): string => `case $status in 126|127) echo ${at} >"$GIT_DIR/${NOT_STARTED}";; esac`;
  return [...drivers].flatMap(([name, command], at) => [
    "-c",
    `merge.${name}.driver=(\n${command}\n) </dev/null >&2; status=$?; ${note(at)}; exit $status`,
  ]);
}

/** Git takes a driver that is missing for one that found a conflict. */
export function checkDriversStarted(gitFolder: string, drivers: Map<string, string>): void {
  const at = readText(join(gitFolder, NOT_STARTED));
  if (at) throw badInput("a merge driver did not start", [...drivers.values()][Number(at)]);
}

/** Copies the files that git does not ignore, and any others that the commands name. */
export function copyForDrivers(top: string, copy: string, commands: string[], options: Options): void {
  const deadline = Date.now() + (options.timeout ?? Number.POSITIVE_INFINITY) / 3;
  const words = commands.flatMap((command) => command.match(/"[^"]+"|'[^']+'|[^\s"';&|()<>=]+/g) ?? []);
  const named = new Set(words.map((word) => relative(top, resolve(top, word.replace(/^["']|["']$/g, "")))));
  const listed = entriesOf(git(top, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], options));
  for (const path of new Set([...named, ...listed])) {
    if (Date.now() > deadline) throw badInput("there are too many files to copy for a merge driver");
    const [from, to] = [join(top, path), join(copy, path)];
    const stats = /^\.\.[\\/]/.test(path) ? undefined : statOf(from);
    if (!stats?.isFile() || (stats.size > LARGEST_COPIED && !named.has(path))) continue;
    fs.mkdirSync(dirname(to), { recursive: true });
    // An installed program finds the rest of itself from where it really is.
    const isLinked = named.has(path) && stats.mode & 0o100 && attempt(() => fs.symlinkSync(from, to));
    if (!isLinked && !fs.existsSync(to)) attempt(() => fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE));
  }
  // Node looks for packages in the folders above a script, while npm writes only beside it.
  attempt(() => fs.symlinkSync(join(top, "node_modules"), join(dirname(copy), "node_modules"), "junction"));
}
