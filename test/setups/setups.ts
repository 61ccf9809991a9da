/** The ways in which people set up a repository. Every story runs in each, so a new one needs only a row here. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cleanEnv, git, scratch, scratchRepo } from "../support/scratch.js";

type Files = Record<string, string>;

export interface Setup {
  name: string;
  /** Gives a checkout of the branch `main`, with these files committed. */
  make(files: Files): string;
  isMissing?: boolean;
  /** How lines end in the working files. */
  eol?: string;
  /** A filter stores the files, so that each is one whole change and git cannot merge its lines. */
  isFiltered?: boolean;
}

const run = (program: string, ...args: string[]) => spawnSync(program, args, { env: cleanEnv(), encoding: "utf8" });
const lacks = (program: string) => run(program, "--version").status !== 0;

/** Whether the git on the PATH is older than 2.MINOR. */
export const isGitBefore = (minor: number) => Number(/ 2\.(\d+)/.exec(run("git", "version").stdout)?.[1]) < minor;

/** `steps` are git commands, which run before the first commit. */
function initialised(files: Files, flags: string[], ...steps: string[][]) {
  const root = scratch(files);
  for (const step of [["init", "-b", "main", ...flags], ...steps, ["add", "-A"], ["commit", "-m", "start"]]) {
    git(root, ...step);
  }
  return root;
}

export function cloneOf(origin: string, ...flags: string[]) {
  const root = join(scratch(), "clone");
  git(origin, "config", "uploadpack.allowFilter", "true");
  git(origin, "config", "uploadpack.allowAnySHA1InWant", "true");
  git(origin, "clone", "-q", ...flags, pathToFileURL(origin).href, root);
  return root;
}

/** A repository in which each file has an earlier version, for a clone to leave behind. */
function withHistory(files: Files) {
  const origin = scratchRepo(Object.fromEntries(Object.keys(files).map((path) => [path, `early ${path}\n`])));
  git(scratch(files), `--git-dir=${join(origin, ".git")}`, "commit", "-qam", "later");
  return origin;
}

const attributes = (files: Files, line: string) => ({ ...files, ".gitattributes": `${line}\n` });

export const SETUPS: Setup[] = [
  { name: "plain", make: scratchRepo },
  { name: "autocrlf", eol: "\r\n", make: (files) => cloneOf(scratchRepo(files), "-c", "core.autocrlf=true") },
  {
    name: "text=auto",
    eol: "\r\n",
    make: (files) => cloneOf(scratchRepo(attributes(files, "* text=auto")), "-c", "core.eol=crlf"),
  },
  {
    name: "git-lfs",
    isMissing: lacks("git-lfs"),
    isFiltered: true,
    make: (files) => initialised(files, [], ["lfs", "install", "--local"], ["lfs", "track", "*.ts"]),
  },
  {
    name: "git-crypt",
    isMissing: lacks("git-crypt"),
    isFiltered: true,
    make(files) {
      const root = initialised(attributes(files, "*.ts filter=git-crypt diff=git-crypt"), [], ["crypt", "init"]);
      // git-crypt looks for its key in each worktree's own git folder.
      for (const filter of ["smudge", "clean"]) {
        git(
          root,
          "config",
          `filter.git-crypt.${filter}`,
          `git-crypt ${filter} --key-file="${root}/.git/git-crypt/keys/default"`,
        );
      }
      return root;
    },
  },
  {
    name: "inside a submodule",
    make(files) {
      const outer = scratchRepo();
      git(outer, "-c", "protocol.file.allow=always", "submodule", "add", scratchRepo(files), "inner");
      git(outer, "commit", "-qm", "add a submodule");
      return join(outer, "inner");
    },
  },
  {
    name: "sparse",
    make(files) {
      const root = scratchRepo({ ...files, "far/away.ts": "away\n" });
      git(root, "sparse-checkout", "init", "--cone");
      git(root, "sparse-checkout", "set", "src");
      return root;
    },
  },
  { name: "shallow", make: (files) => cloneOf(withHistory(files), "--depth=1") },
  { name: "blobless", make: (files) => cloneOf(withHistory(files), "--filter=blob:none") },
  {
    name: "bare with worktrees",
    make(files) {
      const root = join(scratch(), "main");
      git(cloneOf(scratchRepo(files), "--bare"), "worktree", "add", root, "main");
      return root;
    },
  },
  { name: "separate git dir", make: (files) => initialised(files, ["--separate-git-dir", join(scratch(), "git")]) },
  { name: "SHA-256", make: (files) => initialised(files, ["--object-format=sha256"]) },
  {
    name: "split index, version 4",
    make: (files) => initialised(files, [], ["config", "core.splitIndex", "true"], ["config", "index.version", "4"]),
  },
  { name: "reftable", isMissing: isGitBefore(45), make: (files) => initialised(files, ["--ref-format=reftable"]) },
];
