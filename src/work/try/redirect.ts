/** Turns paths that lead into the checkout into the same paths in the private folder. */
import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { bestEffort } from "../../attempt.js";
import { isDirectory, isWithin, namesIn, pathFrom, realPath, statOf } from "../../workspace/stat.js";

/** A path starts a word, or follows `file://` or an option such as `-I`. So `/app` is not found in `src/app`. */
const BEFORE = String.raw`(?<=^|[\s"'\x60=:;,(!<>|&[]|:\/\/\/?|(?:^|\s)-[A-Za-z])`;
const AFTER = String.raw`(?![\p{L}\p{N}_.@+~-])`;
const ABSOLUTE_PATH = new RegExp(String.raw`${BEFORE}\/[^\s"'\x60:;,()<>|&]+`, "gu");
const HOME = ["~", "$HOME", `\${HOME}`, "$(HOME)"];
export const LARGEST_SCRIPT = 2 ** 20;

export class Redirect {
  readonly #folders: [from: string, to: string][] = [];
  readonly #spellings: [RegExp, string][] = [];
  readonly #home: string | undefined;

  constructor(home: string | undefined) {
    this.#home = home;
  }

  add(from: string, to: string): void {
    this.#folders.push([from, to]);
    const forms: ((path: string) => string)[] = [
      (path) => path,
      (path) => path.replaceAll("\\", "/"),
      (path) => JSON.stringify(path).slice(1, -1),
      (path) => path.replaceAll(" ", "\\ "),
      encodeURI,
    ];
    // Where two forms of `from` are the same, the first decides.
    const spellings = new Map(forms.map((form): [string, string] => [form(from), form(to)]).reverse());
    if (this.#home && from !== this.#home && isWithin(from, this.#home)) {
      for (const home of HOME) spellings.set(`${home}/${pathFrom(this.#home, from)}`, to);
    }
    for (const [spelling, replacement] of spellings) {
      const literal = spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      this.#spellings.push([new RegExp(BEFORE + literal + AFTER, "gu"), replacement]);
    }
  }

  /** `undefined` for a path that leads elsewhere. */
  path(path: string): string | undefined {
    const moved = (each: string): string | undefined => {
      const [from, to] = this.#folders.find(([folder]) => isWithin(each, folder)) ?? [];
      return from && to && join(to, relative(from, each));
    };
    // The last link is followed last: a venv's `python` is one, and is another program where it leads.
    const ways = [() => path, () => join(realPath(dirname(path)), relative(dirname(path), path)), () => realPath(path)];
    for (const way of ways) {
      const found = moved(bestEffort(way) ?? path);
      if (found) return found;
    }
    return undefined;
  }

  /** Also finds the paths that get there through a symbolic link. */
  text(text: string, { mayHaveUrls = false } = {}): string {
    const replace = (whole: string, pattern: RegExp, to: (path: string) => string): string =>
      whole.replace(pattern, (path, at) => (mayHaveUrls && this.#isUrl(whole, at) ? path : to(path)));
    const spelled = this.#spellings.reduce((each, [pattern, to]) => replace(each, pattern, () => to), text);
    return replace(spelled, ABSOLUTE_PATH, (path) => (path.startsWith("//") ? path : (this.path(path) ?? path)));
  }

  /** What the copy at `copy` of the link at `link` must point to. */
  link(link: string, copy: string, target: string): string {
    const absolute = resolve(dirname(link), target);
    const moved = this.path(absolute);
    if (!moved) return absolute;
    if (isAbsolute(target)) return moved;
    return moved === resolve(dirname(copy), target) ? target : relative(dirname(copy), moved);
  }

  /** Redirects the copy of a link or a text file. Says whether that changed it. */
  inPlace(original: string, copy: string): boolean {
    if (statOf(copy, { follow: false })?.isSymbolicLink()) {
      return placeLink(copy, this.link(original, copy, fs.readlinkSync(copy)), () => isDirectory(original));
    }
    const { text, encoding } = scriptAt(copy);
    const redirected = this.text(text, { mayHaveUrls: true });
    if (redirected !== text) fs.writeFileSync(copy, redirected, encoding);
    return redirected !== text;
  }

  /** A program that is found on the `PATH` may be a link into the checkout, as after `npm link`. */
  command([program = "", ...args]: string[], env: NodeJS.ProcessEnv): string[] {
    const folders = /[\\/]/.test(program) ? [] : (env.PATH?.split(delimiter).filter(isAbsolute) ?? []);
    const found = folders.map((folder) => join(folder, program)).find((file) => statOf(file)?.isFile());
    return [(found && this.path(found)) ?? this.text(program), ...args.map((word) => this.text(word))];
  }

  /**
   * With a checkout one folder deep, such as `/app`, the string `"/app/login"` is a URL's path if no name there or in the
   * private folder starts with `login`. Nothing of another's can be read through it, nor be missed.
   */
  #isUrl(text: string, at: number): boolean {
    const quoted = /^["'`](\/[^/"'`]+)\/([\w:-]+)["'`/?]/.exec(text.slice(Math.max(0, at - 1), at + 256));
    const [, top = "", name = ""] = quoted ?? [];
    const folders = this.#folders.find(([from]) => from === top);
    return folders !== undefined && !folders.flatMap((folder) => namesIn(folder)).some((each) => each.startsWith(name));
  }
}

/** Empty for anything but a text file. */
export function scriptAt(file: string): { text: string; encoding: BufferEncoding } {
  const stats = statOf(file);
  const content = stats?.isFile() && stats.size <= LARGEST_SCRIPT ? fs.readFileSync(file) : Buffer.alloc(0);
  const encoding = isUtf8(content) ? "utf8" : "latin1";
  return { text: content.includes(0) ? "" : content.toString(encoding), encoding };
}

/** The absolute paths that a text may mean, with or without spaces. */
export function pathsIn(text: string, home: string): string[] {
  const expanded = HOME.reduce((each, name) => each.replaceAll(`${name}/`, () => `${home}/`), text);
  return [/["'`=\r\n]+/, /[\s"'`=;,()<>|&]+/]
    .flatMap((between) => expanded.split(between))
    .flatMap((word) => word.replace(/^#!/, "").split(delimiter))
    .map((word) => word.trim())
    .filter(isAbsolute);
}

/** For `git grep -E`. It finds the paths that start in the home folder, or in a top-level folder of this machine. */
export function absolutePathPattern(checkout: string): string {
  const start = (name: string): string => /^[\w-]*/.exec(name)?.[0] ?? "";
  const names = [...namesIn("/").map(start).filter(Boolean), start(checkout.split(sep)[1] ?? "")];
  const root = process.platform === "win32" ? String.raw`:[\\/]+` : "(^|[^[:alnum:]_.@]|-[A-Za-z])/";
  return `${root}(${names.join("|")})|(~|HOME[})]?)/`;
}

/** Makes a link, unless it is there already. Says whether it did. */
export function placeLink(link: string, target: string, isFolder: () => boolean): boolean {
  if (bestEffort(() => fs.readlinkSync(link)) === target) return false;
  fs.rmSync(link, { recursive: true, force: true });
  fs.symlinkSync(target, link, process.platform === "win32" && isFolder() ? "junction" : "file");
  return true;
}
