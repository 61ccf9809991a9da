/** The `hooks` table that all agents but OpenCode have: for each event, a list of groups of commands. */
import { isDeepStrictEqual } from "node:util";
import type { AgentKind } from "../agents/registry.js";
import { isTable, listAt, type Table, valueAt } from "./formats/format.js";
import { appendJson, json, removeJson } from "./formats/json.js";
import { kiwiCommand, needsShell, throughGit, warmHookCommand } from "./launch.js";
import type { TextEdit } from "./patch.js";
import { allEntries, type CommandHooks, type HookEntry } from "./profile.js";
import type { Project } from "./project.js";

export interface InstalledHook extends HookEntry {
  command: string;
  /** The entry that has the command, and the group that it stands in, as the file has them. */
  handler: unknown;
  group: unknown;
  /** The positions of the group, and of the command in the group. A command may be a group of its own. */
  position: [number] | [number, number];
}

/** For a hooks file that must state its version. */
export const VERSION_1: TextEdit = {
  add: (text) => (valueAt(json.parse(text), ["version"]) === undefined ? json.merge(text, [], { version: 1 }) : text),
  strip: (text) => (/^\s*\{\s*"version": 1\s*\}\s*$/.test(text) ? "" : text),
};

/** `orElse` follows the command, and keeps a missing kiwi from being taken for a refusal. */
export function hookCommand(project: Project, agent: AgentKind, orElse = " || true", before = ""): string {
  if (project.platform === "win32") return portableCommand(project, agent);
  const command = warmHookCommand(project, agent) + orElse;
  // The agent may run this in the person's own shell, which need not be a POSIX one.
  return needsShell(project) ? `exec sh -c '${before}${command.replaceAll("'", "'\\''")}'` : command;
}

/** The command that waits after a turn. Of its exit statuses only 2, the wake, is passed on. */
export function waiterCommand(project: Project, agent: AgentKind, before: string): string {
  const command = kiwiCommand(project, `hook ${agent} --wake`);
  return `${needsShell(project) ? `sh -c '${before}${command}'` : command} || [ $? != 2 ] || exit 2`;
}

/** A command that Windows PowerShell, which has no `||`, runs as well as any other shell. */
export function portableCommand(project: Project, agent: AgentKind): string {
  return `${throughGit(project, `hook ${agent}`)}; exit 0`;
}

/** `groupFor` spells one of kiwi's entries in the agent's way. An entry that has the command `kept` is left with it. */
export function hooksEdit(
  agent: AgentKind,
  hooks: CommandHooks,
  groupFor: (entry: HookEntry) => Table,
  kept?: string,
): TextEdit {
  // Through JSON, to drop the matchers that are undefined.
  const wanted = new Map(allEntries(hooks).map((entry) => [entry.event, JSON.parse(JSON.stringify(groupFor(entry)))]));
  const without = (text: string, isUnwanted: (hook: InstalledHook) => boolean): string => {
    const hook = installedHooks(json.parse(text), agent).find(isUnwanted);
    return hook ? without(removeJson(text, pathOf(hook)), isUnwanted) : text;
  };
  return {
    add(text) {
      const current = without(text, (hook) => !isAsGood(hook, wanted.get(hook.event), kept));
      const present = new Set(installedHooks(json.parse(current), agent).map(({ event }) => event));
      // At the end of each list, because Codex ties its approvals to positions.
      return [...wanted]
        .filter(([event]) => !present.has(event))
        .reduce((edited, [event, group]) => appendJson(edited, ["hooks", event], group), current);
    },
    strip: (text) => without(text, () => true),
  };
}

/** What a teammate on Windows wrote runs everywhere, so it stays, though it has no waiter after the hook. */
function isAsGood({ group, command }: InstalledHook, wanted: unknown, kept?: string): boolean {
  const apartFromCommand = (value: unknown): unknown =>
    JSON.stringify(value, (key, inner) => (key === "command" ? undefined : key === "hooks" ? inner[0] : inner));
  const isPortable = command.startsWith("git -c") && !JSON.stringify(wanted ?? "").includes("git -c");
  return isPortable || command === kept
    ? apartFromCommand(group) === apartFromCommand(wanted)
    : isDeepStrictEqual(group, wanted);
}

/** The commands in parsed settings that call `kiwi hook AGENT`. */
export function installedHooks(settings: unknown, agent: AgentKind): InstalledHook[] {
  const signature = new RegExp(`\\bkiwi(\\.js|\\.cmd)?"? hook ${agent}\\b`);
  const table = valueAt(settings, ["hooks"]);
  return Object.keys(isTable(table) ? table : {}).flatMap((event) =>
    listAt(table, [event]).flatMap((group, outer) => {
      const matcher = valueAt(group, ["matcher"]) as string | undefined;
      const isFlat = valueAt(group, ["hooks"]) === undefined;
      const handlers = isFlat ? [group] : listAt(group, ["hooks"]);
      return handlers.flatMap((handler, inner): InstalledHook[] => {
        const command = String(valueAt(handler, ["command"]) ?? valueAt(handler, ["bash"]));
        const position: InstalledHook["position"] = isFlat ? [outer] : [outer, inner];
        return signature.test(command) ? [{ event, matcher, command, handler, group, position }] : [];
      });
    }),
  );
}

/** The whole group, unless it has other commands too. */
function pathOf({ event, group, position: [outer, inner] }: InstalledHook): (string | number)[] {
  const isShared = inner !== undefined && listAt(group, ["hooks"]).length > 1;
  return isShared ? ["hooks", event, outer, "hooks", inner] : ["hooks", event, outer];
}
