import { resolve } from "node:path";
import type { Edit, Replacement } from "../authorship/edit.js";
import type { Effect } from "../shell/effects.js";

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to):(.+)$/s;
const MARKER = /^\*\*\* End (?:Patch|of File)/;

interface Section {
  action: string;
  path: string;
  movedTo?: string;
  lines: string[];
}

/** What a patch in the `*** Begin Patch` format does to files. Text that is no such patch yields nothing. */
export function patchEffects(patch: string, cwd: string): Effect[] {
  return sectionsOf(patch, cwd).flatMap(({ action, path, movedTo, lines }): Effect | Effect[] => {
    if (action === "Delete File") return { kind: "remove", path };
    if (action === "Add File") {
      const added = lines.filter((line) => line.startsWith("+"));
      return {
        kind: "write",
        path,
        whole: true,
        edit: { content: added.map((line) => `${line.slice(1)}\n`).join("") },
      };
    }
    if (movedTo === undefined || movedTo === path) return { kind: "write", path, whole: false, edit: editOf(lines) };
    return [
      { kind: "remove", path, moved: true },
      { kind: "write", path: movedTo, whole: true, from: path },
    ];
  });
}

function sectionsOf(patch: string, cwd: string): Section[] {
  const sections: Section[] = [];
  for (const line of patch.split(/\r?\n/)) {
    const section = sections.at(-1);
    const isUpdate = section?.action === "Update File";
    const inHunk = isUpdate && (section.movedTo !== undefined || section.lines.length > 0);
    // Headers may be indented, but within a hunk a single leading space marks a line of the file's own text.
    const text = inHunk && line.startsWith(" *") ? "" : line.trim();
    const [, action = "", name] = HEADER.exec(text) ?? [];
    if (name === undefined) {
      if (!MARKER.test(text) && (inHunk || line.trim() !== "")) section?.lines.push(line);
    } else if (action !== "Move to") sections.push({ action, path: resolve(cwd, name.trim()), lines: [] });
    else if (isUpdate && !inHunk) section.movedTo = resolve(cwd, name.trim());
  }
  return sections;
}

/** Each `@@` starts a hunk, and may quote a line that the hunk comes after. */
function editOf(lines: string[]): Edit {
  const hunks: Replacement[] = [{ old: "", new: "", lines: true }];
  for (const line of lines.slice(0, lines.findLastIndex(Boolean) + 1)) {
    const hunk = hunks.at(-1) as Replacement;
    if (line.startsWith("@@")) {
      hunks.push({ old: "", new: "", lines: true, after: line.slice(3).trim() || undefined });
      continue;
    }
    if (!line.startsWith("+")) hunk.old += `${line.slice(1)}\n`;
    if (!line.startsWith("-")) hunk.new += `${line.slice(1)}\n`;
  }
  return { replacements: hunks.filter((hunk) => hunk.old !== "" || hunk.new !== "") };
}
