/** How a program reads its options. Those not named here are flags. */
export interface Syntax {
  /** Options that take a value, attached or in the next argument, with spaces between. */
  values?: string;
  /** Letters whose value is optional, and so always attached. */
  attached?: string;
  /** Long names and the letters that they stand for. */
  long?: Record<string, string>;
  /** The long names that matter. Any start that fits only one of them stands for it, as git allows. */
  abbreviated?: string;
  /** Options end at the first operand. */
  ordered?: boolean;
}

export interface Options {
  operands: string[];
  /** How many operands came before `--`, if there is one. */
  dashesAt: number | undefined;
  has(...names: string[]): boolean;
  all(name: string): string[];
  last(name: string): string | undefined;
}

export function readOptions(args: string[], syntax: Syntax = {}): Options {
  const takesValue = new Set(syntax.values?.split(" "));
  const longNames = new Map(Object.entries(syntax.long ?? {}));
  const found: [name: string, value: string][] = [];
  const operands: string[] = [];
  let dashesAt: number | undefined;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    if (dashesAt !== undefined || !/^-./s.test(arg) || (syntax.ordered && operands.length > 0)) operands.push(arg);
    else if (arg === "--") dashesAt = operands.length;
    else if (arg.startsWith("--")) {
      const [, long = "", value] = /^--([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
      const [only = long, ...others] = syntax.abbreviated?.split(" ").filter((each) => each.startsWith(long)) ?? [];
      const full = others.length > 0 ? long : only;
      const name = longNames.get(full) ?? full;
      found.push([name, value ?? (takesValue.has(name) ? (args[++index] ?? "") : "")]);
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = arg.charAt(at);
        const endsGroup = takesValue.has(name) || syntax.attached?.includes(name);
        const rest = endsGroup ? arg.slice(at + 1) : "";
        found.push([name, rest || (takesValue.has(name) ? (args[++index] ?? "") : "")]);
        if (endsGroup) break;
      }
    }
  }
  const all = (name: string): string[] => found.filter(([key]) => key === name).map(([, value]) => value);
  return {
    operands,
    dashesAt,
    all,
    has: (...names) => found.some(([key]) => names.includes(key)),
    last: (name) => all(name).at(-1),
  };
}
