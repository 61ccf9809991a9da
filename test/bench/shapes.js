// Turns the positions at which real features changed files into edits. The file given with --shapes holds
// `{ "tasks": [[feature...]...] }`, where a feature is `{ "FILE NUMBER": [[lines before, removed, added]...] }`.
import fs from "node:fs";
import { committedRepository } from "./harness.js";

export const NO_SHAPES = "skipped: give --shapes FILE";

/** Each task is a list of features, and each feature a list of blocks, from the top of its first file down. */
export function readTasks(file) {
  return JSON.parse(fs.readFileSync(file, "utf8")).tasks.map((features) =>
    features.map((files) =>
      Object.entries(files).flatMap(([number, blocks]) =>
        blocks.map(([from, removed, added]) => ({ path: `src/file${number}.txt`, from, to: from + removed, added })),
      ),
    ),
  );
}

/** An insertion into the middle of lines that the other replaces counts as a line in common. */
export function shareLines(one, other) {
  return one.some((a) => other.some((b) => a.path === b.path && a.from < b.to && b.from < a.to));
}

/** Blank lines and closing braces make a diff ambiguous, as in real code. */
const lineText = (n, unique) => (n % 7 === 5 ? "}\n" : n % 7 === 6 ? "\n" : `${unique};\n`);

/** What the files should hold. Each line knows its author, and the lines of the original that it stands for. */
export class Files {
  lines = new Map();

  constructor(features) {
    const blocks = features.flat();
    for (const path of new Set(blocks.map((block) => block.path))) {
      const length = Math.max(...blocks.filter((block) => block.path === path).map(({ to }) => to)) + 10;
      this.lines.set(
        path,
        Array.from({ length }, (_, n) => ({ text: lineText(n, `original ${n}`), from: n, to: n + 1 })),
      );
    }
  }

  texts() {
    return Object.fromEntries([...this.lines].map(([path, lines]) => [path, textOf(lines)]));
  }

  repository(settings) {
    return committedRepository({
      ...this.texts(),
      ".kiwi/config.json": JSON.stringify(settings ?? {}),
      ".gitignore": ".kiwi/state/\n",
    });
  }

  /** The edit that makes this block now, with as much context as makes it unique, and whose lines it replaces. */
  plan({ path, from, to, added }, author) {
    const lines = this.lines.get(path);
    const isReplaced = (line) => from < to && line.from < to && from < line.to;
    const first = lines.findIndex(isReplaced);
    const start = first === -1 ? lines.findIndex((line) => line.from >= from && line.to > from) : first;
    const end = first === -1 ? start : lines.findLastIndex(isReplaced) + 1;
    const fresh = Array.from({ length: added }, (_, n) => {
      // Most blocks of some length end as their neighbours do.
      const text = added > 3 && n >= added - 2 ? lineText(n - added + 7) : `feature ${author} at ${from} line ${n};\n`;
      return { text, from, to, author };
    });
    const whole = textOf(lines);
    for (let context = 0; ; context++) {
      const [above, below] = [lines.slice(Math.max(0, start - context), start), lines.slice(end, end + context)];
      const old = textOf([...above, ...lines.slice(start, end), ...below]);
      if (!old || whole.indexOf(old) !== whole.lastIndexOf(old)) continue;
      const replaced = lines.slice(start, end);
      const apply = () => {
        const place = lines.indexOf(replaced[0] ?? below[0]);
        lines.splice(place, replaced.length, ...fresh);
      };
      const authors = replaced.flatMap((line) =>
        line.author === undefined || line.author === author ? [] : line.author,
      );
      return { edit: [path, old, textOf([...above, ...fresh, ...below])], authors, apply };
    }
  }
}

const textOf = (lines) => lines.map(({ text }) => text).join("");
