/** Chooses the losses that a restore brings back. */

import type { ChangeFilter } from "../authorship/weave.js";
import { sameEntry } from "../git/objects.js";
import { allLosses, isListed, type Loss, lossesAt } from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import { covers, isFolder } from "./paths.js";

export interface RestoreScope {
  paths?: string[];
  /** Only the lines that this picks. */
  by?: ChangeFilter;
}

/** One file's losses, newest first and grouped by the write that caused them, and the record that has their versions. */
export interface Wanted {
  source: OpenRecord;
  writes: Loss[][];
}

/**
 * For each file, its listed losses, from the first of `sources` that has any. A named file that has none gets its
 * latest loss. If nothing at all is listed, so do the files that the latest write hit.
 *
 * With both a file and an author, it starts from that author's latest loss, listed or not, which is how `undo` is
 * reversed. Only then do lines come back that a restore replaced: both sides of an overwrite are told to restore the
 * file, and the second must not reverse the first.
 */
export function wantedLosses(
  sources: OpenRecord[],
  scope: RestoreScope,
  isBack: (source: OpenRecord, loss: Loss) => boolean,
): Map<string, Wanted> {
  const { paths, by } = scope;
  const isWanted = (loss: Loss): boolean =>
    !loss.returned && !loss.before.unkept && isInScope(loss, scope) && (loss.how !== "replaced" || !!(paths && by));
  const everywhere = (): string[] => sources.flatMap(allLosses).map(({ path }) => path);
  const files = [...new Set(paths && !paths.some(isFolder) ? paths : everywhere())].flatMap((path) => {
    const lists = sources.map((source) => ({
      path,
      source,
      losses: withoutOutdated(lossesAt(source, path).filter(isWanted).reverse(), (loss) => isBack(source, loss)),
    }));
    return lists.find(({ losses }) => losses.some(isListed)) ?? lists.find(({ losses }) => losses.length > 0) ?? [];
  });
  const all = files.flatMap(({ losses }) => losses);
  const latest = all.some(isListed) ? undefined : all.reduce((at, each) => Math.max(at, each.at), 0);

  const wanted = new Map<string, Wanted>();
  for (const { path, source, losses } of files) {
    const isNamed = paths?.includes(path) === true;
    const unlisted = isNamed
      ? (losses.find((each) => !isOwnRewrite(each)) ?? losses[0])
      : losses.find(({ at }) => at === latest);
    const first = isNamed && by ? losses[0] : (losses.find(isListed) ?? unlisted);
    if (!first) continue;
    const isWithFirst = (each: Loss): boolean =>
      each.at === first.at && sameEntry(each.before.file, first.before.file) && isListed(each) === isListed(first);
    const older = losses.filter((each) => !isWithFirst(each) && isListed(each) && each.how !== "stashed");
    wanted.set(path, { source, writes: [losses.filter(isWithFirst), ...older.map((each) => [each])] });
  }
  return wanted;
}

export function isInScope(loss: Loss, { paths, by }: RestoreScope): boolean {
  return (!paths || paths.some((scope) => covers(scope, loss.path))) && (!by || by(loss));
}

/** An entry whose lines are back is no longer shown, and must not be restored in place of a later loss. */
function withoutOutdated(newestFirst: Loss[], isBack: (loss: Loss) => boolean): Loss[] {
  const newest = newestFirst[0]?.at;
  const current = newestFirst.findIndex((loss) => isListed(loss) && (loss.at === newest || !isBack(loss)));
  return newestFirst.filter((loss, index) => !isListed(loss) || (current !== -1 && index >= current));
}

function isOwnRewrite({ own, how }: Loss): boolean {
  return own === true && how === "overwritten";
}
