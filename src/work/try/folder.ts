/**
 * A private folder with one tree and the checkout's installed dependencies, in which nothing leads back to the checkout.
 *
 *     slots.ts                where it lies, its lock, and its removal
 *     private-repository.ts   its git repository and tracked files
 *     ignored-files.ts        which ignored files it gets; mirror.ts copies them
 *     node-packages.ts        the installed packages that it does not get; python.ts likewise
 *     redirect.ts             the checkout's path in links, scripts, the environment and the command
 */
import fs from "node:fs";
import { dirname, join, parse } from "node:path";
import { attempt } from "../../attempt.js";
import { KiwiError } from "../../core/errors.js";
import { digest } from "../../digest.js";
import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { entriesOf, environmentFor } from "../../git/run.js";
import { isWithin, pathFrom, statOf } from "../../workspace/stat.js";
import { listOf } from "../selection.js";
import type { GitContext } from "../share-tree.js";
import { cargoVariables } from "./cargo.js";
import { type IgnoredFiles, listIgnored, sortIgnored } from "./ignored-files.js";
import { type MirrorOptions, mirror } from "./mirror.js";
import { type Comparison, foreignNodePackages, type Omission } from "./node-packages.js";
import { PrivateRepository } from "./private-repository.js";
import { editableElsewhere, foreignPythonPackages, isVenv } from "./python.js";
import { Redirect } from "./redirect.js";
import { makeFolder, remove, Slot } from "./slots.js";

const PROGRESS_EVERY_MS = 3000;
/** They may lie in the checkout, as in a repository of dotfiles, and are still the user's own. */
const KEPT_VARIABLES = ["HOME", "USERPROFILE"];
/** Ignored files whose absence explains no failure. */
const UNIMPORTANT = /(?:^|\/)(?:\.DS_Store|__pycache__\/|\.[a-z]+_cache\/|\.(?:kiwi|claude|idea|vscode|husky)\/.*)$/;

export interface FolderOptions {
  head: string | undefined;
  env?: NodeJS.ProcessEnv;
  /** Is told how far a slow copy has come. */
  onProgress?(message: string): void;
}

export interface Filling {
  tree: string;
  /** The files in which the tree differs from the checkout. */
  differing: string[];
  /** What will run there. */
  command?: string[];
  /** The checkout's git hooks, if they will. */
  hooks?: string;
}

export async function withPrivateFolder<T>(
  repository: Repository,
  options: FolderOptions,
  work: (folder: PrivateFolder) => Promise<T>,
): Promise<T> {
  const slot = Slot.take(repository.top);
  try {
    return await work(new PrivateFolder(repository, slot, options));
  } finally {
    slot.release();
    attempt(() => Slot.removeUnused(repository.top));
  }
}

export class PrivateFolder {
  readonly top: string;
  /** Emptied for each run. */
  readonly scratch: string;
  /** For git in the checkout. The objects that it writes go to `scratch`, and the folder can read them. */
  readonly checkout: GitContext;
  readonly repository: PrivateRepository;
  readonly redirect: Redirect;
  readonly slot: Slot;
  readonly #real: Repository;
  readonly #env: NodeJS.ProcessEnv;
  readonly #onProgress: FolderOptions["onProgress"];
  readonly #ignored: Promise<string[]>;
  #leftOut: string[] = [];
  #omissions: Omission[] = [];

  constructor(real: Repository, slot: Slot, { head, env = process.env, onProgress }: FolderOptions) {
    this.top = slot.folder;
    this.slot = slot;
    this.scratch = join(slot.path, "scratch");
    this.#real = real;
    this.#env = env;
    this.#onProgress = onProgress;
    this.#ignored = listIgnored({ top: real.top, options: { env } });
    this.#ignored.catch(() => {});
    // This is where a trial merge in `scratch` keeps its objects.
    const objects = join(this.scratch, "git", "objects");
    remove(this.scratch);
    fs.mkdirSync(join(objects, "info"), { recursive: true });
    fs.writeFileSync(join(objects, "info", "alternates"), `${join(real.commonFolder, "objects")}\n`);
    this.checkout = { top: real.top, options: { env, extraEnv: { GIT_OBJECT_DIRECTORY: objects } } };
    this.repository = new PrivateRepository(this.top, real, head, env, [objects]);
    this.redirect = new Redirect(env.HOME);
    this.redirect.add(real.top, this.top);
  }

