import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";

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

export function bash(command: string, cwd: string) {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: "1", LC_ALL: "C.UTF-8" };
  execFileSync("bash", ["-c", `${command}\nwait; true`], { cwd, env, stdio: "ignore" });
}

/** Gives a function that makes a fresh repository with changed, staged, untracked and ignored files. */
export function scratchRepositories() {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "kiwi-shell-")));
  const template = mkdtempSync(join(base, "template-"));
  beforeAll(() => {
    vi.stubEnv("HOME", base);
    vi.stubEnv("XDG_CONFIG_HOME", base);
    bash(SETUP, template);
  }, 60_000);
  afterAll(() => rmSync(base, { recursive: true }));
  return () => {
    const root = mkdtempSync(join(base, "repo-"));
    cpSync(template, root, { recursive: true });
    return root;
  };
}

/** Effects in short: `>` a whole write, `+` a change, `-` a removal, `!` a discard. */
export function inShort(effects: any[], root: string) {
  return effects.flatMap((effect) => {
    const sign = { write: effect.whole ? ">" : "+", remove: "-", discard: "!" }[effect.kind as string];
    return (effect.paths ?? [effect.path]).map((path: string) => sign + relative(root, path));
  });
}
