/** Tool calls from the fields of a payload. One that lacks a field that it needs is `unknown`: it may write anything. */

import type { Replacement } from "../authorship/edit.js";
import type { Tool } from "../hooks/events.js";
import type { Dialect } from "../shell/dialect.js";
import { text } from "./adapter.js";

/** kiwi's MCP tools that take an `actor`, after whatever prefix an agent gives them. The hook fills it in. */
export const OWN_TOOLS = ".*(kiwi_claim|kiwi_release|kiwi_check|kiwi_status|mesh_ticket_begin)";

const OWN_TOOL = /(?:kiwi_+(?:claim|release|check|status)|mesh_ticket_begin)$/;

/** Reads the calls of the tool of this name. */
export function toolNamed(toolName: unknown) {
  const unknown: Tool & { name: string } = { kind: "unknown", name: String(toolName) };
  const from = (field: unknown, make: (value: string) => Tool): Tool => {
    const value = text(field);
    return value ? make(value) : unknown;
  };
  return {
    /** Each swap is the old text, the new text, and whether every match is replaced. */
    edit: (path: unknown, swaps: unknown[][], searches?: boolean) =>
      from(path, (path) => editOf(nativePath(path), swaps, searches)),
    write: (path: unknown, content: unknown) =>
      from(path, (path) => ({ kind: "write", path: nativePath(path), content: anyText(content) })),
    cell: (path: unknown, id: unknown, mode: unknown, source: unknown) =>
      from(path, (path) => ({
        kind: "edit",
        path: nativePath(path),
        cell: { id: text(id), inserts: mode === "insert", source: mode === "delete" ? undefined : anyText(source) },
      })),
    remove: (path: unknown) => from(path, (path) => ({ kind: "remove", path: nativePath(path) })),
    patch: (patch: unknown) => from(patch, (text) => ({ kind: "patch", text })),
    shell: (command: unknown, dialect: Dialect, how: { folder?: unknown; background?: unknown } = {}) =>
      from(command, (command) => ({
        kind: "shell",
        command,
        dialect,
        folder: folderIn(how.folder),
        background: how.background === true || undefined,
      })),
    read: (field: unknown): Tool | undefined => {
      const path = text(field);
      return path ? { kind: "read", path: nativePath(path) } : undefined;
    },
    own: (): Tool | undefined => (OWN_TOOL.test(unknown.name) ? { kind: "own-tool" } : undefined),
  };
}

function editOf(path: string, swaps: unknown[][], searches?: boolean): Tool {
  const replacements = swaps.flatMap(([old, next, all]): Replacement[] =>
    typeof old === "string" && typeof next === "string" ? [{ old, new: next, all: all === true || undefined }] : [],
  );
  const [first] = replacements;
  // An edit of no text makes the file.
  if (swaps.length === 1 && first?.old === "") return { kind: "write", path, content: first.new };
  const isKnown = first && replacements.length === swaps.length;
  return { kind: "edit", path, replacements: isKnown ? replacements : undefined, searches };
}

function anyText(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function folderIn(field: unknown): string | undefined {
  const folder = text(field);
  return folder && nativePath(folder);
}

/** On Windows, Git Bash spells `C:\work` as `/c/work`, and Cursor as `/C:/work`. */
export function nativePath(path: string, platform: string = process.platform): string {
  return platform === "win32" ? path.replace(/^\/([a-z]):?(?:\/|$)/i, (_, drive) => `${drive.toUpperCase()}:/`) : path;
}

/** The rules of the person's own shell, for agents that run their commands in it. */
export function loginDialect(shell: string | undefined, onWindows: Dialect): Dialect {
  if (/zsh(?:\.exe)?$/.test(shell ?? "")) return "zsh";
  if (/(?:pwsh|powershell)(?:\.exe)?$/i.test(shell ?? "")) return "powershell";
  return process.platform === "win32" && !shell ? onWindows : "bash";
}
