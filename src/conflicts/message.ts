/** The notice of a conflict, as an agent reads it and as the person does. */

import { listed } from "../authorship/describe.js";
import { OUTSIDE } from "../core/actors.js";
import { quoted, sanitize, sentences, shortened, some } from "../core/quoting.js";
import { withRecord } from "../record/record.js";
import type { FileConflict } from "./find.js";
import { labelOf } from "./pairs.js";

const ROOM = 1200;
const MOST_SHOWN = 3;
const ADVICE =
  "Fit your change to theirs or move it apart if you can, or else tell the user. " +
  "To see both sides: kiwi conflicts --sides";

/** `reader` is the side that reads it. */
export function conflictNotice(conflicts: FileConflict[], reader: 0 | 1, env?: NodeJS.ProcessEnv): string {
  const shown = conflicts.slice(0, MOST_SHOWN);
  const parts = shown.map((conflict) => describe(conflict, reader, ROOM / shown.length, env));
  const rest = conflicts.length - shown.length;
  return `${shortened(parts.join("\n"), ROOM)}\n${rest > 0 ? `There are ${rest} more. ` : ""}${ADVICE}`;
}

export function conflictForPerson(conflicts: FileConflict[]): string {
  const files = some(
    conflicts.map(({ path }) => sanitize(path)),
    MOST_SHOWN,
  );
  const branches = new Set(conflicts.flatMap(({ sides }) => sides.map((side) => sanitize(labelOf(side)))));
  return `kiwi: the worktrees on ${[...branches].join(" and ")} now conflict in ${files}. \`kiwi conflicts\` shows the lines.`;
}

function describe(
  { names, kind, sides, actors, regions, blobs }: FileConflict,
  reader: 0 | 1,
  room: number,
  env?: NodeJS.ProcessEnv,
): string {
  const other = reader === 0 ? 1 : 0;
  const agents = actors[other].filter((actor) => actor !== OUTSIDE).map(sanitize);
  const whose = `branch ${sanitize(labelOf(sides[other]))}${agents.length > 0 ? ` (${some(agents, 3)})` : ""}`;
  const ranges = regions.map((region) => [...new Set(region.sides[reader].lines)].join("-"));
  const isInLines = kind === "contents";
  const quotable = withRecord(sides[other].worktree, (record) => record.quotable(names[other]), {
    env,
    readOnly: true,
  });
  const lines = regions.flatMap(({ sides: { [other]: excerpt } }) =>
    excerpt.text.map((text, offset) => ({
      sign: "" as const,
      number: excerpt.lines[0] + offset,
      text: quotable.has(text) ? text : undefined,
    })),
  );
  const heading = sentences(
    `kiwi: ${sanitize(names[reader])} now has a merge conflict with ${whose} in another worktree` +
      (isInLines ? `, at your line ${some(ranges)}` : `: ${kind}`),
    blobs[other + 1] === undefined && "That branch has no file of this name",
    isInLines && (lines.length > 0 ? "Theirs follow" : "They deleted those lines"),
  );
  return heading + quoted(listed(lines, room), room - heading.length - 50);
}
