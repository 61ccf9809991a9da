import { resolve } from "node:path";
import type { Effect } from "./shell/effects.js";

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to):(.+)$/s;

/** The files that a patch in the `*** Begin Patch` format changes. Text that is no such patch yields nothing. */
export function patchEffects(patch: string, cwd: string): Effect[] {
  const effects: Effect[] = [];
  let updating: string | undefined;
  let inHunk = false;
  for (const line of patch.split("\n")) {
    // Headers may be indented, but within a hunk a single leading space marks a line of the file's own text.
    if (inHunk && line.startsWith(" *")) continue;
    const [, action, name] = HEADER.exec(line.trim()) ?? [];
    if (name === undefined) {
      inHunk ||= updating !== undefined && line.trim() !== "";
      continue;
    }
    const path = resolve(cwd, name.trim());
    if (action === "Delete File") effects.push({ kind: "remove", path });
    else if (action !== "Move to") effects.push({ kind: "write", path, whole: action === "Add File" });
    else if (updating !== undefined && !inHunk && path !== updating) {
      effects.splice(-1, 1, { kind: "remove", path: updating, moved: true }, { kind: "write", path, whole: true });
    }
    if (action !== "Move to") updating = action === "Update File" ? path : undefined;
    inHunk = action === "Move to" && updating !== undefined;
  }
  return effects;
}
