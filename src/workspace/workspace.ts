import { join, resolve } from "node:path";
import { badInput } from "../core/errors.js";
import { checkoutAt, enclosingCheckout } from "./checkout.js";
import { type Config, readConfig } from "./config.js";
import { copyAt } from "./copy.js";
import { type Fold, foldingAt } from "./folding.js";
import { realPath, statOf, upwardsFrom } from "./stat.js";

export interface Workspace {
  /** The folder that paths are counted from. */
  root: string;
  /** The folder whose `.kiwi/` holds the state. For a linked worktree it is the main checkout. */
  home: string;
  stateFolder: string;
  /** The name of the linked worktree that `root` is. */
  worktree?: string;
  /** Which working copy `root` is, among all that could share a store. See `copy.ts`. */
  readonly copy: string;
  /** What made it the root. `fallback` is a folder with neither git nor `.kiwi/` at or above it. */
  foundBy: "name" | "git" | "marker" | "fallback";
  config: Config;
  fold: Fold;
}

export interface WorkspaceSearch {
  root?: string;
  cwd?: string;
  /** Go on in spite of `config.problems`, as a hook must. Otherwise they are thrown as bad input. */
  lenient?: boolean;
}

/** The workspace named by `root`, or else the one that `cwd` is in. Finding it creates nothing. */
export function findWorkspace({ root, cwd = ".", lenient }: WorkspaceSearch): Workspace {
  const start = realPath(resolve(cwd, root ?? ""));
  if (root && !statOf(start)?.isDirectory()) throw badInput("invalid root", `${start} is not a folder`);
  const checkout = root ? checkoutAt(start) : enclosingCheckout(start);
  const marked = root || checkout ? undefined : [...upwardsFrom(start)].find(hasMarker);
  const top = checkout?.top ?? marked ?? start;
  const main = checkout?.main ?? top;
  const config = readConfig(statOf(join(main, ".kiwi", "config.json")) ? main : top);
  if (config.problems.length > 0 && !lenient) throw badInput("invalid config", config.problems.join("; "));
  const home = config.worktrees === "shared" ? main : top;
  let copy: string | undefined;
  return {
    root: top,
    home,
    stateFolder: join(home, ".kiwi", "state"),
    worktree: checkout?.worktree,
    get copy(): string {
      copy ??= copyAt(top);
      return copy;
    },
    foundBy: root ? "name" : checkout ? "git" : marked ? "marker" : "fallback",
    config,
    fold: foldingAt(home),
  };
}

function hasMarker(folder: string): boolean {
  return statOf(join(folder, ".kiwi"))?.isDirectory() === true;
}
