/** Actions from the fields of a payload. Each is `undefined` if a field that it needs is missing or is not text. */
import type { Ending } from "../edits/gate/commands.js";
import { type Action, text } from "./adapter.js";

const OWN_TOOL = /(?:kiwi_+(?:claim|release|check)|mesh_ticket_begin)$/;

export const START: Action = { kind: "start" };

export function end(of: Ending): Action {
  return { kind: "end", of };
}

export function edit(field: unknown, how: { whole: boolean; searches?: boolean }): Action | undefined {
  const path = text(field);
  return path ? { kind: "edit", path, ...how } : undefined;
}

export function remove(field: unknown): Action | undefined {
  const path = text(field);
  return path ? { kind: "remove", path } : undefined;
}

export function patch(field: unknown): Action | undefined {
  const body = text(field);
  return body ? { kind: "patch", text: body } : undefined;
}

export function shell(field: unknown, folder?: unknown): Action | undefined {
  const command = text(field);
  return command ? { kind: "shell", command, folder: text(folder) } : undefined;
}

export function ownTool(name: unknown): Action | undefined {
  return OWN_TOOL.test(text(name) ?? "") ? { kind: "own-tool" } : undefined;
}
