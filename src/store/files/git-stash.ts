/**
 * `git stash --all` takes the state folder away, and `git stash pop` fails if any file that it took exists again.
 * So a state that is started meanwhile avoids those names: git's own exclude file stands in for `.gitignore`, and the
 * lease files carry a tag. Segments and snapshots have new names anyway.
 */
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as reflog from "../../git/reflog.js";
import { runGit } from "../../git/run.js";
import { Owner } from "../../owner.js";

const EXCLUDE_LINE = "**/.kiwi/state/";

/** False if there is certainly no stash. It starts no process. */
export function mayHaveStash(root: string): boolean {
  const dotGit = fs.statSync(join(root, ".git"), { throwIfNoEntry: false });
  return dotGit?.isFile() || reflog.mayHaveStash({ commonFolder: join(root, ".git") });
}

/** If the latest stash holds the state folder, has git ignore the new one, and returns a tag for its files. */
export function makeWayForStash(root: string): string | undefined {
  if (!mayHaveStash(root)) return undefined;
  // A stash keeps untracked files in its third parent.
  const query = ["rev-parse", "--git-path", "info/exclude", "--verify", "--quiet", "refs/stash^3:./.kiwi/state"];
  const { status, stdout } = runGit(root, query);
  const [path, tree] = stdout.toString().split("\n");
  if (status !== 0 || !path || !tree) return undefined;
  const file = resolve(root, path);
  const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  if (!lines.includes(EXCLUDE_LINE)) {
    const owner = new Owner(dirname(dirname(file)));
    owner.makeFolders(dirname(file));
    owner.writeFile(file, `${lines}\n${EXCLUDE_LINE}\n`);
  }
  return tree.slice(0, 8);
}
