/**
 * A first look at a shell command. It is taken for every command, so it uses no parser and no I/O. It splits the text into
 * plain commands. Any other syntax makes the command not `harmless`, so that it is parsed in full.
 */
import { type Dialect, resolveWord } from "./dialect.js";
import { gitSubcommand, isReadingCmdlet, onlyReads } from "./readers.js";

export interface Glance {
  /** It is known to write nothing. */
  harmless: boolean;
  /** The files whose content it shows, in whole or in part, as absolute paths. */
  reads: string[];
  /** It leaves something running. */
  detaches: boolean;
  /** It may check out another branch. */
  switches?: boolean;
}

interface PlainCommand {
  words: string[];
  /** No word holds a variable or braces. */
  literal: boolean;
  /** Its output goes to a file or nowhere. */
  redirected: boolean;
  /** The operator after it. */
  end: string;
}

const HEREDOC = /<<-? *['"\\]?(\w+)['"]?(.*)[\s\S]*?(?:\n\t*\1(?=\n|$)|$)/g;
/** In order: a redirect that writes no file, an operator, quoted text, an escape, bare text, and any other character. */
const PIECES =
  /(\d?>&\d|[\d&]?>>? ?\/dev\/null)(?![^\s;&|])|(&&|\|\||\|&|[<>]&|&>|[;&|\n<>()`])|('[^']*'|"[^"\\]*(?:\\.[^"\\]*)*")|\\(.)|([^ \t\n;&|<>()`'"\\]+)|./gs;
const POWERSHELL_PIECES =
  /([\d*]?>&\d|[\d*]?> ?\$null)(?![^\s;&|])|(&&|\|\||[;&|\r\n<>(){}`@])|('[^']*'|"[^"`]*")|`(.)|([^\s;&|<>(){}`'"]+)|./gs;
const SEPARATOR = /^(?:&&|\|\||\|&|[;&|\r\n])$/;
/** Expansions that can run a command. */
const SUBSTITUTION = /`|\$[([]|\$\{(?!\w+\})/;
const HARMLESS_SETTING = /^(?:LC_\w+|LANG|TZ|NO_COLOR)=|^(?:GIT_)?PAGER=(?:cat)?$/;
const SWITCHES = /^(?:switch|checkout|co|branch|rebase|bisect|pull|worktree|symbolic-ref)$/;
const SHOWS_FILES = /^(?:cat|nl|head|tail|sed|get-content|gc)$/;

export function glance(command: string, cwd: string, dialect: Dialect = "bash"): Glance {
  const text = command.includes("<<") ? command.replace(HEREDOC, "<<$2") : command;
  const { commands, isPlain } = split(text, dialect);
  const result: Glance = { harmless: isPlain && text === command, reads: [], detaches: false };
  let folder: string | undefined = cwd;
  for (const [index, { words, literal, end }] of commands.entries()) {
    const start = words.findIndex((word) => !HARMLESS_SETTING.test(word));
    const [program = "", ...args] = start < 0 ? [] : words.slice(start);
    const name = dialect === "powershell" ? program.toLowerCase() : program.replace(/^(?:\/usr)?\/bin\//, "");
    if (literal && /^(?:ba|z)?sh$/.test(name) && /^-l?c$/.test(args[0] ?? "") && args.length === 2) {
      const inner = glance(args[1] ?? "", folder ?? cwd);
      result.harmless &&= inner.harmless;
      result.detaches ||= inner.detaches;
      if (inner.switches) result.switches = true;
      if (folder && isShown(commands, index)) result.reads.push(...inner.reads);
    } else if (onlyReads(name, args, literal) || (dialect === "powershell" && isReadingCmdlet(name))) {
      if (name === "cd" || name === "set-location") folder = follow(folder, args.length === 1 ? args : ["~"], dialect);
      else if (isShown(commands, index)) result.reads.push(...shownFiles(name, args, folder, dialect));
    } else if (words.length > 0) {
      result.harmless = false;
      if (switchesBranch(words)) result.switches = true;
      if (name === "pushd" || name === "popd") folder = undefined;
    }
    if (name === "wait") result.detaches = false;
    // In PowerShell, an `&` with nothing before it calls a program.
    if (end === "&" && (words.length > 0 || dialect !== "powershell")) result.detaches = true;
    if (/^(?:setsid|coproc|start-process|start-job)$/.test(name)) result.detaches = true;
  }
  return result;
}

/** The program may come after a wrapper such as `timeout 5`. Other tools have their verb first or second: `gh pr checkout`. */
function switchesBranch(words: string[]): boolean {
  const at = words.findIndex((word) => /(?:^|[/\\])(?:git|gh|gt|jj)(?:\.exe)?$/.test(word));
  const args = at < 0 ? [] : words.slice(at + 1);
  const verbs = words[at]?.match(/git(?:\.exe)?$/) ? [gitSubcommand(args).name] : args.slice(0, 2);
  return verbs.some((verb) => SWITCHES.test(verb ?? ""));
}

function split(text: string, dialect: Dialect): { commands: PlainCommand[]; isPlain: boolean } {
  const blank = (): PlainCommand => ({ words: [], literal: true, redirected: false, end: "" });
  let current = blank();
  const commands = [current];
  // PowerShell also takes typographic quotes as quotes.
  let isPlain = dialect !== "powershell" || !/[\u2018-\u201e]/.test(text);
  let inWord = false;
  const pieces = new RegExp(dialect === "powershell" ? POWERSHELL_PIECES : PIECES);
  for (let match = pieces.exec(text); match; match = pieces.exec(text)) {
    const [piece, silencer, operator, quoted, escaped, bare] = match;
    if (escaped === "\n") continue;
    if (bare?.startsWith("#") && !inWord) {
      const end = text.indexOf("\n", match.index);
      pieces.lastIndex = end < 0 ? text.length : end;
      continue;
    }
    const expanding = bare ?? (quoted?.startsWith('"') ? quoted : "");
    if (SUBSTITUTION.test(expanding) || (bare?.endsWith("$") && /['"]/.test(text[pieces.lastIndex] ?? ""))) {
      isPlain = false;
    }
    if (/\$[\w{@*]/.test(expanding) || /(?<!@)\{/.test(bare ?? "")) current.literal = false;
    const value = quoted?.slice(1, -1) ?? escaped ?? bare;
    if (value !== undefined) current.words.push((inWord ? current.words.pop() : "") + value);
    else if (operator && SEPARATOR.test(operator)) {
      current.end = operator;
      current = blank();
      commands.push(current);
    } else if (silencer) current.redirected ||= !silencer.startsWith("2");
    else if (piece !== " " && piece !== "\t") {
      isPlain = false;
      current.redirected = true;
    }
    inWord = value !== undefined;
  }
  return { commands, isPlain };
}

/** Whether a command's output reaches the agent, directly or through programs that page it. */
function isShown(commands: PlainCommand[], index: number): boolean {
  for (let at = index; !commands[at]?.redirected; at++) {
    if (commands[at]?.end !== "|") return true;
    if (!SHOWS_FILES.test(commands[at + 1]?.words[0] ?? "")) break;
  }
  return false;
}

function shownFiles(name: string, args: string[], folder: string | undefined, dialect: Dialect): string[] {
  const resolved = (words: string[], from: string | undefined): string[] =>
    words.flatMap((word) => follow(from, [word], dialect) ?? []);
  if (name === "git") {
    const { folders, name: subcommand, rest } = gitSubcommand(args);
    const showsLines = subcommand === "diff" && rest.every((arg) => /^(?:[^-]|--$|-U\d|--no-color)/.test(arg));
    const paths = rest.slice(rest.indexOf("--") + 1).filter((arg) => arg !== "HEAD");
    return showsLines ? resolved(paths, follow(folder, folders, dialect)) : [];
  }
  if (!SHOWS_FILES.test(name)) return [];
  const operands = args.filter((arg, at) => !/^-|^\+?\d+$/.test(arg) && (name !== "sed" || args[at - 1] !== "-e"));
  return resolved(operands.slice(name === "sed" && !args.includes("-e") ? 1 : 0), folder);
}

/** Where these words lead from a folder, unless the shell would expand one of them. */
function follow(folder: string | undefined, words: string[], dialect: Dialect): string | undefined {
  if (!folder || words.some((word) => /^[-~]|[$*?{]/.test(word))) return undefined;
  return words.reduce((from, word) => resolveWord(from, word, dialect), folder);
}
