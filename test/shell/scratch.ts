import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { shellEffects } from "../../src/shell/walk.js";

const SETUP = `
git init -q -b main; git config user.name test; git config user.email test@example.invalid
mkdir -p src/deep 'app/[id]' app/i 'app/(shop)' out
for f in a.ts b.ts c.md 'my file.ts' café.ts .hidden.ts src/x.ts src/y.ts src/deep/z.ts out/x.ts \
  'app/[id]/page.tsx' app/i/page.tsx 'app/(shop)/page.tsx'; do echo "a $f" > "$f"; done
printf '*.log\\n.kiwi/state\\n' > .gitignore
git add -A; git commit -qm one; git branch old; echo more >> c.md; git commit -qam two
echo changed >> a.ts; echo changed >> src/x.ts; echo changed >> café.ts
echo staged >> b.ts; echo staged > added.txt; git add b.ts added.txt
mkdir -p fresh .kiwi/state
for f in loose.txt src/loose.txt fresh/n.txt fresh/n.log debug.log .kiwi/state/journal; do echo "$f" > $f; done
`;

export function run(command: string, cwd: string, shell = "bash") {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: "1", GIT_EDITOR: "true", LC_ALL: "C.UTF-8" };
  const stdio = ["ignore", "pipe", "ignore"] as const;
  return spawnSync(shell, ["-c", command], { cwd, env, stdio, encoding: "utf8" }).stdout.trim();
}

export const foresee = (command: string, cwd: string, dialect?: any) =>
  shellEffects(command, { cwd, env: process.env, dialect });
export const isInstalled = (program: string) => spawnSync(program, ["--version"]).status === 0;
export const lines = (text: string) => text.trim().split("\n");

/** Every file's content, by its path from the root. */
export function snapshot(root: string, { withGit = false } = {}) {
  const files = new Map<string, string>();
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isDirectory() || (!withGit && relative(root, path).startsWith(".git/"))) continue;
    files.set(relative(root, path), entry.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "latin1"));
  }
  return files;
}

export function changedBetween(before: Map<string, string>, after: Map<string, string>) {
  return new Set([...before.keys(), ...after.keys()].filter((file) => before.get(file) !== after.get(file)));
}

/** Gives a function that makes a fresh repository, by default with changed, staged, untracked and ignored files. */
export function scratchRepositories(setup = SETUP) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "kiwi-shell-")));
  const template = mkdtempSync(join(base, "template-"));
  beforeAll(() => {
    vi.stubEnv("HOME", base);
    vi.stubEnv("XDG_CONFIG_HOME", base);
    run(setup, template);
  }, 60_000);
  afterAll(() => rmSync(base, { recursive: true }));
  return () => {
    const root = mkdtempSync(join(base, "repo-"));
    cpSync(template, root, { recursive: true });
    return root;
  };
}

/** Effects on files in short: `>` a whole write, `+` a change, `-` a removal, `!` a discard, `~` git's rewrite. */
export function inShort(effects: any[], root: string): string[] {
  return effects.flatMap((effect) => {
    const signs = { write: effect.whole ? ">" : "+", remove: "-", discard: "!", "move-head": "~" };
    const sign = signs[effect.kind];
    return sign ? (effect.paths ?? [effect.path]).map((path: string) => sign + relative(root, path)) : [];
  });
}
