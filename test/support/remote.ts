import { join } from "node:path";
import { git, scratch, writeFiles } from "./scratch.js";

/** Gives a checkout a bare remote, and a teammate's clone that pushes to it. */
export function remoteFor(root: string) {
  const [bare, clone] = [join(scratch(), "remote.git"), join(scratch(), "clone")];
  const branch = git(root, "branch", "--show-current").trim();
  git(root, "clone", "-q", "--bare", root, bare);
  git(root, "remote", "add", "origin", bare);
  git(root, "fetch", "-q");
  git(root, "branch", "-q", "-u", `origin/${branch}`);
  git(root, "clone", "-q", bare, clone);
  const publish = (message = "upstream") => {
    git(clone, "add", "-A", "-f");
    git(clone, "commit", "-qm", message);
    git(clone, "push", "-qf");
    return git(clone, "rev-parse", "HEAD").trim();
  };
  return {
    ...{ bare, clone, branch, publish },
    git: (...args: string[]) => git(clone, ...args),
    push(files: Record<string, string>) {
      writeFiles(clone, files);
      return publish();
    },
    squash(name: string) {
      git(clone, "fetch", "-q");
      git(clone, "merge", "-q", "--squash", `origin/${name}`);
      return publish(`${name}, squashed`);
    },
  };
}
