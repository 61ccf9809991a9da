/**
 * Which files git ignores. Starting git is slow, so it is asked only about files whose path resembles a pattern in an
 * ignore file. Most source files resemble none.
 */
import { dirname, join, relative, resolve, sep } from "node:path";
import { readText, upwardsFrom } from "../workspace/stat.js";
import type { Repository } from "./repository.js";
import { entriesOf, tryGit } from "./run.js";

const TIMEOUT_MS = 3000;
const SYSTEM_CONFIGS = ["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];
/** A setting that names an excludes file, or another file of settings. Its section and conditions are not checked. */
const SETTING = /(?:^|[\s\]])(excludesfile|path)[ \t]*=[ \t]*(.*)/gim;

/** Those of these files, all in one repository, that git ignores. A tracked file is never among them. */
export function ignoredAmong(repository: Repository, files: string[], env: NodeJS.ProcessEnv): Set<string> {
  const { top, commonFolder } = repository;
  const excludes = excludesFiles(repository, env);
  const shared = excludes && [...excludes, join(commonFolder, "info", "exclude")];
  const patterns = new Map<string, string[]>();
  const candidates = files.filter((file) => {
    const names = relative(top, file).toLowerCase().split(sep);
    const nested = [...upwardsFrom(dirname(file))].slice(0, names.length).map((folder) => join(folder, ".gitignore"));
    return (
      !shared ||
      [...shared, ...nested].some((source) => {
        if (!patterns.has(source)) patterns.set(source, readText(source)?.toLowerCase().split("\n") ?? []);
        return patterns.get(source)?.some((pattern) => resembles(pattern, names));
      })
    );
  });
  if (candidates.length === 0) return new Set();
  const input = `${candidates.join("\0")}\0`;
  return new Set(entriesOf(tryGit(top, ["check-ignore", "-z", "--stdin"], { input, env, timeout: TIMEOUT_MS })));
}

/** True for every pattern that matches the path or a folder above it, and for few others. */
function resembles(line: string, names: string[]): boolean {
  const pattern = line.trim();
  if (pattern === "" || line[0] === "#" || line[0] === "!") return false;
  // A class or an escape stands for anything, and so does what follows it, to save parsing them.
  const special = pattern.search(/[[\\\u0080-\uffff]/);
  const plain = special === -1 ? pattern : `${pattern.slice(0, special)}*`;
  return plain.split("/").every((part) => part === "" || names.some((name) => mayMatch(part, name.trim())));
}

function mayMatch(part: string, name: string): boolean {
  if (!part.includes("*") && !part.includes("?")) return part.trim() === name;
  const pieces = part.split(/[*?]/).map((piece) => piece.trim());
  return (
    name.startsWith(pieces[0] ?? "") &&
    name.endsWith(pieces.at(-1) ?? "") &&
    pieces.every((each) => name.includes(each))
  );
}

/** Every file that `core.excludesFile` could be, or `undefined` if the settings are too unusual to tell. */
export function excludesFiles(
  { top, gitFolder, commonFolder }: Repository,
  env: NodeJS.ProcessEnv,
): string[] | undefined {
  if (env.GIT_CONFIG_COUNT || env.GIT_CONFIG_PARAMETERS) return undefined;
  const home = env.HOME ?? env.USERPROFILE ?? "";
  const userFolder = join(env.XDG_CONFIG_HOME || join(home, ".config"), "git");
  const configs = new Set([
    ...(env.GIT_CONFIG_SYSTEM ? [env.GIT_CONFIG_SYSTEM] : SYSTEM_CONFIGS),
    ...(env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : [join(userFolder, "config"), join(home, ".gitconfig")]),
    join(commonFolder, "config"),
    join(gitFolder, "config.worktree"),
  ]);
  const files = [join(userFolder, "ignore")];
  for (const config of configs) {
    for (const [, name = "", written = ""] of readText(config)?.matchAll(SETTING) ?? []) {
      const value = written.trim().replace(/^"(.*)"$/, "$1");
      if (/["\\#;%]|^~[^/]/.test(value)) return undefined;
      const path = value.startsWith("~/") ? join(home, value.slice(2)) : value;
      if (name.toLowerCase() === "path") configs.add(resolve(dirname(config), path));
      else files.push(resolve(top, path));
    }
  }
  return files;
}
