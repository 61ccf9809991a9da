/** Which of the checkout's ignored files a private folder gets. Build output is made from everyone's changes, so it gets none. */
import { join, posix } from "node:path";
import { isAtOrUnder, overlap } from "../../core/keys.js";
import { readObjects } from "../../git/objects.js";
import { entriesOf, gitFailure, startGit } from "../../git/run.js";
import { statOf } from "../../workspace/stat.js";
import type { GitContext } from "../share-tree.js";

const INSTALLED =
  /^(?:.*?\/)??(?:node_modules|bower_components|vendor|\.bundle|\.yarn\/[^/]+|\.yarn$|\.pnp\.[^/]+|[^/]+\.egg-info|go\.work(?:\.sum)?)(?=\/|$)/;
const SECRET = /(?:^|\/)\.env[^/]*$/;

export interface IgnoredFiles {
  dependencies: string[];
  /** The `.env*` files. */
  secrets: string[];
  /** A folder ends in `/`. */
  leftOut: string[];
}

export async function listIgnored({ top, options }: GitContext): Promise<string[]> {
  const args = [
    "status",
    "--porcelain",
    "-z",
    "--ignored=matching",
    "-uall",
    "--no-renames",
    "--ignore-submodules=all",
  ];
  const result = await startGit(top, args, options);
  if (result.status !== 0) throw gitFailure(args, result);
  return entriesOf(result.stdout.toString()).flatMap((entry) => (entry.startsWith("!! ") ? entry.slice(3) : []));
}

/** `wanted` is a further folder whose ignored files count as dependencies. */
export function sortIgnored(context: GitContext, tree: string, ignored: string[], wanted?: string): IgnoredFiles {
  const { top, options } = context;
  const notInTree = (folders: string[]): string[] => {
    const found = readObjects(
      top,
      folders.map((folder) => `${tree}:${folder}`),
      options,
    );
    return folders.filter((_, at) => !found[at]);
  };
  // A venv may ignore itself from within, and is then listed file by file.
  const environments = ignored.flatMap((entry) => {
    const folder = entry.endsWith("/pyvenv.cfg") ? posix.dirname(entry) : entry.replace(/\/$/, "");
    return ["pyvenv.cfg", "conda-meta"].some((name) => statOf(join(top, folder, name))) && folder !== "." ? folder : [];
  });
  // One that was made in a folder of source files would bring those along.
  const venvs = notInTree(environments);
  const [dependencies, secrets, leftOut] = [new Set<string>(), new Set<string>(), [] as string[]];
  for (const entry of ignored) {
    const path = entry.replace(/\/$/, "");
    const venv = venvs.find((folder) => isAtOrUnder(path, folder));
    if (venv) dependencies.add(venv);
    else if (INSTALLED.test(path) || (wanted && overlap(path, wanted))) dependencies.add(path);
    else if (SECRET.test(path) && statOf(join(top, path))?.isFile()) secrets.add(path);
    else leftOut.push(entry);
  }
  // What lies in another author's new folder would make that folder exist.
  const paths = [...dependencies, ...secrets];
  const owners = paths.map((path) => posix.dirname(INSTALLED.exec(path)?.[0] ?? path));
  const asked = [...new Set(owners)].filter((folder) => folder !== "." && !(wanted && overlap(folder, wanted)));
  const absent = new Set(notInTree(asked).filter((folder) => !/(?:^|\/)\.yarn$/.test(folder)));
  const present = paths.filter((_, at) => !absent.has(owners[at] ?? ""));
  return {
    dependencies: present.filter((path) => dependencies.has(path)),
    secrets: present.filter((path) => secrets.has(path)),
    leftOut,
  };
}
