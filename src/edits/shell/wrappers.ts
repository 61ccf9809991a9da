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
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries<Wrapper>({
    builtin: { builtin: true },
    command: { builtin: true, inert: ["v", "V"] },
    env: { values: "u unset C S P", long: { chdir: "C", "split-string": "S" }, folder: "C", inert: ["S"] },
    exec: { values: "a" },
    nice: { values: "n adjustment" },
    nohup: {},
    stdbuf: { values: "i o e" },
    sudo: { values: "u user g group p prompt C D h T U", long: { chdir: "D" }, folder: "D", inert: ["l", "v", "i"] },
    time: { values: "f format o output" },
    timeout: { values: "k kill-after s signal", skip: 1 },
  }),
);

export interface Invocation {
  name: string;
  args: string[];
  scope: Scope;
  /** The `NAME=value` words that the wrappers put in the environment. */
  settings: string[];
}

/** Finds the program that runs behind wrappers such as `sudo` and `env`. */
export function unwrap([program = "", ...args]: string[], scope: Scope, settings: string[] = []): Invocation {
  const name = program.slice(program.lastIndexOf("/") + 1);
  const wrapper = WRAPPERS.get(name);
  if (!wrapper) return { name, args, scope, settings };
  scope.forecast.spend(args.length / 10);
  const options = readOptions(args, { ...wrapper, ordered: true });
  const words = options.operands.slice(wrapper.skip);
  const start = words.findIndex((word) => !/^\w+=|^-$/.test(word));
  if (start < 0 || options.has(...(wrapper.inert ?? []))) return { name, args, scope, settings };
  const inner = wrapper.builtin ? scope : scope.subshell(options.last(wrapper.folder ?? ""));
  return unwrap(words.slice(start), inner, [...settings, ...words.slice(0, start)]);
}
