/**
 * The git repository of a private folder. It reads the real one's objects and settings, and writes nothing there.
 * Its HEAD is the checkout's, and its index has the tree that is tried, as if that were staged.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { quotePath } from "../../core/quoting.js";
import { SUBMODULE } from "../../git/objects.js";
import { branchOf, type Repository, repositoryAt } from "../../git/repository.js";
import { entriesOf, git, gitFailure, startGit } from "../../git/run.js";
import { groupBy } from "../../maps.js";
import { existingRealPath, namesIn, readJson, readText, statOf } from "../../workspace/stat.js";
import { gitOutput } from "../share-tree.js";
import { absolutePathPattern } from "./redirect.js";
import { makeFolder, remove } from "./slots.js";

const LINK = "120000";
/** In `.git`: the list of HEAD's files that may name an absolute path. Making it takes longer than the rest of a run. */
const LIST = "kiwi-files.json";
/** With more files changed since, the list is made again. */
const MOST_CHANGED = 500;
/** Nothing runs these, so a path in one leads nowhere. */
const DOCUMENT = /\.(?:md|markdown|rst|adoc|log)$|(?:^|\/)(?:readme|changelog|notes|todo)(?:\.txt)?$/i;
/** The files of a commit that its hooks may run. They get the others as written, to format and stage them. */
const SCRIPT = /\.(?:sh|mk|toml|ini|cfg|config\.\w+)$|(?:^|\/)(?:package\.json|[^.]+|\.(?:husky|githooks)\/[\w-]+)$/;
const COPIED = ["shallow", "info/attributes", "info/exclude", "info/sparse-checkout"];

export interface Contents {
  tree: string;
  /** Untracked paths that stay. */
  kept: string[];
  /** Whether ignored files stay too. */
  keepsOutput: boolean;
}

/** A link, or a file that may name an absolute path. */
export interface TrackedFile {
  /** The private folder, or a submodule in it. */
  top: string;
  path: string;
  /** It is one of a commit's own files, and no script. */
  mayBeStaged: boolean;
}

export class PrivateRepository {
  readonly top: string;
  readonly #real: Repository;
  readonly #head: string | undefined;
  readonly #env: NodeJS.ProcessEnv;
  readonly #objects: string[];
  readonly #refs: Promise<string>;

  /** `objects` are further folders of objects to read. */
  constructor(top: string, real: Repository, head: string | undefined, env: NodeJS.ProcessEnv, objects: string[] = []) {
    this.top = top;
    this.#real = real;
    this.#head = head;
    this.#env = env;
    this.#objects = [join(real.commonFolder, "objects"), ...objects];
    const list = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"];
    this.#refs = startGit(real.top, list, { env }).then(({ stdout }) => stdout.toString());
  }

