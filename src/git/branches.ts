import { type GitOptions, git } from "./run.js";

/** The commit of each local branch, by its short name. */
export function branchTips(top: string, options?: GitOptions): Map<string, string> {
  const listed = git(top, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/"], options);
  return new Map([...listed.matchAll(/^(\w+) refs\/heads\/(.+)$/gm)].map(([, id = "", name = ""]) => [name, id]));
}
