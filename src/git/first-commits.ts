import { join } from "node:path";
import { attempt } from "../attempt.js";
import { Owner } from "../owner.js";
import { readJson } from "../workspace/stat.js";
import { headOf, repositoryAt } from "./repository.js";
import { startGit } from "./run.js";

const TIMEOUT_MS = 5000;
const MOST_KEPT = 8;

/** The commits without a parent, which clones of one repository share. None where they cannot be known, as in a shallow clone. */
export async function firstCommits(folder: string): Promise<string[]> {
  const ask = async (...args: string[]): Promise<string> => {
    const { status, stdout } = await startGit(folder, args, { timeout: TIMEOUT_MS });
    return status === 0 ? stdout.toString().trim() : "";
  };
  if (!repositoryAt(folder)) return [];
  if ((await ask("rev-parse", "--is-shallow-repository")) !== "false") return [];
  return (await ask("rev-list", "--max-parents=0", "--branches", "--remotes", "HEAD")).split("\n").filter(Boolean);
}

/** The oldest few, abbreviated. Git walks the whole history to find them, so they are kept in the git folder. */
export async function keptFirstCommits(folder: string): Promise<string[] | undefined> {
  const repository = repositoryAt(folder);
  if (!repository) return undefined;
  const file = join(repository.commonFolder, "kiwi", "first-commits.json");
  const kept = readJson<string[]>(file);
  if (Array.isArray(kept)) return kept;
  if (!headOf(repository)) return undefined;
  const found = (await firstCommits(folder)).slice(-MOST_KEPT).map((id) => id.slice(0, 12));
  attempt(() => new Owner(repository.commonFolder).writeFile(file, JSON.stringify(found)));
  return found;
}
