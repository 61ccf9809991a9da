import { parseJson } from "../attempt.js";
import type { Write } from "../shell/effects.js";
import { readText } from "../workspace/stat.js";
import type { CellEdit } from "./events.js";

/** An edit of one cell of a Jupyter notebook. */
export function cellWrite(path: string, edit: CellEdit): Write {
  return {
    kind: "write",
    path,
    whole: false,
    appends: edit.inserts,
    content: () => edited(readText(path) ?? "", edit),
  };
}

/** The notebook with that cell changed, laid out as it is now. It only serves to tell which lines would go. */
function edited(text: string, { id, source }: CellEdit): string | undefined {
  const notebook = parseJson<{ cells?: ({ id?: string } | null)[] }>(text.trim());
  const cells = notebook?.cells;
  if (!Array.isArray(cells) || id === undefined) return undefined;
  const named = cells.findIndex((cell) => cell?.id === id);
  const at = named >= 0 ? named : Number(/^(?:cell-)?(\d+)$/.exec(id)?.[1]);
  if (!cells[at]) return undefined;
  // A deleted cell keeps its braces, or its neighbour would seem to lose a comma.
  const cell = source === undefined ? { source: "" } : { ...cells[at], source };
  const cleared = "outputs" in cell ? { ...cell, outputs: [], execution_count: null } : cell;
  const [, lineEnd = "\n", indent] = /(\r?\n)([ \t]*)/.exec(text) ?? [];
  const json = JSON.stringify({ ...notebook, cells: cells.with(at, cleared) }, null, indent);
  return text.slice(0, text.indexOf("{")) + json.replaceAll("\n", lineEnd) + text.slice(text.lastIndexOf("}") + 1);
}
