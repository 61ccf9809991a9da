/** The entries of lost work as `status` gives them, each with a command that works from where it is shown. */
import { join } from "node:path";
import { stamp } from "../core/time.js";
import type { Worktree } from "../git/repository.js";
import type { Loss } from "../record/losses.js";
import type { Remedy } from "../record/lost-work.js";
import { pathFrom } from "../workspace/stat.js";
import type { LostWork } from "./api.js";
import { shellWord } from "./selection.js";

/** One `git reset --hard` reaches its files one after another. */
const ONE_ACCIDENT_MS = 2000;
const MOST_IN_COMMAND = 20;

/** `folder` is where the reader stands, if that is in this copy. `isElsewhere`: it stands in another. */
export function lostWorkIn(
  copy: Worktree,
  remedies: Remedy[],
  { folder = copy.top, isElsewhere }: { folder?: string; isElsewhere?: boolean },
): LostWork[] {
  const commandFor = (paths: string[], flags: string[]): string => {
    const words = paths.map((path) => shellWord(pathFrom(folder, join(copy.top, path)) || "."));
    const command = ["kiwi restore", ...words, ...flags].join(" ");
    return isElsewhere ? `(cd ${shellWord(copy.top)} && ${command})` : command;
  };
  const commandForAll = (accident: Remedy[]): string | undefined => {
    const merging = accident.filter(({ mergesWithFile }) => mergesWithFile);
    const paths = [...new Set(merging.map(({ loss }) => loss.path))];
    if (merging.length < 2) return undefined;
    return commandFor(paths.length > MOST_IN_COMMAND && merging.length === remedies.length ? [""] : paths, []);
  };
  return accidentsAmong(remedies).flatMap((accident, number) => {
    const forAll = commandForAll(accident);
    return accident.map((remedy, index): LostWork => {
      const { loss, replaces, removedWorktree } = remedy;
      const { path, authors, by, how } = loss;
      return {
        ...{ path, authors, by, how, at: stamp(timeOf(loss)), worktree: copy.name ?? null },
        removed_worktree: removedWorktree,
        restore: commandFor([path], restoreFlags(remedy)),
        replaces,
        accident: `${copy.name ?? ""}/${number}`,
        restore_all: index === 0 ? forAll : undefined,
        apart: forAll && !remedy.mergesWithFile ? true : undefined,
      };
    });
  });
}

/** What follows the path in the `kiwi restore` that brings the lines back, or shows them if they no longer merge. */
export function restoreFlags({ merges, by }: Remedy): string[] {
  if (!merges) return ["--show"];
  return by === undefined ? [] : ["--by", shellWord(by)];
}

/** Newest first. */
function accidentsAmong(remedies: Remedy[]): Remedy[][] {
  const accidents: Remedy[][] = [];
  const latest = new Map<string, { time: number; accident: Remedy[] }>();
  for (const remedy of remedies.toSorted((a, b) => timeOf(b.loss) - timeOf(a.loss))) {
    const [culprit, time] = [[remedy.removedWorktree, ...remedy.loss.by].join(), timeOf(remedy.loss)];
    const last = latest.get(culprit);
    const accident = last && last.time - time <= ONE_ACCIDENT_MS ? last.accident : [];
    if (accident.push(remedy) === 1) accidents.push(accident);
    latest.set(culprit, { time, accident });
  }
  return accidents.map((accident) => accident.sort((a, b) => a.loss.path.localeCompare(b.loss.path)));
}

function timeOf({ wentAt, at }: Loss): number {
  return wentAt ?? at;
}
