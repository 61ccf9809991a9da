/**
 * Trial merges, by git itself, of worktrees as they are now.
 *
 * They run in a temporary repository that reads the real one's objects and settings. Every object, ref and file that
 * git or a merge driver writes goes there, so nothing is written or locked in the real one.
 */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { badInput } from "../core/errors.js";
import { quotePath } from "../core/quoting.js";
import { readObjects } from "../git/objects.js";
import { entriesOf, type GitOptions, git, gitFailure, OFFLINE, runGit, tryGit } from "../git/run.js";
import { OLDEST_FOR_CONFLICTS, whyGitIsUnfit } from "../git/version.js";
import { readText, statOf } from "../workspace/stat.js";
import { checkDriversStarted, copyForDrivers, driverSettings, driversFor } from "./drivers.js";
import { foldersOf, type Options, type Side } from "./pairs.js";

/** Git keeps these while an operation waits for its conflicts to be resolved. */
const STOPPED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply"];
/** Git renames a file that is in the way of a folder to `PATH~COMMIT`. */
const SET_ASIDE = /~[0-9a-f]{40,64}$/;

export interface Merge {
  tree: string;
  conflicts: ConflictedFile[];
}

export interface ConflictedFile {
  path: string;
  /** Git's word for it, such as `contents`, `modify/delete` or `rename/rename`. */
  kind: string;
  /** Its other names, if it was renamed. */
  aliases: string[];
  /** The base's, the first side's and the second's, where they have the file. */
  blobs: (string | undefined)[];
}

