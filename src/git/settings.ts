/** The `core` settings that hooks need. Git is asked, unless the setting stands just as `git init` wrote it. */
import { join } from "node:path";
import { readText } from "../workspace/stat.js";
import type { Repository } from "./repository.js";
import { tryGit } from "./run.js";

/** Long enough for one scan of many files, and short enough for a server to follow a change. */
const REMEMBERED_MS = 1000;
const answers = new Map<string, { at: number; value?: string }>();

type Folders = Pick<Repository, "gitFolder" | "commonFolder">;

/** `undefined` if it is not set, or git cannot read the settings. */
export function coreFlag(
  repository: Folders,
  name: "bare" | "filemode" | "ignorecase" | "symlinks",
): boolean | undefined {
  const value = asFirstWritten(repository, name) ?? ask(repository, name, "--type=bool");
  return value === undefined ? undefined : value === "true";
}

/** `core.worktree`, which says where a submodule is checked out. */
export function namedWorktree(repository: Folders): string | undefined {
  return ask(repository, "worktree", "--no-type");
}

/** The value in the repository's first section, if nothing else that git reads after it could set another. */
function asFirstWritten({ gitFolder, commonFolder }: Folders, name: string): string | undefined {
  if (process.env.GIT_CONFIG_COUNT || process.env.GIT_CONFIG_PARAMETERS) return undefined;
  const config = readText(join(commonFolder, "config")) ?? "";
  const all = config + (readText(join(gitFolder, "config.worktree")) ?? "");
  if (all.match(new RegExp(`\\b${name}\\b|\\[include`, "gi"))?.length !== 1) return undefined;
  return new RegExp(`^\\[core\\]\\n(?:\\t\\w+ = \\w+\\n)*\\t${name} = (true|false)\\n`).exec(config)?.[1];
}

function ask({ gitFolder }: Folders, name: string, type: string): string | undefined {
  const key = `${name} ${gitFolder}`;
  const known = answers.get(key);
  if (known && Math.abs(Date.now() - known.at) < REMEMBERED_MS) return known.value;
  const args = [`--git-dir=${gitFolder}`, "config", "-z", type, `core.${name}`];
  const value = tryGit(gitFolder, args)?.slice(0, -1);
  answers.set(key, { at: Date.now(), value });
  return value;
}
