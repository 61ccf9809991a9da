import type { Command } from "commander";
import { askGate } from "../agents/gate/ask.js";
import { Places } from "../agents/gate/places.js";
import { stagedFiles } from "../agents/gate/staged.js";
import { inertClaim } from "../agents/wording.js";
import { serverFrom } from "../claims/open.js";
import type { Touch } from "../rules/gate/commands.js";
import { describeClaim } from "../rules/refusals.js";
import { EXIT, warn } from "./output.js";
import type { GlobalOptions, Session } from "./session.js";

const MOST_NAMED = 20;

/** `kiwi check --staged`, the pre-commit guard. */
export async function guardCommit({ workspace, identity, report }: Session, command: Command): Promise<void> {
  const places = new Places(workspace.foundBy === "name" ? workspace.root : undefined);
  const placed = stagedFiles(workspace.foundBy === "name" && !places.workspaceAt(process.cwd()) ? workspace.root : ".")
    .flatMap((file) => places.locate(file, { keepLink: true }) ?? [])
    .filter((place) => place.workspace.stateFolder === workspace.stateFolder);
  const touches = placed.flatMap(({ target }): Touch[] =>
    target ? [{ key: target.key, path: target.path, kind: "check" }] : [],
  );
  const server = serverFrom(process.env, command.optsWithGlobals<GlobalOptions>().url);
  const worktree = placed[0]?.workspace.worktree;
  const { held, elsewhere, now } = await askGate(workspace, identity, server, { op: "commit", touches, worktree });

  // A person commits what their agents wrote, often while the agents are still at work.
  const conflicts = held.filter(({ auto }) => identity.isAgent || !auto);
  const warnings = [...held.filter(({ auto }) => !identity.isAgent && auto), ...elsewhere];
  report({ conflicts, warnings }, () => []);
  for (const [claims, prefix] of [
    [warnings, "warning: an agent is still editing: "],
    [conflicts, ""],
  ] as const) {
    for (const claim of claims.slice(0, MOST_NAMED)) warn(prefix + describeClaim(inertClaim(claim), now));
    if (claims.length > MOST_NAMED) warn(`and ${claims.length - MOST_NAMED} more; --json lists them all`);
  }
  if (conflicts.length === 0) return;
  process.exitCode = EXIT.held;
  warn("this commit takes along files that another holds. Leave them out with git restore --staged PATH");
}
