import type { Command } from "commander";
import { identify } from "../agents/identity.js";
import { sanitize, sanitizeClaim } from "../core/quoting.js";
import { describeClaim } from "../core/refusals.js";
import { judgeCommit } from "../hooks/commit-guard.js";
import { findWorkspace } from "../workspace/workspace.js";
import { EXIT, printJson, warn } from "./output.js";
import type { GlobalOptions } from "./session.js";

const MOST_NAMED = 20;

/** `kiwi check --staged`, the pre-commit guard. */
export async function guardCommit(command: Command): Promise<void> {
  const { root = process.env.KIWI_ROOT, actor, url, json } = command.optsWithGlobals<GlobalOptions>();
  // A guard that stopped at a bad setting would let the commit through.
  const workspace = findWorkspace({ root, lenient: true });
  for (const problem of workspace.config.problems) warn(`warning: ${problem}`);
  const identity = identify(process.env, actor);
  const verdict = await judgeCommit(workspace, { ...identity, env: process.env, url });
  const { conflicts, warnings, changes, refusal, now } = verdict;
  for (const problem of verdict.problems) warn(`warning: this commit may take others' lines: ${problem}`);
  // The line that `kiwi init` puts in git's hook goes by whether `conflicts` is empty.
  const lines = refusal ? changes.map(({ path, actor }) => ({ path, claimed_by: actor, uncommitted: true })) : [];
  if (json) printJson({ conflicts: [...conflicts, ...lines], warnings });

  const claimed = new Set(warnings.map(({ path, claimed_by }) => `${path}\n${claimed_by}`));
  const unclaimed = changes.filter(({ path, actor, isAtWork }) => isAtWork && !claimed.has(`${path}\n${actor}`));
  tell("warning: an agent is still editing: ", [
    ...warnings.map((claim) => describeClaim(sanitizeClaim(claim), now)),
    ...(identity.isAgent
      ? []
      : unclaimed.map(({ path, actor }) => `${sanitize(path)} has lines by ${sanitize(actor)}`)),
  ]);
  tell(
    "",
    conflicts.map((claim) => describeClaim(sanitizeClaim(claim), now)),
  );
  if (conflicts.length > 0) {
    warn("this commit takes along files that another holds. Leave them out with git restore --staged PATH");
  }
  for (const line of refusal?.split("\n") ?? []) warn(line);
  if (conflicts.length > 0 || refusal) process.exitCode = EXIT.held;
}

function tell(prefix: string, lines: string[]): void {
  for (const line of lines.slice(0, MOST_NAMED)) warn(prefix + line);
  if (lines.length > MOST_NAMED) warn(`and ${lines.length - MOST_NAMED} more; --json lists them all`);
}
