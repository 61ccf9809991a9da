import fs from "node:fs";
import { expand } from "brace-expansion";
import picomatch from "picomatch/posix.js";
import { bestEffort } from "../attempt.js";
import type { Scope } from "./scope.js";
import { UNKNOWN } from "./text.js";

const MAX_ALTERNATIVES = 10_000;
const MAX_BRACE_LENGTH = 4096;
const MAX_ENTRIES = 50_000;
/** Matching backtracks, so its time grows with the name's length to the power of the stars. */
const MAX_STARS = 4;
const PLAIN_SHELL = { nobrace: true, noextglob: true, nonegate: true, literalBrackets: false, posix: true };

export function expandBraces(pattern: string): string[] {
  if (pattern.length > MAX_BRACE_LENGTH) return [UNKNOWN];
  const alternatives = expand(pattern, { max: MAX_ALTERNATIVES + 1 });
  return alternatives.length > MAX_ALTERNATIVES ? [UNKNOWN] : alternatives;
}

/** Matches one folder level at a time, as a shell does, which also lets the work be counted. */
export function expandGlob(pattern: string, scope: Scope, unquote: (pattern: string) => string): string[] {
  const { forecast } = scope;
  let entries = 0;
  let found = [""];
  let descends = false;
  const segments = pattern.split("/");
  for (const [index, segment] of segments.entries()) {
    const folders = index === 0 || descends ? found : found.map((path) => `${path}/`);
    descends = scope.dialect === "zsh" && segment === "**" && index < segments.length - 1;
    if (descends) {
      // The list grows while it is read. Links are not followed.
      found = folders;
      for (const folder of found) {
        const inside = readFolder(scope.path(folder || "."));
        entries += inside.length + 1;
        forecast.spend(2 + inside.length / 2);
        if (entries > MAX_ENTRIES) return [UNKNOWN];
        for (const entry of inside) {
          if (entry.isDirectory() && entry.name[0] !== ".") found.push(`${folder}${entry.name}/`);
        }
      }
      entries = 0;
      continue;
    }
    if (!/[*?]|\[.*\]/.test(segment.slice(0, 256))) {
      forecast.spend(folders.length / 10);
      found = folders.map((folder) => folder + unquote(segment));
      continue;
    }
    const stars = segment.match(/\*+/g)?.length ?? 0;
    if (stars > MAX_STARS || segment.length > 255) return [UNKNOWN];
    forecast.spend(10);
    const matcher = picomatch.makeRe(toGlob(segment, unquote), { ...PLAIN_SHELL, dot: true });
    const showsHidden = unquote(segment).startsWith(".");
    found = [];
    for (const folder of folders) {
      const names = readFolder(scope.path(folder || "."))
        .map(({ name }) => name)
        .sort();
      entries += names.length + 1;
      forecast.spend(2 + names.length / 2);
      if (entries > MAX_ENTRIES) return [UNKNOWN];
      for (const name of names) if ((showsHidden || name[0] !== ".") && matcher.test(name)) found.push(folder + name);
    }
  }
  return found.filter((word) => forecast[word.endsWith("/") ? "isFolder" : "exists"](scope.path(word)));
}

/** Escapes what was quoted, and what is special to picomatch but not to a shell. */
function toGlob(segment: string, unquote: (pattern: string) => string): string {
  return segment
    .replace(/\*+/g, "*")
    .replace(/%..|[()|+"]/g, (token) => unquote(token).replace(/./s, (character) => `\\${character}`));
}

export function readFolder(folder: string | undefined): fs.Dirent[] {
  return (folder && bestEffort(() => fs.readdirSync(folder, { withFileTypes: true }))) || [];
}
