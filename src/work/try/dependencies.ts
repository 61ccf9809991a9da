/** The checkout's ignored files that a private folder gets. Build output is made from everyone's changes, so it gets none. */
import { dirname, join, posix, resolve } from "node:path";
import { isAtOrUnder, overlap } from "../../core/keys.js";
import { readObjects } from "../../git/objects.js";
import { entriesOf } from "../../git/run.js";
import { groupBy } from "../../maps.js";
import { pathFrom, realPath, statOf } from "../../workspace/stat.js";
import { listOf } from "../selection.js";
import { type GitContext, gitOutput } from "../share-tree.js";
import { type MirrorOptions, mirror } from "./mirror.js";
import { type Comparison, foreignNodePackages, type Omission } from "./node-packages.js";
import { foreignPythonPackages, isVenv } from "./python.js";
import { makeFolder } from "./slots.js";

const INSTALLED =
  /^(?:.*?\/)??(?:node_modules|bower_components|vendor|\.bundle|\.yarn\/[^/]+|\.yarn$|\.pnp\.[^/]+|[^/]+\.egg-info|go\.work(?:\.sum)?)(?=\/|$)/;
const SECRET = /(?:^|\/)\.env[^/]*$/;
/** Ignored files whose absence explains no failure. */
const UNIMPORTANT = /(?:^|\/)(?:\.DS_Store|__pycache__\/|\.[a-z]+_cache\/|\.(?:kiwi|claude|idea|vscode|husky)\/.*)$/;

/** A folder ends in `/`. */
export async function listIgnored(checkout: GitContext): Promise<string[]> {
  const how = ["--porcelain", "-z", "--ignored=matching", "-uall", "--no-renames", "--ignore-submodules=all"];
  const entries = entriesOf(await gitOutput(checkout, ["status", ...how]));
  return entries.flatMap((entry) => (entry.startsWith("!! ") ? entry.slice(3) : []));
}

export class Dependencies {
  readonly installed: string[];
  /** The `.env*` files. */
  readonly secrets: string[];
  readonly #leftOut: string[] = [];
  readonly #omissions: Omission[];
  readonly #comparison: Comparison;
  readonly #options: MirrorOptions;

  /** The ignored files in the folder `hooks` count as installed. */
  constructor(
    { top, options }: GitContext,
    { tree, differing, hooks }: { tree: string; differing: string[]; hooks?: string },
    ignored: string[],
    how: MirrorOptions,
  ) {
    const read = (paths: string[]): (Buffer | undefined)[] =>
      readObjects(
        top,
        paths.map((path) => `${tree}:${path}`),
        options,
      );
    const notInTree = (folders: string[]): string[] =>
      read(folders.map((folder) => `${folder}/`)).flatMap((found, at) => (found ? [] : (folders[at] ?? [])));
    const isForHooks = (path: string): boolean => hooks !== undefined && overlap(path, pathFrom(top, hooks));
    // One that was made in a folder of source files would bring those along.
    const venvs = notInTree(environmentsAmong(top, ignored));
    const [installed, secrets] = [new Set<string>(), new Set<string>()];
    for (const entry of ignored) {
      const path = entry.replace(/\/$/, "");
      const venv = venvs.find((folder) => isAtOrUnder(path, folder));
      if (venv || INSTALLED.test(path) || isForHooks(path)) installed.add(venv ?? path);
      else if (SECRET.test(path) && statOf(join(top, path))?.isFile()) secrets.add(path);
      else if (!UNIMPORTANT.test(entry)) this.#leftOut.push(entry);
    }
    // What lies in another author's new folder would make that folder exist.
    const ownerOf = (path: string): string => posix.dirname(INSTALLED.exec(path)?.[0] ?? path);
    const owners = [...new Set([...installed, ...secrets].map(ownerOf))];
    const absent = new Set(notInTree(owners.filter((each) => !/(?:^|\/)\.(?:yarn)?$/.test(each) && !isForHooks(each))));
    this.installed = [...installed].filter((path) => !absent.has(ownerOf(path)));
    this.secrets = [...secrets].filter((path) => !absent.has(ownerOf(path)));

    const texts = new Map<string, string | undefined>();
    const inTree = (path: string): string | undefined =>
      (texts.has(path) ? texts : texts.set(path, read([path])[0]?.toString())).get(path);
    this.#comparison = { top, differing, inTree };
    this.#omissions = foreignNodePackages(this.#comparison, this.installed);
    this.#options = how;
    // The scripts of a venv that is only linked here name its real place.
    for (const venv of venvs) how.redirect.add(realPath(join(top, venv)), how.redirect.path(join(top, venv)) as string);
  }

  /** Copies paths of the checkout, or absolute ones, to where they are redirected. */
  copy(paths: string[]): void {
    const { top } = this.#comparison;
    const { redirect } = this.#options;
    const originals = paths.map((path) => resolve(top, path));
    this.#omissions.push(...foreignPythonPackages(this.#comparison, originals.filter(isVenv)));
    const options = { ...this.#options, omitted: new Set(this.#omissions.flatMap(({ files }) => files)) };
    const makeFolders = (original: string): void => {
      const copy = redirect.path(original);
      if (!copy || original === top) return;
      makeFolders(dirname(original));
      makeFolder(copy);
    };
    for (const original of originals) {
      makeFolders(dirname(original));
      mirror(original, redirect.path(original) as string, options);
    }
  }

  /** What the checkout has and the folder lacks. */
  explainAbsent(): string[] {
    const { redirect } = this.#options;
    const absent = this.#leftOut.filter((path) => !statOf(redirect.path(join(this.#comparison.top, path)) ?? ""));
    const omitted = [...groupBy(this.#omissions, ({ cause }) => cause)].map(
      ([cause, omissions]) =>
        `${listOf([...new Set(omissions.map(({ name }) => name))])} was not copied, since it was installed from another version of ${cause}. If it is needed, install it in the same command`,
    );
    if (absent.length === 0) return omitted;
    return [...omitted, `ignored files were not copied: ${listOf(absent)}. If they are needed, build first`];
  }
}

/** A venv may ignore itself from within, and is then listed file by file. */
function environmentsAmong(top: string, ignored: string[]): string[] {
  return ignored.flatMap((entry) => {
    const folder = entry.endsWith("/pyvenv.cfg") ? posix.dirname(entry) : entry.replace(/\/$/, "");
    return ["pyvenv.cfg", "conda-meta"].some((name) => statOf(join(top, folder, name))) && folder !== "." ? folder : [];
  });
}
