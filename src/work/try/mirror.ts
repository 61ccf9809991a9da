/**
 * Keeps a copy of installed files equal to the original. Links would not do: through them, a workspace's packages lead
 * back to the checkout, and `npm ci` empties the real `node_modules`.
 *
 * A file is copied again if either side has changed. Its time is set last, so a copy that a kill cut short is redone.
 */
import fs from "node:fs";
import { sep } from "node:path";
import { codeOf } from "../../core/errors.js";
import { isDirectory, namesIn, statOf } from "../../workspace/stat.js";
import { LARGEST_SCRIPT, placeLink, type Redirect } from "./redirect.js";
import { remove } from "./slots.js";

/** The files in which installers write absolute paths. */
const HAS_PATHS =
  /[\\/](?:(?:\.?bin|Scripts|\.?(?:git)?hooks|\.husky(?:[\\/]_)?)[\\/][^\\/]+|__editable__[^\\/]*|pyvenv\.cfg|direct_url\.json|\.modules\.yaml|\.pnpm-workspace-state[^\\/]*|go\.work)$|\.(?:pth|egg-link)$|_editable[^\\/]*\.py$/;
/** Build output among the installed files. The original's is made from everyone's changes, so the copy has its own. */
const OUTPUT = /[\\/]node_modules[\\/]\.(?:cache|tmp|vite|vite-temp|vitest)$|_editable[^\\/]*\.pyc$/;

export interface MirrorOptions {
  redirect: Redirect;
  /** Originals that are not copied. */
  omitted?: Set<string>;
  keepsOutput: boolean;
  /** Is called often, with the number of files copied since. */
  onCopy(files: number): void;
}

export function mirror(from: string, to: string, options: MirrorOptions): void {
  // The original itself may be a link, as where worktrees share one `node_modules`.
  mirrorEntry(from, to, statOf(from), statOf(to, { follow: false }), options);
}

function mirrorEntry(
  from: string,
  to: string,
  original: fs.Stats | undefined,
  copy: fs.Stats | undefined,
  options: MirrorOptions,
): void {
  if (original?.isDirectory()) mirrorFolder(from, to, copy, options);
  else if (original?.isSymbolicLink()) {
    placeLink(to, options.redirect.link(from, to, fs.readlinkSync(from)), () => isDirectory(from));
  } else if (!original || !copy || !isCurrent(from, original, copy)) {
    options.onCopy(1);
    if (copy) remove(to);
    if (original?.isFile()) copyFile(from, to, original, options.redirect);
  }
}

function mirrorFolder(from: string, to: string, copy: fs.Stats | undefined, options: MirrorOptions): void {
  options.onCopy(0);
  const extra = new Set(copy?.isDirectory() ? namesIn(to) : []);
  if (!copy?.isDirectory()) {
    if (copy) remove(to);
    fs.mkdirSync(to, { recursive: true });
  }
  for (const name of namesIn(from)) {
    const [source, target] = [from + sep + name, to + sep + name];
    if (options.omitted?.has(source) || OUTPUT.test(source)) continue;
    const existing = extra.delete(name) ? statOf(target, { follow: false }) : undefined;
    mirrorEntry(source, target, statOf(source, { follow: false }), existing, options);
  }
  for (const name of extra) if (!options.keepsOutput || !OUTPUT.test(to + sep + name)) remove(to + sep + name);
}

function isCurrent(from: string, original: fs.Stats, copy: fs.Stats): boolean {
  const isAlike = copy.mode === original.mode && (copy.size === original.size || HAS_PATHS.test(from));
  return isAlike && Math.abs(copy.mtimeMs - original.mtimeMs) < 1 && copy.ctimeMs >= original.ctimeMs;
}

function copyFile(from: string, to: string, original: fs.Stats, redirect: Redirect): void {
  try {
    const content = original.size <= LARGEST_SCRIPT && HAS_PATHS.test(from) ? fs.readFileSync(from) : undefined;
    const text = content?.toString();
    const redirected =
      text === undefined || (content?.includes(0) && !from.endsWith(".exe")) ? text : redirect.text(text);
    if (redirected === undefined || redirected === text) fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
    // A launcher on Windows names the checkout's Python, and cannot be rewritten. `python -m` does its job.
    else if (from.endsWith(".exe")) return;
    else {
      fs.writeFileSync(to, redirected);
      fs.chmodSync(to, original.mode);
    }
    fs.utimesSync(to, original.atimeMs / 1000, original.mtimeMs / 1000);
  } catch (error) {
    // Someone is installing in the checkout.
    if (codeOf(error) !== "ENOENT" || statOf(from)) throw error;
  }
}
