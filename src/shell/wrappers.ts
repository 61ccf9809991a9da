import { readOptions, type Syntax } from "./options.js";
import type { Scope } from "./scope.js";

interface Wrapper extends Syntax {
  /** Options with which it runs nothing, or nothing that can be followed. */
  inert?: string[];
  /** The option that sets the working folder. */
  folder?: string;
  /** Operands before the command. */
  skip?: number;
  /** It runs the command in this same shell, so a `cd` lasts. */
  builtin?: boolean;
  /** It finds a project's or a registry's programs, which the shell alone would not. */
  findsProgram?: boolean;
}

const NPX: Wrapper = {
  values: "p package c w",
  long: { call: "c", workspace: "w" },
  inert: ["c", "w"],
  findsProgram: true,
};
const UV: Wrapper = {
  values: "with from p python group extra project package directory",
  folder: "directory",
  findsProgram: true,
};
const RUNNER: Wrapper = { findsProgram: true };

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries<Wrapper>({
    builtin: { builtin: true },
    command: { builtin: true, inert: ["v", "V"] },
    env: { values: "u unset C S P", long: { chdir: "C", "split-string": "S" }, folder: "C", inert: ["S"] },
    exec: { values: "a" },
    nice: { values: "n adjustment" },
    nohup: {},
    setsid: {},
    stdbuf: { values: "i o e" },
    sudo: { values: "u user g group p prompt C D h T U", long: { chdir: "D" }, folder: "D", inert: ["l", "v", "i"] },
    time: { values: "f format o output" },
    timeout: { values: "k kill-after s signal", skip: 1 },
    "bun x": NPX,
    bunx: NPX,
    "npm exec": NPX,
    npx: NPX,
    "pnpm dlx": NPX,
    "pnpm exec": RUNNER,
    pnpx: NPX,
    "yarn dlx": NPX,
    "yarn exec": RUNNER,
    "pdm run": RUNNER,
    "pipenv run": RUNNER,
    "pipx run": RUNNER,
    "poetry run": RUNNER,
    "python -m": RUNNER,
    "uv run": UV,
    uvx: UV,
  }),
);

export interface Invocation {
  /** As it was written, with its folder. */
  program: string;
  name: string;
  args: string[];
  scope: Scope;
  /** The `NAME=value` words that are put in its environment. */
  settings: string[];
}

/** A program's usual name, from such words as `/usr/bin/python3.12`, `git.exe` and `@biomejs/biome@2`. */
export function programName(program: string): string {
  const file = program.slice(folderOf(program).length).replace(/@[^@]*$|\.(?:exe|cmd)$/i, "");
  return /^(?:python[\d.]*|py)$/.test(file) ? "python" : file;
}

export function isWrapper(name: string): boolean {
  return [...WRAPPERS.keys()].some((key) => key.split(" ")[0] === name);
}

/** Finds the program that runs behind wrappers such as `sudo`, `env` and `npx`. */
export function unwrap([program = "", ...args]: string[], scope: Scope, settings: string[]): Invocation {
  const name = programName(program);
  const subcommands = WRAPPERS.has(`${name} ${args[0]}`) ? args.slice(0, 1) : [];
  const wrapper = WRAPPERS.get([name, ...subcommands].join(" "));
  const options = readOptions(wrapper ? args.slice(subcommands.length) : [], { ...wrapper, ordered: true });
  const words = options.operands.slice(wrapper?.skip);
  const start = words.findIndex((word) => !/^\w+=|^-$/.test(word));
  if (!wrapper || start < 0 || options.has(...(wrapper.inert ?? []))) {
    const folder = program.startsWith("@") ? "" : folderOf(program);
    return { program, name, args, scope: folder ? scope.through(folder) : scope, settings };
  }
  scope.forecast.spend(args.length / 10);
  let inner = wrapper.builtin ? scope : scope.subshell(options.last(wrapper.folder ?? ""));
  if (wrapper.findsProgram) inner = inner.through(`${scope.runner}${[program, ...subcommands].join(" ")} `);
  return unwrap(words.slice(start), inner, [...settings, ...words.slice(0, start)]);
}

function folderOf(program: string): string {
  return program.slice(0, Math.max(program.lastIndexOf("/"), program.lastIndexOf("\\")) + 1);
}
