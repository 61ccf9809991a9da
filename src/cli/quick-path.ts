/**
 * The build gives this to the command in place of `node:path`. Node's `join` goes over each character in JavaScript, which
 * in a process that has just started takes a twentieth of a hook. Nearly all paths need no such cleaning.
 */
import { join as joinAndClean, sep } from "node:path";

export {
  basename,
  delimiter,
  dirname,
  extname,
  isAbsolute,
  parse,
  posix,
  relative,
  resolve,
  sep,
  win32,
} from "node:path";

const UNCLEAN = /\/\/|(^|\/)\.\.?(\/|$)/;

export function join(...parts: string[]): string {
  const path = sep === "/" && parts.every((part) => typeof part === "string" && part !== "") && parts.join("/");
  return path && !UNCLEAN.test(path) ? path : joinAndClean(...parts);
}
