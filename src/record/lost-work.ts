/** The list of lost work: its entries, the command that each one shows, and their lines as a patch. */

import { basename } from "node:path";
import { fileLines, markOf, unionOf } from "../authorship/weave.js";
import { isAtOrBelow, OUTSIDE } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import { agentsAmong } from "./accidents.js";
import {
  allLosses,
  type Duty,
  isListed,
  type Loss,
  type LossId,
  lossesAt,
  lostLines,
  quoteLoss,
  storedLosses,
  updateLosses,
} from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import { sourcesOf } from "./removed-worktrees.js";
import { isBack, lossesToRestore, mergeLosses, replacedBy, type Target, targetsAt } from "./restore.js";
import { isInScope, type RestoreScope } from "./restore-scope.js";
import { contentOf, type FileStep } from "./shares.js";
import { LOSS_TABLES } from "./storage/state.js";

/** How a loss can be restored as the files are now. */
export interface Remedy {
  loss: Loss;
  /** Whether `kiwi restore PATH` brings it back, with `--by` this author if there is one. */
  merges: boolean;
  by?: string;
  /** Whose lines that replaces. */
  replaces: string[];
  /** It also comes back without `--by`, together with the file's other listed losses. */
  mergesWithFile: boolean;
  /** The name of the worktree that it was in, if that is gone. */
  removedWorktree?: string;
}

/** Newest first for each record, with those of removed worktrees last. */
export function listedLosses(record: OpenRecord): Loss[] {
  return sourcesOf(record).flatMap(allLosses).filter(isListed);
}

/** Those of these losses that are still to be told. */
export function findLosses(record: OpenRecord, ids: LossId[]): Loss[] {
  const found = sourcesOf(record).flatMap((source) =>
    ids.flatMap(({ path, at }) =>
      LOSS_TABLES.flatMap((table) => lossesAt(source, path, table)).filter((loss) => loss.at === at),
    ),
  );
  return [...new Set(found)].filter(({ report, returned }) => report !== "kept" && !returned);
}

/** Everyone whose lines have left a file, even by their own doing. */
export function pastAuthors(record: OpenRecord): string[] {
  return sourcesOf(record)
    .flatMap(storedLosses)
    .flatMap(({ list }) => list.flatMap(({ authors }) => authors));
}

export function quoteOf(record: OpenRecord, loss: Loss): string {
  return quoteLoss(sourceOf(record, loss), loss);
}

/** The losses for which a duty is still to be done. The caller is to do it, and nobody else will. */
export function takeDue(record: OpenRecord, duty: Duty): Loss[] {
  return sourcesOf(record).flatMap((source) => {
    const losses = source.folder.isLocked ? allLosses(source).filter(({ due }) => due?.includes(duty)) : [];
    updateLosses(source, losses, ({ due }) => ({ due: due?.filter((each) => each !== duty) }));
    return losses;
  });
}

/** Takes entries off the list, and gives their number. They can still be restored. */
export function dismiss(record: OpenRecord, scope: RestoreScope): number {
  return sourcesOf(record, { willChange: true }).reduce((count, source) => {
    const losses = allLosses(source).filter((loss) => isListed(loss) && isInScope(loss, scope));
    if (losses.length > 0 && !source.folder.isLocked) {
      throw new KiwiError("unavailable", "cannot dismiss", { detail: source.folder.problems.at(-1) });
    }
    updateLosses(source, losses, () => ({ report: "kept" }));
    return count + losses.length;
  }, 0);
}

/** Finds each command by trying it in memory. A loss whose lines are back is left out. */
export function remediesFor(record: OpenRecord, losses: Loss[]): Remedy[] {
  const targets = targetsAt(record, [...new Set(losses.map(({ path }) => path))]);
  const byPath = new Map(targets.map((target) => [target.path, target]));
  return losses.flatMap((loss) => {
    const target = byPath.get(loss.path);
    return (target && remedyFor(record, target, loss)) ?? [];
  });
}

function remedyFor(record: OpenRecord, target: Target, loss: Loss): Remedy | undefined {
  const { path, authors } = loss;
  const source = sourceOf(record, loss);
  if (isBack(record, target, source, loss)) return undefined;

  const tryRestore = (by?: string): Pick<Remedy, "by" | "replaces"> | undefined => {
    const picks: RestoreScope["by"] = by ? (each) => each.authors.some((name) => isAtOrBelow(name, by)) : undefined;
    const wanted = lossesToRestore(record, { paths: [path], by: picks }).get(path);
    const merged = wanted && mergeLosses(record, target, wanted, OUTSIDE);
    if (!merged?.restored.includes(loss)) return undefined;
    const replaced = replacedBy(record, target, merged.weave);
    return { by, replaces: unionOf(replaced.map((line) => markOf(line)?.authors ?? [])) };
  };
  // After a rewind that took two agents' lines, only one of them may want its own back.
  const isShared = lossesAt(source, path).some((each) => isListed(each) && each.authors.join() !== authors.join());
  const plain = tryRestore();
  const way = (plain && !isShared ? plain : tryRestore(agentsAmong(authors)[0] ?? OUTSIDE)) ?? plain;
  const removedWorktree = source === record ? undefined : basename(source.repository.gitFolder);
  return {
    loss,
    merges: way !== undefined,
    replaces: [],
    ...way,
    mergesWithFile: plain !== undefined,
    removedWorktree,
  };
}

/** Each listed loss in the scope or, for a file that has none, the loss that `restore` would bring back. */
export function lostChanges(record: OpenRecord, scope: RestoreScope): FileStep[] {
  const inScope = listedLosses(record).filter((loss) => isInScope(loss, scope));
  const targets = targetsAt(record, [...new Set(inScope.map(({ path }) => path))]);
  const byPath = new Map(targets.map((target) => [target.path, target]));
  const listed = inScope.filter((loss) => {
    const target = byPath.get(loss.path);
    return target && !isBack(record, target, sourceOf(record, loss), loss);
  });
  const wanted = [...lossesToRestore(record, scope).values()].flatMap(({ writes }) => writes.flat());
  return [...new Set([...listed, ...wanted])].flatMap((loss) => {
    const { path, before: snapshot } = loss;
    const source = sourceOf(record, loss);
    const weave = source.weaveOf(snapshot);
    if (!weave) return [];
    const lost = new Set(lostLines(loss, weave));
    const without = weave.flatMap((line) => ((lost.has(line) ? line.removed : !line.removed) ? line.text : []));
    const [before, after] = [without, fileLines(weave)].map((lines) => contentOf(source, path, snapshot, lines));
    return { path, before, after };
  });
}

function sourceOf(record: OpenRecord, loss: Loss): OpenRecord {
  return record.removed?.find((source) => lossesAt(source, loss.path).includes(loss)) ?? record;
}
