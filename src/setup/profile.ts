import { join } from "node:path";
import { homeFolder } from "../agents/global-hooks.js";
import type { Format, Table } from "./formats/format.js";
import { kiwiArgv } from "./launch.js";
import { type Patch, type TextEdit, tableEdit } from "./patch.js";
import type { Project } from "./project.js";

/** What setting up one coding agent takes. */
export interface Profile {
  title: string;
  /** Files in a project, or in the home folder, that show that the agent is in use. */
  signs: { project: string[]; home: string[] };
  /** The first one holds the hooks. */
  patches(project: Project): [Patch, ...Patch[]];
  /** For `kiwi init --global`: the user's file in place of each patch's, as far as there is one, and its own approvals. */
  global: { files(project: Project): [string, ...string[]]; approvals: string[] };
  /** Absent for an agent that loads a plugin instead. */
  hooks?: CommandHooks;
  /** It was never run with kiwi, so it is set up only when it is named. */
  isUntested?: boolean;
  /** What only the person can do before the agent obeys those files. */
  approvals: string[];
  /** What the text of the hooks file has that makes the agent reject all of it. */
  flawIn?(text: string): string | undefined;
  /** Settings of the agent that keep the hooks from running, each with its cure. */
  obstacles?(project: Project): string[];
  /** The same for what keeps only some of the hooks from running. */
  cautions?(project: Project): string[];
}

export interface HookEntry {
  /** In the agent's own spelling. */
  event: string;
  /** A regular expression for the tools that matter. */
  matcher?: string;
  /** Files are protected without it. */
  isOptional?: true;
}

/** What an agent must be set up to send to `kiwi hook AGENT`, and how `kiwi doctor` can send the same. */
export interface CommandHooks {
  before: HookEntry & { matcher: string };
  after: HookEntry & { matcher: string };
  others: HookEntry[];
  /** What runs a hook's command, except on Windows. */
  shell(env: NodeJS.ProcessEnv): string;
  /** For each edit tool, its input for writing to this file. */
  writes(file: string): Record<string, Table>;
  /** The tool that runs a `command`. */
  shellTool: string;
  /** The key of the session's id in a payload. */
  sessionKey: string;
  /** From the only answer that the agent takes for a refusal. */
  reasonOfRefusal(answer: unknown): unknown;
  /** Units of `timeout` in a second. */
  timeUnit: number;
}

/** What `kiwi mcp` must inherit to be the same actor on the same store as the hook. Codex passes on only what is listed. */
export const MCP_ENVIRONMENT = ["KIWI_ACTOR", "KIWI_ROOT", "KIWI_URL", "KIWI_TOKEN"];

export const events = (...names: string[]): HookEntry[] => names.map((event) => ({ event }));

/** A hook may wait 4 s for the lock of a process that has died, and an agent lets the edit through at the time-out. */
export const HOOK_TIMEOUT_SECONDS = 15;

export function homeOf({ env }: Project, ...path: string[]): string {
  return join(homeFolder(env), ...path);
}

/** The entry `kiwi` in an agent's table of MCP servers. */
export function serverEdit(format: Format, table: string, entries: Table): TextEdit {
  return tableEdit(format, [table, "kiwi"], entries, /\bkiwi(-claims|\.js|\.cmd)?[ "].*\bmcp\b|"mcp".*\bkiwi(\.cmd)?"/);
}

export function serverArgv(project: Project): [string, ...string[]] {
  const bin = project.global?.bin;
  return bin ? [join(bin, project.platform === "win32" ? "kiwi.cmd" : "kiwi"), "mcp"] : kiwiArgv(project, "mcp");
}

export function serverCommand(project: Project): { command: string; args: string[] } {
  const [command, ...args] = serverArgv(project);
  return { command, args };
}

export function allEntries({ before, after, others }: CommandHooks): HookEntry[] {
  return [before, after, ...others];
}
