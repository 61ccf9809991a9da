/** Text like code: blocks, blank lines and lines that repeat. Unique words, such as `w12`, let the checker follow it. */
import type { Chance } from "../faults/chance.js";

export const wordsIn = (text = ""): string[] => text.match(/\bw\d+\b/g) ?? [];

export const linesOf = (text = ""): string[] => text.match(/.*\n|.+/g) ?? [];

/** Each `@` becomes a new word. Some are not yet formatted. */
const STATEMENTS = [
  "@();",
  "@()",
  "const @ = makeDefault();",
  "logger.report('started', @)",
  "await combine(@, options);",
];
const BLOCKS = [
  "if (@) {\n  $\n}",
  "if (@) {\n$\nreturn;\n}\n",
  "describe(@, () => {\n  $\n  next();\n});",
  "function @() {\n  $\n\n  return;\n}\n",
  "$\nnext();",
  "$\n$",
];

export function newStatement({ pick }: Chance, newWord: () => string) {
  return pick(STATEMENTS).replaceAll("@", newWord);
}

export function newBlock(random: Chance, newWord: () => string) {
  const shape = random.oneIn(3) ? "$" : random.pick(BLOCKS);
  return shape.replaceAll("@", newWord).replaceAll("$", () => newStatement(random, newWord));
}

/** A file of the first commit. It is formatted. */
export function firstText(file: number) {
  return [1, 2].map((n) => `function w0${file}${n}0() {\n  w0${file}${n}1();\n  next();\n}\n\n`).join("");
}

/** Whether every bracket has its partner, which is all the syntax that this code has. */
export function isBalanced(text = "") {
  const open: string[] = [];
  for (const bracket of text.match(/[(){}]/g) ?? []) {
    if ("({".includes(bracket)) open.push(bracket);
    else if (open.pop() !== (bracket === ")" ? "(" : "{")) return false;
  }
  return open.length === 0;
}

/** Each statement that has a word: its first line, and all of it to the end of its block. */
export function statementsOf(text: string) {
  const lines = linesOf(text);
  return lines.flatMap((first, start) => {
    if (wordsIn(first).length === 0 || first.endsWith(",\n")) return [];
    const upTo = (end: number) => lines.slice(start, end + 1).join("");
    const end = lines.findIndex((_, at) => at >= start && isBalanced(upTo(at)));
    return end < 0 ? [] : { first, whole: upTo(end) };
  });
}

/** As Prettier does: it indents, wraps long calls, adds semicolons and commas, and changes quotes. */
export function format(text: string) {
  let depth = 0;
  const wrapped = text.replace(/combine\((w\d+), options\)/g, "combine(\n$1,\noptions,\n)");
  const lines = linesOf(wrapped).map((each) => {
    const line = each.trim().replaceAll("'", '"').replace(/\)$/, ");");
    if (/^[)}]/.test(line)) depth = Math.max(0, depth - 1);
    const indented = line && "  ".repeat(depth) + line;
    if (/[({]$/.test(line)) depth++;
    return `${indented}\n`;
  });
  return lines.join("");
}

/** The same for two lines that differ only in layout and in their words, and so by a few characters. */
export function shapeOf(line: string) {
  return line.replace(/\bw\d+\b/g, "@").replace(/[\s;,'"]/g, "");
}
