/** The end of a turn names no paths, so the workspaces that a session wrote to, other than its own, are noted for it. */
import { resolve } from "node:path";
import type { HookEvent } from "../agents/adapter.js";
import { type AgentSession, digest } from "../agents/identity/names.js";
import { readNote, writeNote } from "../agents/notes.js";
import type { Workspace } from "../workspace/workspace.js";
import { isWithin, type WorkspaceResolver } from "./workspace-resolver.js";

export function noteVisit(
  { session, cwd, home = cwd }: HookEvent,
  workspace: Workspace,
  places: WorkspaceResolver,
): void {
  if (home === workspace.root) return;
  const [own] = isWithin(home, workspace.root) ? places.workspacesFor([resolve(home)]) : [];
  if (own?.stateFolder === workspace.stateFolder) return;
  writeNote(noteOn(session), [...new Set([...visitedBy(session), workspace.root])].join("\0"));
}

export function visitedBy(session: AgentSession): string[] {
  return readNote(noteOn(session))?.split("\0") ?? [];
}

export function forgetVisits(session: AgentSession): void {
  if (session.ids.length === 1) writeNote(noteOn(session), undefined);
}

/** Sub-agents share their session's note, since its end is theirs too. */
function noteOn({ agent, ids: [id = ""] }: AgentSession): string {
  return `visits-${agent}-${digest(id)}`;
}
