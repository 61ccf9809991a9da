/** The end of a turn names no paths, so the workspaces that a session wrote to, other than its own, are noted for it. */
import { resolve } from "node:path";
import { readNote, writeNote } from "../agents/notes.js";
import { digest } from "../digest.js";
import type { Workspace } from "../workspace/workspace.js";
import type { HookCall } from "./events.js";
import { isWithin, type WorkspaceResolver } from "./workspace-resolver.js";

export function noteVisit(
  { actor: session, cwd, home = cwd }: HookCall,
  workspace: Workspace,
  places: WorkspaceResolver,
): void {
  if (home === workspace.root) return;
  const [own] = isWithin(home, workspace.root) ? places.workspacesFor([resolve(home)]) : [];
  if (own?.stateFolder === workspace.stateFolder) return;
  writeNote(noteOn(session), [...new Set([...visitedBy(session), workspace.root])].join("\0"));
}

export function visitedBy(session: string): string[] {
  return readNote(noteOn(session))?.split("\0") ?? [];
}

export function forgetVisits(session: string): void {
  if (!session.includes("/")) writeNote(noteOn(session), undefined);
}

/** Sub-agents share their session's note, since its end is theirs too. */
function noteOn(actor: string): string {
  return `visits-${digest(actor.split("/")[0] ?? "")}`;
}
