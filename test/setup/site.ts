import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { KIWI, kiwi, start } from "../support/processes.js";
import { SOME_FILES, scratch, scratchRepo, writeFiles } from "../support/scratch.js";

export const ALL_AGENTS = ["--agent", "claude,codex,gemini,opencode,copilot,cursor"];

export type Site = ReturnType<typeof newSite>;

/** A repository, an empty home folder, and kiwi installed as npm would: for the whole machine, or in the project. */
export function newSite(
  files: Record<string, string> = SOME_FILES,
  { install = "global", warm = Boolean(process.env.WARM_HOOKS) } = {},
) {
  const root = scratchRepo(install === "local" ? { ".gitignore": "node_modules\n", ...files } : files);
  const home = scratch();
  const bin = scratch();
  const link = join(install === "local" ? join(root, "node_modules/.bin") : bin, "kiwi");
  fs.mkdirSync(dirname(link), { recursive: true });
  fs.symlinkSync(KIWI, link);
  // Without the client, no test leaves a warm process behind.
  if (warm) fs.symlinkSync(KIWI.replace(/\.js$/, "-hook"), `${link}-hook`);
  fs.symlinkSync(process.execPath, join(bin, "node"));
  // Whoever runs the tests may have kiwi or an agent installed.
  const system = process.env
    .PATH!.split(delimiter)
    .filter((folder) =>
      ["kiwi", "claude", "codex", "gemini", "opencode", "copilot"].every((name) => !fs.existsSync(join(folder, name))),
    );
  const env: Record<string, string> = { HOME: home, PATH: [bin, ...system].join(delimiter) };
  const git = (...args: string[]) => start("git", args, { cwd: root, env }).done;
  const run = (...args: string[]) => kiwi(args, { cwd: root, env });

  return {
    root,
    home,
    bin,
    env,
    git,
    kiwi: run,
    path: (path: string) => join(root, path),
    read: (path: string) => fs.readFileSync(join(root, path), "utf8"),
    write: (more: Record<string, string>) => writeFiles(root, more),
    writeProgram(path: string, text: string) {
      writeFiles(root, { [path]: text });
      fs.chmodSync(join(root, path), 0o755);
    },
    uninstall: () => fs.rmSync(link),
    async init(...args: string[]) {
      const result = await run("init", ...args);
      expect(result.status, result.stderr).toBe(0);
      return result;
    },
    async commitAll() {
      await git("add", "-A");
      return git("commit", "--allow-empty", "-m", "change");
    },
    /** The holder of each claimed path. */
    async holders(more = {}): Promise<Record<string, string>> {
      const { claims } = JSON.parse((await kiwi(["ls", "--json"], { cwd: root, env: { ...env, ...more } })).stdout);
      return Object.fromEntries(claims.map((claim: any) => [claim.path, claim.claimed_by]));
    },
  };
}

/** Every file, link and folder under a folder, with its mode and bytes. It leaves out kiwi's own store. */
export function snapshot(folder: string) {
  const paths = fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .map((entry) => join(entry.parentPath, entry.name));
  const entries = paths.map((path) => {
    const stats = fs.lstatSync(path);
    const content = stats.isSymbolicLink() ? fs.readlinkSync(path) : stats.isFile() && fs.readFileSync(path, "latin1");
    return [path.slice(folder.length + 1), `${stats.mode.toString(8)} ${content}`] as const;
  });
  return Object.fromEntries(entries.filter(([path]) => !/^(\.kiwi($|\/state)|\.git\/kiwi($|\/))/.test(path)));
}

/** A commit of another's file is refused by name, and passes once that is released. */
export async function expectGuarded(site: Site) {
  await site.kiwi("--actor", "other", "claim", "src/a.ts");
  fs.appendFileSync(site.path("src/a.ts"), "more\n");
  const refused = await site.commitAll();
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/src\/a\.ts.*other/)]);
  await site.kiwi("--actor", "other", "release", "src/a.ts");
  const passed = await site.commitAll();
  expect([passed.status, passed.stderr]).toEqual([0, expect.not.stringContaining("did not check")]);
}
