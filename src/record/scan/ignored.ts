/** Ignored files are never kept, and a file's versions go once it becomes ignored. */
import { join } from "node:path";
import { digest } from "../../digest.js";
import { excludesFiles, ignoredAmong } from "../../git/ignored.js";
import { statOf } from "../../workspace/stat.js";
import type { OpenRecord } from "../open-record.js";
import { forgetVersions } from "../retention.js";
import { signatureOf } from "../working-file.js";

/** Git's own files count as ignored. */
export function ignoredOf({ repository, env }: OpenRecord, paths: string[]): Set<string> {
  if (paths.length === 0) return new Set();
  const files = paths.map((path) => join(repository.top, path));
  const ignored = ignoredAmong(repository, files, env);
  return new Set(paths.filter((path, index) => ignored.has(files[index] ?? "") || /(^|\/)\.git(\/|$)/i.test(path)));
}

export function isIgnoreFile(path: string): boolean {
  return path === ".gitignore" || path.endsWith("/.gitignore");
}

/** Whether the rules that are not in the working tree, or those at its top, differ from the last time that this asked. */
export function haveRulesChanged({ repository, state, env }: OpenRecord): boolean {
  const files = [join(repository.commonFolder, "info", "exclude"), join(repository.top, ".gitignore")];
  files.push(...(excludesFiles(repository, env) ?? []));
  const signature = digest(files.map((file) => signatureOf(statOf(file))).join());
  const isChanged = signature !== state.summary.ignoreSignature;
  state.summary.ignoreSignature = signature;
  return isChanged;
}

/** Drops these files from the record. With `searches`, so too every other file in it that is ignored by now, as none of `listed` is. */
export function dropIgnored(
  record: OpenRecord,
  known: string[],
  searches: boolean,
  listed?: ReadonlyMap<string, unknown>,
): void {
  const { state } = record;
  const snapshots = searches
    ? [...state.history().map((each) => [each.path, each] as const), ...state.files.entries()]
    : [];
  const untracked = new Set(snapshots.filter(([path, { head }]) => !head && !listed?.has(path)).map(([path]) => path));
  const ignored = new Set([...known, ...ignoredOf(record, [...untracked])]);
  if (ignored.size === 0) return;
  for (const path of ignored) state.files.set(path, undefined);
  forgetVersions(record, (path) => ignored.has(path));
}
