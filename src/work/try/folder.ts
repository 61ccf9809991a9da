/**
 * A private folder with one tree and the checkout's installed dependencies, in which nothing leads back to the checkout.
 *
 *     slots.ts                where it lies, its lock, and its removal
 *     private-repository.ts   its git repository and tracked files
 *     dependencies.ts         which ignored files it gets; mirror.ts copies them
 *     node-packages.ts        the installed packages that it does not get; python.ts likewise
 *     redirect.ts             the checkout's path in links, files, the environment and the command
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../attempt.js";
import { KiwiError } from "../../core/errors.js";
import { digest } from "../../digest.js";
import type { Repository } from "../../git/repository.js";
import { environmentFor } from "../../git/run.js";
import { isWithin, namesIn, pathFrom, statOf } from "../../workspace/stat.js";
import { listOf } from "../selection.js";
import type { GitContext } from "../share-tree.js";
import { cargoVariables } from "./cargo.js";
import { Dependencies, listIgnored } from "./dependencies.js";
import { overlook, PrivateRepository, type TrackedFile } from "./private-repository.js";
import { editableElsewhere, isVenv } from "./python.js";
import { Redirect } from "./redirect.js";
import { remove, Slot } from "./slots.js";

const PROGRESS_EVERY_MS = 3000;
/** They may lie in the checkout, as in a repository of dotfiles, and are still the user's own. */
const KEPT_VARIABLES = ["HOME", "USERPROFILE"];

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

/** How the folder differs from the checkout. */
interface Filled {
  warnings: string[];
  explainFailure(): string[];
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
  readonly redirect: Redirect;
  readonly slot: Slot;
  readonly #repository: PrivateRepository;
  readonly #real: Repository;
  readonly #env: NodeJS.ProcessEnv;
  readonly #onProgress: FolderOptions["onProgress"];
  readonly #ignored: Promise<string[]>;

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
    this.#repository = new PrivateRepository(this.top, real, head, env, [objects]);
    this.redirect = new Redirect(env.HOME);
    this.redirect.add(real.top, this.top);
  }

  async fill(filling: Filling): Promise<Filled> {
    const { tree, hooks } = filling;
    const { slot, redirect } = this;
    const keepsOutput = slot.state.tree === tree;
    slot.save({ tree: undefined });
    if (!keepsOutput) remove(this.#cargoOutput);
    await this.#repository.create(tree.length);
    const progress = this.#progress();
    const ignored = await this.#ignored;
    const dependencies = new Dependencies(this.checkout, filling, ignored, { redirect, keepsOutput, onCopy: progress });
    const { installed, secrets } = dependencies;
    const checkingOut = this.#repository.checkOut({ tree, kept: installed, keepsOutput });
    const timer = setInterval(() => attempt(() => progress(0)), PROGRESS_EVERY_MS / 3);
    // Below the top, there may be links in the places of folders until git is done. Hooks may name a venv.
    const isEarly = (path: string): boolean => !hooks && !path.includes("/");
    try {
      dependencies.copy(installed.filter(isEarly));
    } finally {
      await checkingOut.finally(() => clearInterval(timer));
    }
    const tracked = await checkingOut;
    const venvs = this.#venvsElsewhere(filling, [
      ...tracked.map(({ top, path }) => join(top, path)),
      ...secrets.map((path) => join(this.#real.top, path)),
      ...(hooks ? namesIn(hooks).map((name) => join(hooks, name)) : []),
    ]);
    const gitsHooks = hooks && isWithin(hooks, this.#real.commonFolder) ? [hooks] : [];
    for (const folder of gitsHooks) redirect.add(folder, join(this.top, ".git", "hooks"));
    dependencies.copy([...installed.filter((path) => !isEarly(path)), ...venvs, ...gitsHooks]);
    const redirected = this.#redirectTracked(tracked, filling);
    slot.save({ tree, secrets: secrets.length > 0 ? secrets : undefined });
    redirected.push(...secrets.filter((path) => this.#copySecret(path)));
    // A path such as `/app` may mean something else there, so this is said of a run that passes too.
    const texts = redirected.filter((path) => statOf(join(this.top, path), { follow: false })?.isFile());
    return {
      warnings:
        texts.length > 0 ? [`replaced ${this.#real.top} with the private folder's path in ${listOf(texts)}`] : [],
      explainFailure: () => dependencies.explainAbsent(),
    };
  }

  /** For a command that starts in `cwd`. */
  environment(cwd = this.top): NodeJS.ProcessEnv {
    const env = environmentFor({ env: this.#env });
    for (const [name, value = ""] of Object.entries(env)) {
      if (!KEPT_VARIABLES.includes(name)) env[name] = this.redirect.text(value);
    }
    return { ...env, ...cargoVariables(this.#real.top, env, this.#cargoOutput), PWD: cwd };
  }

  get #cargoOutput(): string {
    return join(this.slot.path, "cargo");
  }

  /** A venv can be copied. Any other installation that imports from the checkout would show the others' changes. */
  #venvsElsewhere({ command = [], differing }: Filling, files: string[]): string[] {
    const found = editableElsewhere(this.#real.top, { command, env: this.#env, files }, this.redirect);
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

  /** Gives the paths of those that it changed. */
  #redirectTracked(files: TrackedFile[], { hooks }: Filling): string[] {
    const pathOf = ({ top, path }: TrackedFile): string => pathFrom(this.top, join(top, path));
    const redirected = files
      .filter(({ mayBeStaged }) => !(hooks && mayBeStaged))
      .filter((file) => this.redirect.inPlace(join(this.#real.top, pathOf(file)), join(file.top, file.path)));
    const overlooked = redirected.filter(({ mayBeStaged }) => !mayBeStaged);
    overlook(overlooked, this.#env);
    return redirected.map(pathOf);
  }

  /** Says whether the copy was redirected. */
  #copySecret(path: string): boolean {
    const [original, copy] = [join(this.#real.top, path), join(this.top, path)];
    remove(copy);
    fs.mkdirSync(dirname(copy), { recursive: true });
    fs.writeFileSync(copy, fs.readFileSync(original), { mode: 0o600 });
    return this.redirect.inPlace(original, copy);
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
