/** The `hooks` table that all agents but OpenCode have: for each event, a list of groups of commands. */
import { isDeepStrictEqual } from "node:util";
import type { Agent } from "../agents/registry.js";
import { appendJson, json, removeJson } from "./formats/json.js";
import { isTable, listAt, type Table, valueAt } from "./formats/text.js";
import { kiwiCommand } from "./launch.js";
import type { Edit } from "./patch.js";
import type { CommandHooks, HookEntry } from "./profile.js";
import type { Project } from "./project.js";

export interface InstalledHook extends HookEntry {
  command: string;
  /** The group that it stands in, as the file has it. */
  group: unknown;
  /** The positions of the group, and of the command in the group. Cursor's commands are groups of their own. */
  position: [number] | [number, number];
}

/** `orElse` follows the command, and keeps a missing kiwi from being taken for a refusal. */
export function hookCommand(project: Project, agent: Agent, orElse = " || true", before = ""): string {
  const command = kiwiCommand(project, `hook ${agent}`);
  // The agent may run this in the person's own shell, which need not be a POSIX one.
  return (project.localBin ? `sh -c '${before}${command}'` : command) + orElse;
}

/** `groupFor` spells one of kiwi's entries in the agent's way. */
export function hooksEdit(
  agent: Agent,
  { before, after, others }: CommandHooks,
  groupFor: (entry: HookEntry) => Table,
): Edit {
  // Through JSON, to drop the matchers that are undefined.
  const wanted = new Map(
    [before, after, ...others].map((entry) => [entry.event, JSON.parse(JSON.stringify(groupFor(entry)))]),
  );
  const without = (text: string, isUnwanted: (hook: InstalledHook) => boolean): string => {
    const hook = installedHooks(json.parse(text), agent).find(isUnwanted);
    return hook ? without(removeJson(text, pathOf(hook)), isUnwanted) : text;
  };
  return {
    add(text) {
      const current = without(text, ({ event, group }) => !isDeepStrictEqual(group, wanted.get(event)));
      const present = new Set(installedHooks(json.parse(current), agent).map(({ event }) => event));
      // At the end of each list, because Codex ties its approvals to positions.
      return [...wanted]
        .filter(([event]) => !present.has(event))
        .reduce((edited, [event, group]) => appendJson(edited, ["hooks", event], group), current);
    },
    strip: (text) => without(text, () => true),
  };
}

/** The commands in parsed settings that call `kiwi hook AGENT`. */
export function installedHooks(settings: unknown, agent: Agent): InstalledHook[] {
  const signature = new RegExp(`\\bkiwi(\\.js)?"? hook ${agent}\\b`);
  const table = valueAt(settings, ["hooks"]);
  return Object.keys(isTable(table) ? table : {}).flatMap((event) =>
    listAt(table, [event]).flatMap((group, outer) => {
      const matcher = valueAt(group, ["matcher"]) as string | undefined;
      const isFlat = valueAt(group, ["hooks"]) === undefined;
      const handlers = isFlat ? [group] : listAt(group, ["hooks"]);
      return handlers.flatMap((handler, inner): InstalledHook[] => {
        const command = String(valueAt(handler, ["command"]));
        const position: InstalledHook["position"] = isFlat ? [outer] : [outer, inner];
        return signature.test(command) ? [{ event, matcher, command, group, position }] : [];
      });
    }),
  );
}

/** The whole group, unless it has other commands too. */
function pathOf({ event, group, position: [outer, inner] }: InstalledHook): (string | number)[] {
  const isShared = inner !== undefined && listAt(group, ["hooks"]).length > 1;
  return isShared ? ["hooks", event, outer, "hooks", inner] : ["hooks", event, outer];
}
