/** One file has one key, however its path is spelled. */
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { badInput, KiwiError } from "../core/errors.js";
import { ROOT_KEY, withoutSlash } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import type { Target } from "../core/model.js";
import { existingRealPath, isDirectory, realPath, statOf } from "./stat.js";
import { topOf, topOfExistingFile } from "./top.js";
import type { Workspace } from "./workspace.js";

export interface ResolvedPath extends Target {
  /** Where it really is on disk. */
  file: string;
  exists: boolean;
  isFolder: boolean;
}

export interface PathStyle {
  /** What a relative path starts from. The root by default. */
  base?: string;
  /** Read `/docs/a.md` as the workspace's `docs/a.md`, if that exists or, with `"always"`, if nothing else does. */
  slashIsRoot?: "if-found" | "always";
  /** Name a symbolic link itself, and not the file that it leads to. */
  keepLink?: boolean;
}

const RESERVED = /(^|\/)(\.git|\.kiwi\/state)(\/|$)/i;
const UNCLEAN = /^$|^\/|\/\/|(^|\/)\.\.?(\/|$)/;

/** Throws `bad_input` for a path that cannot be claimed. */
export function resolvePath(workspace: Workspace, input: string, style: PathStyle = {}): ResolvedPath {
  checkSpelling(input);
  const base = style.base ?? workspace.root;
  const isLiteral = !input.includes("\\") || statOf(from(base, input), { follow: false });
  const spelled = isLiteral ? input : input.replaceAll("\\", "/");
  const found = locate(workspace, from(base, spelled), style) ?? locateFromRoot(workspace, spelled, style);
  if (!found) throw badInput("path is outside the workspace", `${input} does not lead into ${workspace.root}`);
  if (RESERVED.test(found.path)) throw badInput("path is reserved", `${input} lies in .git or .kiwi/state`);
  return found;
}

/** Each path once, in the order given. */
export function resolvePaths(workspace: Workspace, inputs: string[], style?: PathStyle): ResolvedPath[] {
  return uniqueByKey(inputs.map((input) => resolvePath(workspace, input, style)));
}

/** The paths as targets without a look at the disk, if each is spelled as a claim would show it. */
export function takenLiterally(workspace: Workspace, inputs: string[]): Target[] | undefined {
  if (inputs.length === 0 || inputs.some((path) => typeof path !== "string" || UNCLEAN.test(path))) return undefined;
  const targets = inputs.map((path) => ({ key: workspace.fold(withoutSlash(path)), path }));
  return uniqueByKey(targets);
}

export function notFound(missing: Target): KiwiError {
  return new KiwiError("not_found", "file not found", {
    detail: `${missing.path} does not exist. To claim a path that you are about to create, use --new (or "create": true)`,
  });
}

export function toTarget({ key, path }: Target): Target {
  return { key, path };
}

function uniqueByKey<T extends Target>(targets: T[]): T[] {
  return targets.length === 1 ? targets : [...new Map(targets.map((target) => [target.key, target])).values()];
}

function checkSpelling(input: string): void {
  if (typeof input !== "string" || input === "") throw badInput("path is required");
  if (Buffer.byteLength(input) > LIMITS.pathBytes) {
    throw badInput("path is too long", `the limit is ${LIMITS.pathBytes} bytes`);
  }
  if (/[\0\p{Cs}]/u.test(input)) throw badInput("invalid path", "a path cannot hold NUL or half of a surrogate pair");
}

/** Not `path.resolve`, which would drop `link/..` without following the link. */
function from(base: string, path: string): string {
  return isAbsolute(path) ? path : base + sep + path;
}

function locate(workspace: Workspace, spelled: string, { keepLink }: PathStyle): ResolvedPath | undefined {
  const isLink = keepLink && statOf(spelled, { follow: false })?.isSymbolicLink();
  const found = isLink ? join(realPath(dirname(spelled)), basename(spelled)) : existingRealPath(spelled);
  const file = found ?? realPath(spelled);
  const exists = found !== undefined || fs.existsSync(file);
  const isFolder = exists ? !isLink && isDirectory(file) : spelled.endsWith("/") || spelled.endsWith(sep);
  const top = exists && !isFolder ? topOfExistingFile(workspace, file) : topOf(workspace, file, isFolder);
  if (top === undefined) return undefined;
  const inside = file.slice(top.endsWith(sep) ? top.length : top.length + 1).replaceAll(sep, "/") || ROOT_KEY;
  return { key: workspace.fold(inside), path: isFolder ? `${inside}/` : inside, file, exists, isFolder };
}

function locateFromRoot(workspace: Workspace, spelled: string, style: PathStyle): ResolvedPath | undefined {
  if (!style.slashIsRoot || !/^\/+[^/]/.test(spelled) || spelled.startsWith(workspace.root + sep)) return undefined;
  const found = locate(workspace, workspace.root + spelled, style);
  return found?.exists || (style.slashIsRoot === "always" && !fs.existsSync(spelled)) ? found : undefined;
}
