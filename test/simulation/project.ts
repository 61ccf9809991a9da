/** The repository in which a simulation plays: a checkout and a linked worktree. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KIWI } from "../support/processes.js";
import { cleanEnv, writeFiles } from "../support/scratch.js";
import { firstText } from "./code.js";

export const TRACKED = ["a.ts", "b.ts", "src/c.ts", "src/d.ts"];
export const MOVABLE = ["new.ts", "src/new.ts"];
export const FILES = [...TRACKED, ...MOVABLE];

const GUARD = `#!/bin/sh\nexec "${process.execPath}" "${KIWI}" check --staged\n`;

/** Each file's text. */
export type Tree = Record<string, string | undefined>;

export interface Copy {
  name: string;
  top: string;
  branches: string[];
}

export class Project {
  readonly folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "kiwi-simulation-")));
  readonly env = cleanEnv({ GIT_EDITOR: "true" });
  readonly copies: Copy[] = [
    { name: "one", top: join(this.folder, "one"), branches: ["main", "feature"] },
    { name: "two", top: join(this.folder, "two"), branches: ["side", "trial"] },
  ];
  #scripts = 0;

  constructor({ hasGuard }: { hasGuard: boolean }) {
    const [one] = this.copies;
    writeFiles(one.top, Object.fromEntries(TRACKED.map((path, index) => [path, firstText(index)])));
    this.shell(
      one,
      `git init -q -b main && git add -A && git commit -qm start && git config gc.auto 0
      git branch feature && git branch trial && git worktree add -qb side ../two`,
    );
    if (hasGuard) fs.writeFileSync(join(one.top, ".git/hooks/pre-commit"), GUARD, { mode: 0o755 });
  }

  shell({ top }: Copy, command: string, { env = {}, input = "" } = {}) {
    const options = { cwd: top, env: { ...this.env, ...env }, input, encoding: "utf8" } as const;
    const { status, stdout, stderr } = spawnSync("sh", ["-c", command], options);
    return { ok: status === 0, output: stdout, errors: stderr };
  }

  head(copy: Copy, revision = "HEAD") {
    return this.#tree(copy, revision, "git cat-file --batch");
  }

  /** The working files as `git add` stages them. It uses an index and objects of its own, so kiwi gains nothing by it. */
  working(copy: Copy) {
    const apart = fs.mkdtempSync(join(this.folder, "staged-"));
    const env = { GIT_INDEX_FILE: join(apart, "index"), GIT_OBJECT_DIRECTORY: apart };
    return this.#tree(copy, "", "git add -A && git cat-file --batch", env);
  }

  #tree(copy: Copy, revision: string, command: string, env = {}): Tree {
    const input = FILES.map((path) => `${revision}:${path}\n`).join("");
    const { ok, output, errors } = this.shell(copy, command, { env, input });
    if (!ok) throw new Error(errors);
    const [, ...parts] = output.split(/^(?:\S+ blob \d+|\S+ missing)\n/m);
    // Git ends each content with a line end of its own.
    return Object.fromEntries(FILES.map((path, at) => [path, parts[at] ? parts[at].slice(0, -1) : undefined]));
  }

  /** A command with the same effect, of which nothing can be foreseen. */
  asScript(command: string) {
    const name = `bin/task-${++this.#scripts}`;
    writeFiles(this.folder, { [name]: command });
    return `sh ../${name}`;
  }

  /** A command with the text of its script, if it has one. */
  shown(command: string) {
    const [, name] = /^sh \.\.\/(.*)/.exec(command) ?? [];
    return JSON.stringify(name ? `a script: ${fs.readFileSync(join(this.folder, name), "utf8")}` : command);
  }

  read({ top }: Copy, path: string) {
    return fs.existsSync(join(top, path)) ? fs.readFileSync(join(top, path), "utf8") : undefined;
  }

  write({ top }: Copy, path: string, content: string) {
    writeFiles(top, { [path]: content });
  }

  remove() {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}
