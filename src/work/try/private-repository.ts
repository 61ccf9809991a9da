/**
 * The git repository of a private folder. It reads the real one's objects and settings, and writes nothing there.
 * Its HEAD is the checkout's, and its index has the tree that is tried, as if that were staged.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { quotePath } from "../../core/quoting.js";
import { SUBMODULE } from "../../git/objects.js";
import { branchOf, type Repository, repositoryAt } from "../../git/repository.js";
import { entriesOf, gitFailure, type StartOptions, startGit } from "../../git/run.js";
import { namesIn, readText, statOf } from "../../workspace/stat.js";
import { makeFolder, remove } from "./slots.js";

const LINK = "120000";
/** The files that tell a build where things are. Reading all the others would take longer than the rest of a run. */
const BUILD_FILE =
  /(?:\.(?:sh|mk|cmake|toml|ini|cfg|config\.\w+)|[\t/](?:package\.json|[jt]sconfig[\w.-]*|go\.(?:mod|work)|(?:GNU)?[Mm]akefile|[Jj]ustfile|CMakeLists\.txt|conftest\.py|\.env[\w.-]*|\.(?:husky|githooks)\/[\w-]+))$/;
const COPIED = ["shallow", "info/attributes", "info/exclude", "info/sparse-checkout"];

export interface Contents {
  tree: string;
  /** Untracked paths that stay. */
  kept: string[];
  /** Whether ignored files stay too. */
  keepsOutput: boolean;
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
    for (const name of namesIn(own)) if (name !== "index") remove(join(own, name));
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

  /** Makes the files those of the tree, in submodules too. Gives those that may name the checkout: links and build files. */
  async checkOut(contents: Contents): Promise<string[]> {
    const { tree, kept, keepsOutput } = contents;
    const isEmpty = namesIn(this.top).length === 1;
    const readTree = (): Promise<string> => this.git(["read-tree", "--reset", "-u", tree]);
    await readTree().catch(() => {
      remove(join(this.top, ".git", "index"));
      return readTree();
    });
    const patterns = kept.map((path) => `--exclude=/${path.replace(/[\\*?[ ]/g, "\\$&")}`);
    const [entries] = await Promise.all([
      this.git(["ls-files", "-z", "--stage"]),
      isEmpty || this.git(["clean", "-ffdq", ...(keepsOutput ? [] : ["-x"]), ...patterns]),
    ]);
    const found: string[] = [];
    for (const entry of entriesOf(entries)) {
      const path = entry.slice(entry.indexOf("\t") + 1);
      if (entry.startsWith(SUBMODULE))
        found.push(...(await this.#checkOutSubmodule(path, entry.split(" ")[1] ?? "", keepsOutput)));
      else if (entry.startsWith(LINK) || BUILD_FILE.test(entry)) found.push(path);
    }
    return found;
  }

  async git(args: string[], options?: StartOptions): Promise<string> {
    const result = await startGit(this.top, args, { env: this.#env, ...options });
    if (result.status !== 0) throw gitFailure(args, result);
    return result.stdout.toString();
  }

  async #checkOutSubmodule(path: string, commit: string, keepsOutput: boolean): Promise<string[]> {
    const real = repositoryAt(join(this.#real.top, path));
    if (!real) return [];
    const inner = new PrivateRepository(join(this.top, path), real, commit, this.#env);
    await inner.create(commit.length);
    return (await inner.checkOut({ tree: commit, kept: [], keepsOutput })).map((each) => `${path}/${each}`);
  }
}
