import fs from "node:fs";
import { dirname, sep } from "node:path";
import { badInput } from "../core/errors.js";
import { elapsedMs } from "../sleep.js";
import { checkoutAt } from "./checkout.js";
import { upwardsFrom } from "./stat.js";
import type { Workspace } from "./workspace.js";

const REMEMBERED_MS = 1000;

const recentTops = new WeakMap<Workspace, { since: number; byFolder: Map<string, string> }>();

/** The root, or the other worktree of the same repository, that a file is in. */
export function topOf(workspace: Workspace, file: string, isFolder: boolean): string | undefined {
  const { root, home, config, foundBy } = workspace;
  let foreign: string | undefined;
  for (const folder of upwardsFrom(isFolder ? file : dirname(file))) {
    const checkout = folder !== root && fs.existsSync(`${folder + sep}.git`) ? checkoutAt(folder) : undefined;
    const isOurs = folder === root || (config.worktrees === "shared" && checkout?.main === home);
    if (isOurs && foreign && foundBy !== "name") {
      throw badInput("path is in another repository", `${foreign} keeps its own claims: claim the path from there`);
    }
    if (isOurs) return checkout?.top ?? root;
    if (checkout && checkout.top !== root && folder !== file) foreign = folder;
  }
  return undefined;
}

/** git adds a worktree only in an empty folder, so the answer for a folder that has files holds for a while. */
export function topOfExistingFile(workspace: Workspace, file: string): string | undefined {
  let recent = recentTops.get(workspace);
  if (!recent || elapsedMs() - recent.since > REMEMBERED_MS) {
    recent = { since: elapsedMs(), byFolder: new Map() };
    recentTops.set(workspace, recent);
  }
  const folder = file.slice(0, file.lastIndexOf(sep));
  const top = recent.byFolder.get(folder) ?? topOf(workspace, file, false);
  if (top !== undefined) recent.byFolder.set(folder, top);
  return top;
}
