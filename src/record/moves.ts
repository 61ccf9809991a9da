/** Where `kiwi mv` has lately put files, so that an agent which still knows the old path can be given the new one. */
import { join } from "node:path";
import { isAtOrUnder, withoutSlash } from "../core/keys.js";
import type { Move } from "../core/model.js";
import type { Repository } from "../git/repository.js";
import { readList, writeJson } from "./small-files.js";

const KEPT_MS = 24 * 3_600_000;
const MOST_KEPT = 10_000;

export interface PastMove extends Move {
  actor: string;
  at: number;
}

/** Paths start from the copy's top. */
export function noteMoves(repository: Repository, actor: string, moves: Move[]): void {
  const now = Date.now();
  const recent = readList<PastMove>(fileOf(repository)).filter(({ at }) => now - at < KEPT_MS);
  const added = moves.map(({ from, to }) => ({ from: withoutSlash(from), to: withoutSlash(to), actor, at: now }));
  writeJson(repository, fileOf(repository), [...recent, ...added].slice(-MOST_KEPT));
}

/** For each of these paths that was moved away after `since`, alone or with its folder: where it is now. */
export function movesFrom(repository: Repository, paths: string[], since: number): PastMove[] {
  const moves = readList<PastMove>(fileOf(repository)).filter(({ at }) => at >= since);
  return paths.flatMap((path) => {
    let last: PastMove | undefined;
    for (const move of moves) {
      const current = last?.to ?? path;
      // The moves of one plan happen at once, so none of them follows another.
      if (move.at === last?.at || !isAtOrUnder(current, move.from)) continue;
      last = { ...move, from: path, to: move.to + current.slice(move.from.length) };
    }
    return last ?? [];
  });
}

function fileOf({ gitFolder }: Repository): string {
  return join(gitFolder, "kiwi", "moves.json");
}
