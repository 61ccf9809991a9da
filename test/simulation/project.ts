/** The repository in which a simulation plays: a checkout and a linked worktree. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cleanEnv, writeFiles } from "../support/scratch.js";

export const TRACKED = ["a.ts", "b.ts", "src/c.ts", "src/d.ts"];
export const FILES = [...TRACKED, "new.ts", "src/new.ts"];

/** It has the name of a formatter that kiwi knows, and indents every line that is not yet indented. */
const FORMATTER = `#!/bin/sh
find "$2" -name '*.ts' | xargs -r sed -i 's/^[a-z]/  &/'
`;

export interface Copy {
  name: string;
  top: string;
  branches: string[];
}

export class Project {
  readonly folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "kiwi-simulation-")));
  readonly env = cleanEnv({ PATH: `${join(this.folder, "bin")}:${process.env.PATH}`, GIT_EDITOR: "true" });
  readonly copies: Copy[] = [
    { name: "one", top: join(this.folder, "one"), branches: ["main", "feature"] },
    { name: "two", top: join(this.folder, "two"), branches: ["side", "trial"] },
  ];
  #scripts = 0;

  constructor() {
    const [one] = this.copies;
    const start = (file: number) => [1, 2, 3].map((n) => `w0${file}${n}();\n}\n\n`).join("");
    writeFiles(one.top, Object.fromEntries(TRACKED.map((path, index) => [path, start(index)])));
    writeFiles(this.folder, { "bin/prettier": FORMATTER });
    fs.chmodSync(join(this.folder, "bin/prettier"), 0o755);
    this.shell(
      one,
      `git init -q -b main && git add -A && git commit -qm start && git config gc.auto 0
      git branch feature && git branch trial && git worktree add -qb side ../two`,
    );
  }

  shell({ top }: Copy, command: string) {
    const { status, stdout } = spawnSync("sh", ["-c", command], { cwd: top, env: this.env, encoding: "utf8" });
    return { ok: status === 0, output: stdout };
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
