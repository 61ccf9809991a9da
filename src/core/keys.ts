/** The keys by which paths and resources are compared. */

import { badInput } from "./errors.js";
import { LIMITS } from "./limits.js";
import type { Claim, Target } from "./model.js";

export const ROOT_KEY = ".";

/** Something to claim that is no file, such as `db:test`. Letter case and space around the name do not count. */
export function resourceTarget(text: string): Target {
  const name = text.trim();
  if (name === "" || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw badInput("invalid resource", "expected a name such as db:test, without control characters");
  }
  if ([...name].length > LIMITS.resourceLength) {
    throw badInput("resource name is too long", `the limit is ${LIMITS.resourceLength} characters`);
  }
  return { key: resourceKey(name), path: name };
}

export function resourceKey(name: string): string {
  return `/${encodeURIComponent(name.normalize().toLowerCase())}`;
}

export function isResourceKey(key: string): boolean {
  return key.startsWith("/");
}

export function isResource(claim: Claim): boolean {
  return claim.resource !== undefined;
}

export function keyOf(claim: Claim): string {
  return claim.key ?? withoutSlash(claim.path);
}

export function targetOf(claim: Claim): Target {
  return { key: keyOf(claim), path: claim.path };
}

export function withoutSlash(path: string): string {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

/** The folders above a key, from the root down. */
export function foldersAbove(key: string): string[] {
  if (key === ROOT_KEY || isResourceKey(key)) return [];
  const folders = [ROOT_KEY];
  for (let end = key.indexOf("/"); end !== -1; end = key.indexOf("/", end + 1)) folders.push(key.slice(0, end));
  return folders;
}

export function isAtOrUnder(key: string, folder: string): boolean {
  return folder === ROOT_KEY ? !isResourceKey(key) : key === folder || key.startsWith(`${folder}/`);
}

export function overlap(a: string, b: string): boolean {
  return isAtOrUnder(a, b) || isAtOrUnder(b, a);
}
