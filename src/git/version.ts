/** Whether the installed git can do what kiwi asks of it. */
import { badInput } from "../core/errors.js";
import { type GitOptions, type GitResult, runGit } from "./run.js";

const OLDEST = "2.30";
export const OLDEST_FOR_CONFLICTS = "2.39";
/** What `git version` has printed, by the PATH that it was found on. */
const answers = new Map<string | undefined, GitResult>();

/** Why this git will not do, with the cure. */
export function whyGitIsUnfit(cwd: string, { env }: Pick<GitOptions, "env">, needed = OLDEST): string | undefined {
  const { PATH } = env ?? process.env;
  const answer = answers.get(PATH) ?? runGit(cwd, ["version"], { env, writes: true });
  const { status, stdout, message } = answer;
  const cure = `Install git ${needed} or later`;
  if (status !== 0) return `git does not run (${message || `exit status ${status}`}). ${cure}`;
  const version = /\d+\.\d+(?:\.\d+)?/.exec(stdout.toString())?.[0];
  // A server must see that a git which would not do has been replaced.
  if (version && !isOlder(version, OLDEST_FOR_CONFLICTS)) answers.set(PATH, answer);
  return version && isOlder(version, needed) ? `this is git ${version}. ${cure}` : undefined;
}

export function requireFitGit(cwd: string, options: Pick<GitOptions, "env">): void {
  const reason = whyGitIsUnfit(cwd, options);
  if (reason) throw badInput("cannot use git", reason);
}

function isOlder(version: string, than: string): boolean {
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  const [neededMajor = 0, neededMinor = 0] = than.split(".").map(Number);
  return (major - neededMajor || minor - neededMinor) < 0;
}