  /** Makes it anew but for the index, whose file times tell git what the last command changed. */
  async create(digits: number): Promise<void> {
    const { gitFolder, commonFolder } = this.#real;
    const own = join(this.top, ".git");
    for (const folder of [dirname(this.top), this.top, own]) makeFolder(folder);
    for (const name of namesIn(own)) if (name !== "index" && name !== LIST) remove(join(own, name));
    const write = (name: string, text: string | undefined): void => {
      if (text === undefined) return;
      fs.mkdirSync(dirname(join(own, name)), { recursive: true });
      fs.writeFileSync(join(own, name), text);
    };
    const settings = [
      ...[join(commonFolder, "config"), join(gitFolder, "config.worktree")].map(
        (file) => `[include]\npath = ${quotePath(file)}`,
      ),
      `[extensions]\nobjectFormat = ${digits === 64 ? "sha256" : "sha1"}`,
      "[core]\nrepositoryFormatVersion = 1\nbare = false\nhooksPath = .git/hooks\nfsmonitor =\nignoreStat = false",
      "splitIndex = false\n[index]\nsparse = false\n[checkout]\nworkers = 0\n[submodule]\nrecurse = false",
      "[maintenance]\nauto = false\n[gc]\nauto = 0\n",
    ];
    write("config", settings.join("\n"));
    write("objects/info/alternates", `${this.#objects.join("\n")}\n`);
    for (const name of COPIED) write(name, readText(join(gitFolder, name)) ?? readText(join(commonFolder, name)));
    const branch = branchOf(this.#real);
    fs.mkdirSync(join(own, "refs"));
    write("HEAD", branch || !this.#head ? `ref: refs/heads/${branch ?? "main"}\n` : `${this.#head}\n`);
    if (branch) write(`refs/heads/${branch}`, this.#head);
    const keys = join(gitFolder, "git-crypt");
    if (statOf(keys)) fs.symlinkSync(keys, join(own, "git-crypt"), "junction");
    write("packed-refs", await this.#refs);
  }

  /** Makes the files those of the tree, in submodules too. */
  async checkOut({ tree, kept, keepsOutput }: Contents): Promise<TrackedFile[]> {
    const { top } = this;
    const isEmpty = namesIn(top).length === 1;
    const readTree = (): Promise<string> => this.#git("read-tree", "--reset", "-u", tree);
    await readTree().catch(() => {
      remove(join(top, ".git", "index"));
      return readTree();
    });
    const patterns = kept.map((path) => `--exclude=/${path.replace(/[\\*?[ ]/g, "\\$&")}`);
    const [changed] = await Promise.all([
      this.#changedFrom(),
      isEmpty || this.#git("clean", "-ffdq", ...(keepsOutput ? [] : ["-x"]), ...patterns),
    ]);
    const changedPaths = new Set(changed);
    const found: TrackedFile[][] = [];
    for (const path of new Set([...(await this.#listed(changed)), ...changed])) {
      const file = join(top, path);
      // This tree may have a link in the place of one of HEAD's folders.
      const stats = existingRealPath(dirname(file)) === dirname(file) ? statOf(file, { follow: false }) : undefined;
      if (stats?.isDirectory()) found.push(await this.#checkOutSubmodule(path, keepsOutput));
      else if (stats?.isSymbolicLink()) found.push([{ top, path, mayBeStaged: false }]);
      else if (stats && !DOCUMENT.test(path))
        found.push([{ top, path, mayBeStaged: changedPaths.has(path) && !SCRIPT.test(path) }]);
    }
    return found.flat();
  }

  /** HEAD's links and submodules, and its files that may name an absolute path. Changed files are not HEAD's, so all count. */
  async #listed(changed: string[]): Promise<string[]> {
    const [file, pattern] = [join(this.top, ".git", LIST), absolutePathPattern(this.#real.top)];
    const known = readJson<{ head?: string; pattern: string; paths: string[] }>(file);
    if (known?.head && known.pattern === pattern) {
      const since = known.head === this.#head ? [] : await this.#changedFrom(known.head).catch(() => undefined);
      if (since && since.length <= MOST_CHANGED) return [...known.paths, ...since];
    }
    const args = ["grep", "--no-color", "--no-recurse-submodules", "-alzE", "-e", pattern];
    const [entries, matching] = await Promise.all([
      this.#git("ls-files", "-z", "--stage").then(entriesOf),
      startGit(this.top, args, { env: this.#env, extraEnv: { LC_ALL: "C" } }),
    ]);
    if (matching.status !== 0 && matching.status !== 1) throw gitFailure(args, matching);
    const paths = entries
      .filter((entry) => entry.startsWith(LINK) || entry.startsWith(SUBMODULE))
      .map((entry) => entry.slice(entry.indexOf("\t") + 1))
      .concat(entriesOf(matching.stdout.toString()), changed);
    fs.writeFileSync(file, JSON.stringify({ head: this.#head, pattern, paths }));
    return paths;
  }

  async #checkOutSubmodule(path: string, keepsOutput: boolean): Promise<TrackedFile[]> {
    const real = repositoryAt(join(this.#real.top, path));
    const commit = real && (await this.#git("rev-parse", `:0:${path}`).catch(() => "")).trim();
    if (!real || !commit) return [];
    const inner = new PrivateRepository(join(this.top, path), real, commit, this.#env);
    await inner.create(commit.length);
    return inner.checkOut({ tree: commit, kept: [], keepsOutput });
  }

  async #changedFrom(commit?: string): Promise<string[]> {
    const how = ["--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"];
    return entriesOf(await this.#git("diff", ...how, ...(commit ? [commit, "--"] : [])));
  }

  #git(...args: string[]): Promise<string> {
    return gitOutput({ top: this.top, options: { env: this.#env } }, args);
  }
}

/** Tells git to overlook the changes to these files, so that no hook stages them. */
export function overlook(files: TrackedFile[], env: NodeJS.ProcessEnv): void {
  for (const [top, group] of groupBy(files, (file) => file.top)) {
    const input = group.map(({ path }) => `${path}\0`).join("");
    git(top, ["update-index", "--assume-unchanged", "-z", "--stdin"], { env, input });
  }
}
