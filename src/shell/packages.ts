/** Package managers: the files that they rewrite when dependencies change, and the scripts of `package.json`. */

import { dirname } from "node:path";
import { parseJson } from "../attempt.js";
import { FORMATTER_NAMES } from "./formatters.js";
import { type Options, readOptions } from "./options.js";
import type { Program, Scope } from "./scope.js";
import { read } from "./text.js";

interface PackageManager {
  manifest: string;
  lockFile: string;
  /** The operands with which it changes both. A plain install is left out, as it mostly changes neither. */
  changes: RegExp;
  /** How it starts a program that the project has installed. Those that have this also run scripts. */
  runner?: string;
}

const NODE = { manifest: "package.json", changes: /^(?:add|install|i|remove|rm|uninstall|un) ./ };
const PYTHON = { manifest: "pyproject.toml", changes: /^(?:add|remove) ./ };

const MANAGERS: Record<string, PackageManager> = {
  npm: { ...NODE, lockFile: "package-lock.json", runner: "npx " },
  pnpm: { ...NODE, lockFile: "pnpm-lock.yaml", runner: "pnpm exec " },
  yarn: { ...NODE, lockFile: "yarn.lock", runner: "yarn " },
  bun: { ...NODE, lockFile: "bun.lock", runner: "bunx " },
  uv: { ...PYTHON, lockFile: "uv.lock" },
  poetry: { ...PYTHON, lockFile: "poetry.lock" },
  pdm: { ...PYTHON, lockFile: "pdm.lock" },
  go: { manifest: "go.mod", lockFile: "go.sum", changes: /^(?:get .|mod tidy$)/ },
  cargo: { manifest: "Cargo.toml", lockFile: "Cargo.lock", changes: /^(?:add|remove|rm) ./ },
};

const SYNTAX = {
  values:
    "C filter F workspace package project script manifest-path registry cache loglevel omit include reporter " +
    "install-strategy network-timeout cache-folder store-dir mode before os cpu",
  long: { prefix: "C", cwd: "C", dir: "C", directory: "C" },
};
/** With these it works on another package than the nearest, or on none. */
const ELSEWHERE =
  "g global location w workspace workspaces filter F r recursive p package project script manifest-path";

export const MANAGER_NAMES = Object.keys(MANAGERS);

export function packageManager(name: string): Program {
  return (args, outer) => {
    const manager = MANAGERS[name];
    // What follows `--` is the script's. Only npm looks for its own options after the script's name.
    const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    const options = readOptions(own, SYNTAX);
    const changes = manager?.changes.test(options.operands.join(" "));
    const leading = changes || name === "npm" ? options : readOptions(args, { ...SYNTAX, ordered: true });
    const mayBeNewer = outer.forecast.ranUnknownProgram;
    outer.forecast.ranUnknownProgram = true;
    if (!manager || leading.has(...ELSEWHERE.split(" "), "h", "help")) return;
    const scope = outer.subshell(leading.last("C"));
    const manifest = scope.nearest(manager.manifest);
    // A manifest in a parent folder does not count with `--prefix`, or after a program such as `npm init` that may make one here.
    if (!manifest || (dirname(manifest) !== scope.cwd && (leading.has("C") || mayBeNewer))) return;
    if (changes) changeDependencies(manager, manifest, options, scope);
    else if (manager.runner) {
      const words = name === "npm" ? [...options.operands, ...args.slice(own.length + 1)] : leading.operands;
      runPackageScript(name, words, manifest, scope.through(manager.runner));
    }
  };
}

function changeDependencies({ lockFile }: PackageManager, manifest: string, options: Options, scope: Scope): void {
  // `go mod tidy -diff` has its long option after one dash.
  const onlyLooks = options.has("dry-run", "no-save") || options.last("save") === "false" || options.has("i");
  if (onlyLooks) return;
  scope.forecast.change(manifest);
  if (!options.has("no-package-lock", "frozen")) scope.forecast.change(scope.nearest(lockFile));
}

function runPackageScript(manager: string, words: string[], manifest: string, scope: Scope): void {
  const saysRun = /^run(?:-script)?$/.test(words[0] ?? "");
  const [name = "", ...args] = words.slice(saysRun ? 1 : 0).filter((word) => word !== "--");
  if (manager === "npm" && !saysRun) return;
  const script = scriptsIn(manifest, scope)[name];
  if (typeof script === "string") scope.runInSh(script, args, dirname(manifest));
  // Where there is no such script, all but npm run an installed program of that name.
  else if (manager !== "npm" && FORMATTER_NAMES.includes(name)) scope.runInSh(name, args);
}

function scriptsIn(manifest: string, { forecast }: Scope): Record<string, unknown> {
  return { ...parseJson<{ scripts?: object }>(read(forecast.contentOf(manifest).text).trim())?.scripts };
}
