/** What `git commit` does once HEAD has moved, apart from its hook. */
import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../../attempt.js";
import { runGit, startGit } from "../../git/run.js";
import { whyGitIsUnfit } from "../../git/version.js";
import type { CommitContext } from "./context.js";

/** What `merge --squash`, `cherry-pick -n` and `revert -n` leave for the next commit. */
const PREPARED = ["SQUASH_MSG", "MERGE_MSG", "MERGE_MODE"];
/** From this git on, maintenance goes into the background only if asked to. Before, `gc` did so by itself. */
const DETACHES_FROM = "2.47";

/** Drops the prepared message, which the next commit would get, and lets `rerere` learn how conflicts were resolved. */
export function finishMerge({ top, gitFolder, options }: CommitContext): void {
  const removed = PREPARED.filter((name) => attempt(() => fs.unlinkSync(join(gitFolder, name))));
  if (removed.length === 0) return;
  runGit(top, ["update-ref", "--no-deref", "-d", "AUTO_MERGE"], { ...options, writes: true });
  runGit(top, ["rerere"], { ...options, writes: true });
}

/** `settings` are git's, with booleans as `true` and `false`. */
export async function maintain(context: CommitContext, settings: Map<string, string>): Promise<void> {
  const threshold = settings.get("gc.auto") ?? "";
  if ((settings.get("maintenance.auto") ?? (threshold.startsWith("-") ? "false" : threshold)) === "false") return;
  const detaches = (settings.get("maintenance.autodetach") ?? settings.get("gc.autodetach")) !== "false";
  const isOld = whyGitIsUnfit(context.top, context.options, DETACHES_FROM) !== undefined;
  const detach = isOld ? [] : [detaches ? "--detach" : "--no-detach"];
  const args = ["maintenance", "run", "--auto", "--quiet", ...detach];
  await startGit(context.top, args, { ...context.options, writes: true, detached: true });
}