export function withTrial<T>(side: Side, options: Options, work: (trial: Trial) => T): T {
  const folder = fs.mkdtempSync(join(tmpdir(), "kiwi-merge-"));
  try {
    return work(new Trial(folder, side, options));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export class Trial {
  readonly #top: string;
  readonly #gitFolder: string;
  /** For git in the temporary repository. */
  readonly #inside: GitOptions;
  /** For git in a real worktree. */
  readonly #outside: GitOptions;
  readonly #trees: Record<string, string[]> = {};
  readonly #options: Options;
  #drivers = new Map<string, string>();

  constructor(folder: string, { worktree: { commonFolder }, head }: Side, options: Options) {
    this.#options = options;
    this.#top = join(folder, "tree");
    this.#gitFolder = join(folder, "git");
    for (const name of ["tree", "git/objects", "git/refs", "git/info"]) {
      fs.mkdirSync(join(folder, name), { recursive: true });
    }
    const settings = [
      `[include]\npath = ${quotePath(join(commonFolder, "config"))}`,
      `[extensions]\nobjectFormat = ${head.length === 64 ? "sha256" : "sha1"}`,
      "[core]\nrepositoryFormatVersion = 1\nbare = false\nfsync = none\ncompression = 0\nhooksPath = no-hooks",
      "[merge]\nconflictStyle = merge",
      "[maintenance]\nauto = false\n[gc]\nauto = 0",
      "[fastimport]\nunpackLimit = 0",
    ];
    fs.writeFileSync(join(this.#gitFolder, "config"), `${settings.join("\n")}\n`);
    fs.writeFileSync(join(this.#gitFolder, "HEAD"), "ref: refs/heads/trial\n");
    for (const name of ["shallow", "info/attributes"])
      copyIfPresent(join(commonFolder, name), join(this.#gitFolder, name));
    this.#outside = { ...options, extraEnv: { GIT_OBJECT_DIRECTORY: join(this.#gitFolder, "objects") } };
    this.#inside = {
      ...options,
      extraEnv: {
        GIT_DIR: this.#gitFolder,
        GIT_WORK_TREE: this.#top,
        GIT_ALTERNATE_OBJECT_DIRECTORIES: quotePath(join(commonFolder, "objects")),
        ...(!options.fetches && OFFLINE),
      },
    };
  }

  /** Git takes each file's way of merging, such as `merge=union`, from the working tree. */
  prepare({ worktree }: Side, paths: string[]): void {
    this.#drivers = driversFor(worktree.top, paths, this.#options);
    if (this.#drivers.size > 0) copyForDrivers(worktree.top, this.#top, [...this.#drivers.values()], this.#options);
    for (const folder of new Set(["", ...paths.flatMap(foldersOf)])) {
      copyIfPresent(join(worktree.top, folder, ".gitattributes"), join(this.#top, folder, ".gitattributes"));
    }
  }

  /** Commits each side's `HEAD` with these files as they are now, and gives the ids. */
  snapshots(snapshots: { side: Side; paths: string[] }[]): string[] {
    return this.commits(
      snapshots.map(({ side, paths }) => ({
        parents: [side.head, ...side.merging],
        changes: this.#store(side, paths),
      })),
    );
  }

  /** Each has its first parent's files, but for `changes`, which are in the words of `git fast-import`. */
  commits(commits: { parents: string[]; changes?: string[] }[]): string[] {
    const stream = commits.flatMap(({ parents, changes = [] }, position) => [
      `commit refs/heads/trial\nmark :${position + 1}\ncommitter kiwi <> now\ndata 0`,
      ...parents.map((id, index) => `${index === 0 ? "from" : "merge"} ${id}`),
      ...changes,
      `\nget-mark :${position + 1}`,
    ]);
    const args = ["fast-import", "--quiet", "--force", "--date-format=now"];
    return git(this.#top, args, { ...this.#inside, input: `${stream.join("\n")}\n` }).match(/\w+/g) ?? [];
  }

  merge(couples: [string, string][]): Merge[] {
    if (couples.length === 0) return [];
    const args = [...driverSettings(this.#drivers), "merge-tree", "--write-tree", "--stdin", "-z"];
    const input = couples.map((couple) => `${couple.join(" ")}\n`).join("");
    const result = runGit(this.#top, args, { ...this.#inside, input });
    checkDriversStarted(this.#gitFolder, this.#drivers);
    if (result.status !== 0) throw this.#causeOfFailure() ?? gitFailure(args, result);
    return parseMerges(entriesOf(result.stdout.toString()));
  }

  /** By id, or by `TREE:PATH`. */
  read(names: string[]): (Buffer | undefined)[] {
    return readObjects(this.#top, names, this.#inside);
  }

  /** The files of a commit that have this content. */
  pathsOf(commit: string, blob: string): string[] {
    this.#trees[commit] ??= entriesOf(git(this.#top, ["ls-tree", "-r", "-z", commit], this.#inside));
    return this.#trees[commit].flatMap((entry) => entry.split(` ${blob}\t`)[1] ?? []);
  }

  /** What git's own message would not make clear. */
  #causeOfFailure(): Error | undefined {
    const unfit = whyGitIsUnfit(this.#top, this.#inside, OLDEST_FOR_CONFLICTS);
    if (unfit) return badInput(`comparing worktrees needs git ${OLDEST_FOR_CONFLICTS}`, unfit);
    const args = ["config", "--get-regexp", "^(remote\\..*\\.promisor|extensions\\.partialclone)$"];
    if (this.#options.fetches || !tryGit(this.#top, args, this.#inside)) return undefined;
    return badInput("this partial clone lacks files that the merge needs", "kiwi conflicts fetches them");
  }

  /** Stores files as `git add` would, and gives the changes that put them in a commit. */
  #store({ worktree: { top, gitFolder } }: Side, paths: string[]): string[] {
    const isStopped = STOPPED.some((name) => fs.existsSync(join(gitFolder, name)));
    // A file that holds the markers of git's own conflict is nobody's work yet.
    const unmerged = new Set(isStopped ? this.#list(top, ["-u"]).map(({ path }) => path) : []);
    const [removals, links, files]: [string[], string[], { path: string; mode: string }[]] = [[], [], []];
    for (const path of paths) {
      const file = join(top, path);
      const stats = statOf(file, { follow: false });
      if (unmerged.has(path) || (stats?.isDirectory() && fs.existsSync(join(file, ".git")))) continue;
      if (stats?.isSymbolicLink()) {
        const target = fs.readlinkSync(file);
        links.push(`M 120000 inline ${quotePath(path)}\ndata ${Buffer.byteLength(target)}\n${target}`);
      } else if (!stats?.isFile()) removals.push(`D ${quotePath(path)}`);
      else files.push({ path, mode: stats.mode & 0o100 ? "100755" : "100644" });
    }
    const raw = this.#committedWithCrlf(top, files);
    const stored = [true, false].flatMap((isRaw) => {
      const some = files.filter(({ path }) => raw.has(path) === isRaw);
      if (some.length === 0) return [];
      const args = ["-c", "core.safecrlf=false", "-c", "core.looseCompression=0", "hash-object", "-w", "--stdin-paths"];
      const input = some.map(({ path }) => `${quotePath(path)}\n`).join("");
      const ids = git(top, isRaw ? [...args, "--no-filters"] : args, { ...this.#outside, input }).split("\n");
      return some.map(({ path, mode }, position) => `M ${mode} ${ids[position]} ${quotePath(path)}`);
    });
    return [...removals, ...links, ...stored];
  }

  /** `git add` leaves the line ends of such files alone, and `git hash-object` does not. */
  #committedWithCrlf(top: string, files: { path: string }[]): Set<string> {
    const withCrlf = files.filter(({ path }) => startOf(join(top, path)).includes("\r\n")).map(({ path }) => path);
    if (withCrlf.length === 0) return new Set();
    const listed = this.#list(top, ["--eol", "--", ...(withCrlf.length > 100 ? [] : withCrlf)]);
    const isKept = (info: string): boolean => /^i\/(crlf|mixed)/.test(info) && !/attr\/text( |$)/.test(info);
    return new Set(listed.filter(({ info }) => isKept(info)).map(({ path }) => path));
  }

  #list(top: string, args: string[]): { info: string; path: string }[] {
    const { env, timeout } = this.#outside;
    return entriesOf(tryGit(top, ["--literal-pathspecs", "ls-files", "-z", ...args], { env, timeout })).map((entry) => {
      const tab = entry.indexOf("\t");
      return { info: entry.slice(0, tab), path: entry.slice(tab + 1) };
    });
  }
}

/**
 * Each merge is `1` if clean or `0`, and its tree. After a `0` come the stages of its conflicted files, an empty field,
 * and messages: a count, that many paths, a type and a text. An empty field ends the merge.
 */
function parseMerges(fields: string[]): Merge[] {
  const merges: Merge[] = [];
  let at = 0;
  const next = (): string => fields[at++] ?? "";
  while (at < fields.length) {
    const [isClean, tree] = [next() === "1", next()];
    const files = new Map<string, ConflictedFile>();
    const fileAt = (name: string): ConflictedFile => {
      const path = name.replace(SET_ASIDE, "");
      const file = files.get(path) ?? { path, kind: "", aliases: [], blobs: [] };
      files.set(path, file);
      return file;
    };
    for (let entry = next(); entry; entry = next()) {
      const [, blob, stage, path = ""] = /^\d+ (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
      fileAt(path).blobs[Number(stage) - 1] = blob;
    }
    for (let count = isClean ? "" : next(); count; count = next()) {
      const paths = Array.from({ length: Number(count) }, next);
      const [type, _message] = [next(), next()];
      const kind = /^CONFLICT ?\((.*)\)/.exec(type)?.[1];
      if (!kind) continue;
      const known = paths.flatMap((path) => files.get(path.replace(SET_ASIDE, "")) ?? []);
      // A folder that was split in two conflicts without any file doing so.
      for (const file of known.length > 0 ? known : [fileAt(paths[0] ?? "")]) {
        if (!file.kind || file.kind === "contents") file.kind = kind;
        file.aliases.push(...paths.filter((path) => path !== file.path));
      }
    }
    merges.push({ tree, conflicts: [...files.values()] });
  }
  return merges;
}

function copyIfPresent(from: string, to: string): void {
  const text = readText(from);
  if (text === undefined) return;
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.writeFileSync(to, text);
}

function startOf(file: string): Buffer {
  const [fd, start] = [fs.openSync(file, "r"), Buffer.allocUnsafe(8000)];
  try {
    return start.subarray(0, fs.readSync(fd, start));
  } finally {
    fs.closeSync(fd);
  }
}
