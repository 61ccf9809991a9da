/**
 * Rewrites a PowerShell command as the Bash command that touches the same files: its programs, redirects, plain
 * variables and commonest cmdlets. A block counts as if it ran. Any other expression becomes an unknown word.
 */

import { singleQuoted } from "../core/quoting.js";
import { UNKNOWN } from "./text.js";

/** In order: nothing, a redirect, an operator, a here-string or quoted text, a variable, and bare text. */
const TOKENS =
  /(`\r?\n|<#.*?#>|(?<![^\s;])#[^\n]*|[ \t\r]+)|([\d*]?>>?(?:&\d)?)|(&&|\|\||[$@]?\(|[;&|\n){},=])|(@'.*?\n'@|@".*?\n"@|'(?:[^']|'')*'|"(?:[^"`]|`.|"")*")|(\$[\w:]+(?:[.[][^\s;&|(){},=>]*)?)|`?(.[^\s;&|(){},=>'"`$]*)/gs;
/** The parameters of these cmdlets that take a value. */
const VALUES =
  /^(?:(?:literal|file)?path|destination|(?:new)?name|value|inputobject|itemtype|type|encoding|erroraction|ea|width|filter|include|exclude)$/;

interface Arguments {
  /** Each is a list of Bash words, as `a, b` is one argument. */
  positional: string[][];
  named: Map<string, string[]>;
}

type Cmdlet = (paths: string, second: string, has: (name: string) => boolean) => string;

const CMDLETS: [names: string, Cmdlet][] = [
  [
    "set-content sc out-file tee-object tee",
    (paths, value, has) => `tee ${has("append") ? "-a" : ""} -- ${paths} <<< ${UNKNOWN}${value}`,
  ],
  ["add-content ac", (paths) => `tee -a -- ${paths}`],
  ["clear-content clc", (paths) => `truncate -s0 -- ${paths}`],
  [
    "new-item ni",
    (paths, _, has) => (has("directory") ? `mkdir -- ${paths}` : `${has("force") ? "tee" : "touch"} -- ${paths}`),
  ],
  ["remove-item ri rm del erase rd rmdir", (paths, _, has) => `rm ${has("recurse") ? "-r" : ""} -- ${paths}`],
  ["move-item mi mv move", (paths, to, has) => `mv ${has("force") ? "" : "-n"} -- ${paths} ${to || "."}`],
  ["rename-item rni ren", (path, name) => `mv -n -- ${path} ${path.replace(/[^/\\']*'$/, "'")}${name}`],
  ["copy-item cpi cp copy", (paths, to, has) => `cp ${has("recurse") ? "-r" : ""} -- ${paths} ${to || "."}`],
  ["get-content gc cat type", (paths) => `get-content ${paths}`],
  ["set-location sl cd chdir", (path) => `cd ${path}`],
  ["push-location pushd", (path) => `pushd ${path}`],
  ["pop-location popd", () => "popd"],
];

export function fromPowerShell(script: string): string {
  return translate(script.matchAll(TOKENS));
}

/** Reads up to the `)` that closes this level, or the end. */
function translate(tokens: Iterator<RegExpMatchArray>): string {
  let bash = "";
  let words: string[] = [];
  let redirects = "";
  let assigned: string | undefined;
  let inWord = false;
  const endCommand = (operator: string): void => {
    const command = commandFor(words) + redirects.replaceAll(/"\$\{null\}"/g, "/dev/null");
    const isText = words.length === 1 && operator !== "|";
    // A line that is continued after `|` leaves an empty command.
    if (assigned) bash += `${assigned}=${isText ? words[0] : `"$(${command})"`}${operator === "|" ? ";" : operator}`;
    else if (command) bash += `${command} ${operator} `;
    [words, redirects, assigned] = [[], "", undefined];
  };
  for (let next = tokens.next(); !next.done && next.value[0] !== ")"; next = tokens.next()) {
    const [, , redirect, operator, quoted, variable, bare] = next.value;
    const name = operator === "=" && words.length === 1 ? /^"\$\{(\w+)\}"$/.exec(words[0] ?? "")?.[1] : undefined;
    let piece = quoted ? fromQuoted(quoted) : variable ? fromVariable(variable) : bare && singleQuoted(bare);
    if (name) [assigned, words] = [name, []];
    else if (operator === "=") piece = singleQuoted("=");
    else if (operator?.endsWith("(")) piece = `"$( ${translate(tokens)}\n)"${UNKNOWN}`;
    else if (operator === ",") words.push(",");
    else if (operator) endCommand(/^(?:&&|\|\|?)$/.test(operator) ? operator : "\n");
    else if (redirect && !redirect.includes("&")) redirects += ` ${redirect.replace("*", "&")} `;
    if (piece && (redirects.endsWith(" ") || (inWord && words.at(-1) === ""))) {
      // An empty word marks that the pieces which follow belong to the redirect.
      redirects += piece;
      if (words.at(-1) !== "") words.push("");
    } else if (piece) words.push((inWord ? words.pop() : "") + piece);
    inWord = Boolean(piece);
  }
  endCommand("\n");
  return bash;
}

function commandFor(all: string[]): string {
  const [program = "", ...words] = all.filter(Boolean);
  const name = plain(program).toLowerCase();
  const cmdlet = CMDLETS.find(([names]) => names.split(" ").includes(name))?.[1];
  if (!cmdlet) return [program, ...words].filter((word) => word !== ",").join(" ");
  const { positional, named } = readArguments(words);
  // Like any parameter, `-Recurse` may be cut short.
  const has = (wanted: string): boolean =>
    wanted === "directory"
      ? /^d/i.test(plain((named.get("itemtype") ?? named.get("type") ?? []).join("")))
      : [...named.keys()].some((given) => wanted.startsWith(given));
  if (["whatif", "filter", "include", "exclude", "name"].some((parameter) => named.has(parameter))) return ":";
  const paths = named.get("path") ??
    named.get("literalpath") ??
    named.get("filepath") ??
    positional.shift() ?? [UNKNOWN];
  const second = ["destination", "newname", "value", "inputobject"].map((key) => named.get(key)).find(Boolean);
  const patterns = named.has("literalpath") ? paths : paths.map(withWildcards);
  return cmdlet(patterns.join(" "), (second ?? positional[0] ?? []).join(""), has);
}

function readArguments(words: string[]): Arguments {
  const found: Arguments = { positional: [], named: new Map() };
  let list: string[] = [];
  let wantsValue = false;
  for (const word of words) {
    const parameter = /^'-([a-z]+)(?::|'$)/i.exec(word)?.[1]?.toLowerCase();
    if (word === ",") wantsValue = true;
    else if (parameter) {
      list = [];
      found.named.set(parameter, list);
      wantsValue = VALUES.test(parameter) && !word.includes(":");
    } else {
      if (!wantsValue) {
        list = [];
        found.positional.push(list);
      }
      list.push(word);
      wantsValue = false;
    }
  }
  return found;
}

const plain = (word: string): string => word.replaceAll("'", "");

/** Cmdlets expand wildcards and `~` themselves, in quotes or not. */
function withWildcards(word: string): string {
  if (!/^'[^']*'$/.test(word)) return word;
  return word.replaceAll("\\", "/").replace(/[*?]/g, "'$&'").replace(/^'~\//, "~/'");
}

function fromVariable(text: string): string {
  const name = text.slice(1).toLowerCase();
  if (!/^\w+$/.test(name)) return UNKNOWN;
  return `"\${${name === "pwd" || name === "home" ? name.toUpperCase() : name}}"`;
}

function fromQuoted(text: string): string {
  if (text.startsWith("@")) return singleQuoted(text.slice(2, -3).trimStart());
  const inner = text.slice(1, -1);
  if (text.startsWith("'")) return singleQuoted(inner.replaceAll("''", "'"));
  const parts = inner.replaceAll('""', '"').split(/(`.|\$[\w:]+|\$[({])/s);
  return parts
    .map((part, at) => (at % 2 === 0 ? singleQuoted(part) : part[0] === "$" ? fromVariable(part) : UNKNOWN))
    .join("");
}
