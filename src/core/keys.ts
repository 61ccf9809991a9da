import type { Claim, Target } from "./model.js";

export const ROOT_KEY = ".";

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
  if (key === ROOT_KEY) return [];
  const folders = [ROOT_KEY];
  for (let end = key.indexOf("/"); end !== -1; end = key.indexOf("/", end + 1)) folders.push(key.slice(0, end));
  return folders;
}

export function isAtOrUnder(key: string, folder: string): boolean {
  return folder === ROOT_KEY || key === folder || key.startsWith(`${folder}/`);
}

export function overlap(a: string, b: string): boolean {
  return isAtOrUnder(a, b) || isAtOrUnder(b, a);
}
