import type { Command } from "commander";
import { serverFrom } from "../client/backend.js";
import type { Claim } from "../core/model.js";
import { describeClaim } from "../core/refusals.js";
import { askGate } from "../edits/gate/ask.js";
import type { TouchRequest } from "../edits/gate/commands.js";
import { commitRequest } from "../edits/gate/requests.js";
import { sanitizeClaim } from "../edits/messages.js";
import { WorkspaceResolver } from "../edits/workspace-resolver.js";
import { stagedFiles } from "../git/staged.js";
import type { Workspace } from "../workspace/workspace.js";
import { EXIT, warn } from "./output.js";
import type { GlobalOptions, Session } from "./session.js";

const MOST_NAMED = 20;

/** `kiwi check --staged`, the pre-commit guard. */
export async function guardCommit({ workspace, identity, report }: Session, command: Command): Promise<void> {
  const server = serverFrom(process.env, command.optsWithGlobals<GlobalOptions>().url);
  const { held, elsewhere, now } = await askGate(workspace, identity, server, stagedRequest(workspace));

  // A person commits what their agents wrote, often while the agents are still at work.
  const refuses = (claim: Claim): boolean => identity.isAgent || !claim.auto;
  const conflicts = held.filter(refuses);
  const warnings = [...held.filter((claim) => !refuses(claim)), ...elsewhere];
  report({ conflicts, warnings }, () => []);
  tell("warning: an agent is still editing: ", warnings, now);
  tell("", conflicts, now);
  if (conflicts.length === 0) return;
  process.exitCode = EXIT.held;
  warn("this commit takes along files that another holds. Leave them out with git restore --staged PATH");
}

function stagedRequest(workspace: Workspace): TouchRequest {
  const places = new WorkspaceResolver(workspace.foundBy === "name" ? workspace.root : undefined);
  // The commit may be in a submodule or another worktree, which only the current folder shows.
  const isHere = places.workspaceAt(process.cwd())?.stateFolder === workspace.stateFolder;
  const files = stagedFiles(isHere ? process.cwd() : workspace.root);
  return commitRequest(files, places)?.request ?? { op: "commit", touches: [] };
}

function tell(prefix: string, claims: Claim[], now: number): void {
  for (const claim of claims.slice(0, MOST_NAMED)) warn(prefix + describeClaim(sanitizeClaim(claim), now));
  if (claims.length > MOST_NAMED) warn(`and ${claims.length - MOST_NAMED} more; --json lists them all`);
}
