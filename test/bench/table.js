// Collects a section's figures into a Markdown table. Figures with the same label share a row.
const rows = new Map();

/** A figure that misses its target is shown in bold. */
export function report(label, value, { column = "Measured", unit = "x", atLeast, atMost, detail } = {}) {
  const figure = (number, digits) => `${number.toLocaleString("en", { maximumFractionDigits: digits })}${unit}`;
  const isMissed = value < atLeast || value > atMost;
  const shown = figure(value, value < 10 ? 2 : value < 100 ? 1 : 0);
  const row = rows.get(label) ?? { Measure: label };
  row[column] = `${isMissed ? `**${shown}**` : shown}${detail ? ` (${detail})` : ""}`;
  const target =
    (atLeast ?? atMost) === undefined ? [] : `${atLeast === undefined ? "≤" : "≥"}${figure(atLeast ?? atMost, 2)}`;
  row.targets = new Set([...(row.targets ?? [])].concat(target));
  rows.set(label, row);
}

export const ms = (value) => `${value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 })} ms`;
export const count = (value) => Math.round(value).toLocaleString("en");

export function takeTable() {
  const all = [...rows.values()].map(({ targets, ...row }) => ({ row, target: [...targets].join(", ") }));
  rows.clear();
  if (all.length === 0) return "";
  const columns = [...new Set(all.flatMap(({ row }) => Object.keys(row)))];
  const cells = [
    [...columns, "Target"],
    ...all.map(({ row, target }) => [...columns.map((name) => row[name] ?? ""), target]),
  ];
  if (all.every(({ target }) => !target)) for (const line of cells) line.pop();
  const widths = cells[0].map((_, column) => Math.max(3, ...cells.map((line) => line[column].length)));
  const [head, ...body] = cells.map(
    (line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`,
  );
  return [head, `| ${widths.map((width) => "-".repeat(width)).join(" | ")} |`, ...body].join("\n");
}
