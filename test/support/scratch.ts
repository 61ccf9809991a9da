import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Nothing of the machine's own settings, apart from where its programs are. */
export function cleanEnv(extra: Record<string, string | undefined> = {}): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "test",
    GIT_AUTHOR_EMAIL: "test@example.invalid",
    GIT_COMMITTER_NAME: "test",
    GIT_COMMITTER_EMAIL: "test@example.invalid",
    ...extra,
  };
}

/** A folder that is removed when the test ends. */
export function scratch(files: Record<string, string> = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "kiwi-test-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), content);
  }
}

export function git(cwd: string, ...args: string[]) {
  return execFileSync("git", args, { cwd, env: cleanEnv(), encoding: "utf8", stdio: "pipe" });
}

export const SOME_FILES = { "src/a.ts": "a\n", "src/b.ts": "b\n", "src2/a.ts": "a2\n", "README.md": "read me\n" };

/** Lets leases be as short as a second. */
export const SHORT_LEASES = { ".kiwi/config.json": '{ "min_lease": "1s" }' };

/** A git repository with these files committed. */
export function scratchRepo(files: Record<string, string> = SOME_FILES) {
  const root = scratch(files);
  git(root, "init", "-q", "-b", "main");
  git(root, "add", "-A");
  git(root, "-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "start");
  return root;
}

/** A linked worktree, in a folder of its own. */
export function addWorktree(root: string, name = "tree") {
  const tree = join(scratch(), name);
  git(root, "worktree", "add", "-q", tree);
  return tree;
}

/** What the lease files hold, by path. */
export function leaseFiles(root: string): Record<string, any> {
  const folder = join(root, ".kiwi/state/leases");
  const leases = fs.readdirSync(folder).map((name) => JSON.parse(fs.readFileSync(join(folder, name), "utf8")));
  return Object.fromEntries(leases.map((lease) => [lease.path, lease]));
}