  async fill(filling: Filling): Promise<void> {
    const { tree, hooks } = filling;
    const { slot, repository } = this;
    const { top } = this.#real;
    const venvs = this.#venvsElsewhere(filling);
    const keepsOutput = slot.state.tree === tree;
    const isNew = !statOf(this.top);
    slot.save({ tree: undefined });
    if (!keepsOutput) remove(this.#cargoOutput);
    await repository.create(tree.length);
    const ignored = sortIgnored(this.checkout, tree, await this.#ignored, hooks && pathFrom(top, hooks));
    const checkingOut = repository.checkOut({ tree, kept: ignored.dependencies, keepsOutput });
    checkingOut.catch(() => {});
    const progress = this.#progress();
    const timer = setInterval(() => attempt(() => progress(0)), PROGRESS_EVERY_MS / 3);
    try {
      // A used folder may have links in the places of folders until git is done.
      if (!isNew) await checkingOut;
      this.#copyDependencies(filling, ignored, venvs, { keepsOutput, onFile: () => progress(1) });
    } finally {
      await checkingOut.finally(() => clearInterval(timer));
    }
    await this.#redirectTracked(await checkingOut);
    // A commit's hooks must be able to stage what they format.
    if (filling.command) await this.#redirectChanged();
    slot.save({ tree, secrets: ignored.secrets.length > 0 ? ignored.secrets : undefined });
    for (const path of ignored.secrets) {
      const copy = join(this.top, path);
      remove(copy);
      fs.mkdirSync(dirname(copy), { recursive: true });
      fs.writeFileSync(copy, fs.readFileSync(join(top, path)), { mode: 0o600 });
      this.redirect.inPlace(join(top, path), copy);
    }
    this.#leftOut = ignored.leftOut;
  }

  /** Where a folder of hooks lies for this folder. */
  hooksAt(hooks: string): string {
    return isWithin(hooks, this.#real.commonFolder)
      ? join(this.top, ".git", "hooks")
      : (this.redirect.path(hooks) ?? hooks);
  }

  /** For a command that starts in `cwd`. */
  environment(cwd = this.top): NodeJS.ProcessEnv {
    const env = environmentFor({ env: this.#env });
    for (const [name, value = ""] of Object.entries(env)) {
      if (!KEPT_VARIABLES.includes(name)) env[name] = this.redirect.text(value);
    }
    return { ...env, ...cargoVariables(this.#real.top, env, this.#cargoOutput), PWD: cwd };
  }

  /** What the checkout has and the folder lacks, for a command that failed. */
  explainFailure(): string[] {
    const absent = this.#leftOut.filter((path) => !statOf(join(this.top, path)) && !UNIMPORTANT.test(path));
    const names = (cause: string): string[] =>
      this.#omissions.flatMap((each) => (each.cause === cause ? each.name : []));
    return [
      ...[...new Set(this.#omissions.map(({ cause }) => cause))].map(
        (cause) =>
          `${listOf([...new Set(names(cause))])} was not copied, since it was installed from another version of ${cause}. If it is needed, install it in the same command`,
      ),
      ...(absent.length > 0
        ? [`ignored files were not copied: ${listOf(absent)}. If they are needed, build first`]
        : []),
    ];
  }

  get #cargoOutput(): string {
    return join(this.slot.path, "cargo");
  }

  /** A venv can be copied. Any other installation that imports from the checkout would show the others' changes. */
  #venvsElsewhere({ command = [], differing }: Filling): string[] {
    const found = editableElsewhere(this.#real.top, command, this.#env, this.redirect);
    const shared = found.find((prefix) => !isVenv(prefix));
    if (shared && differing.length > 0) {
      throw new KiwiError("conflict", "cannot run alone", {
        detail: `the Python in ${shared} has an editable install of this checkout, and would import everyone's changes. Install the project in a venv instead`,
      });
    }
    const venvs = found.filter(isVenv);
    for (const venv of venvs) this.redirect.add(venv, join(this.slot.path, `venv-${digest(venv)}`));
    return venvs;
  }

  #copyDependencies(
    { tree, differing, hooks }: Filling,
    { dependencies }: IgnoredFiles,
    venvs: string[],
    how: Pick<MirrorOptions, "keepsOutput" | "onFile">,
  ): void {
    const { top, commonFolder } = this.#real;
    const texts = new Map<string, string | undefined>();
    const inTree = (path: string): string | undefined => {
      if (!texts.has(path))
        texts.set(path, readObjects(top, [`${tree}:${path}`], this.checkout.options)[0]?.toString());
      return texts.get(path);
    };
    const comparison: Comparison = { top, differing, inTree };
    const originals = [...dependencies.map((path) => join(top, path)), ...venvs];
    this.#omissions = [
      ...foreignNodePackages(comparison, dependencies),
      ...foreignPythonPackages(comparison, originals.filter(isVenv)),
    ];
    const options = {
      ...how,
      redirect: this.redirect,
      omitted: new Set(this.#omissions.flatMap(({ files }) => files)),
    };
    for (const original of originals) {
      const copy = this.redirect.path(original) as string;
      let folder = this.top;
      if (isWithin(copy, folder)) {
        for (const name of pathFrom(folder, copy).split("/").slice(0, -1)) {
          folder = join(folder, name);
          makeFolder(folder);
        }
      }
      mirror(original, copy, options);
    }
    if (hooks && isWithin(hooks, commonFolder)) mirror(hooks, this.hooksAt(hooks), options);
  }

  /** Git is told to overlook the files that this changes, so that no hook stages them. */
  async #redirectTracked(paths: string[]): Promise<void> {
    for (const path of paths) {
      const copy = join(this.top, path);
      if (!this.redirect.inPlace(join(this.#real.top, path), copy)) continue;
      await this.repository.git(["-C", dirname(copy), "update-index", "--assume-unchanged", "--", copy]);
    }
  }

  /** Agents often write the checkout's path into a new test or script. But in source, a path such as `/app` may be a URL's. */
  async #redirectChanged(): Promise<void> {
    const { top } = this.#real;
    if (dirname(top) === parse(top).root) return;
    const changed = await this.repository.git([
      "diff",
      "--cached",
      "--name-only",
      "--no-renames",
      "--diff-filter=d",
      "-z",
    ]);
    for (const path of entriesOf(changed)) this.redirect.inPlace(join(top, path), join(this.top, path));
  }

  #progress(): (files: number) => void {
    let [count, toldAt] = [0, performance.now()];
    return (files) => {
      this.slot.renew();
      this.slot.lost.throwIfAborted();
      count += files;
      if (performance.now() - toldAt < PROGRESS_EVERY_MS) return;
      toldAt = performance.now();
      this.#onProgress?.(`preparing the private folder (${count} installed files so far). Later runs reuse it`);
    };
  }
}
