import fs from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import { type Command, Option } from "commander";
import { type Identity, identify } from "../agents/identity.js";
import { serverFrom } from "../client/backend.js";
import type { Client } from "../client/client.js";
import { badInput } from "../core/errors.js";
import { openClient } from "../hooks/checkout-client.js";
import { topOf } from "../workspace/paths.js";
import { findWorkspace, type Workspace } from "../workspace/workspace.js";
import { print, printJson } from "./output.js";

export interface GlobalOptions {
  root?: string;
  actor?: string;
  url?: string;
  json?: boolean;
}

/** What a command works with, from the global options and the environment. */
export interface Session {
  workspace: Workspace;
  identity: Identity;
  claims: Client;
  isJson: boolean;
  /** A path as typed, which starts from the current folder, in a form that `claims` takes. */
  locate(path: string): string;
  report(body: object, lines: () => string[]): void;
}

/** Parses an option that may be given several times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** `--resource NAME`, which may be given several times. */
export function resourceOption(): Option {
  return new Option("--resource <name>", "something that is no file, such as db:test; may be repeated").argParser(
    collect,
  );
}

export function workspaceOf(command: Command): Workspace {
  return findWorkspace({ root: command.optsWithGlobals<GlobalOptions>().root ?? process.env.KIWI_ROOT });
}

export async function withSession(
  command: Command,
  work: (session: Session) => Promise<void>,
  adjust = (identity: Identity): Identity => identity,
): Promise<void> {
  const { root, actor, url, json = false } = command.optsWithGlobals<GlobalOptions>();
  const workspace = root === undefined ? inCurrentCopy(workspaceOf(command)) : workspaceOf(command);
  const identity = adjust(identify(process.env, actor));
  const claims = openClient(workspace, identity, serverFrom(process.env, url));
  const base = baseFolder(workspace);
  try {
    await work({
      workspace,
      identity,
      claims,
      isJson: json,
      locate: (path) => {
        if (path === "") throw badInput("path is required");
        return base === "" || isAbsolute(path) ? path : base + sep + path;
      },
      report: (body, lines) => report(command, body, lines),
    });
  } finally {
    await claims.close();
  }
}

/** `KIWI_ROOT` stays the same when a shell goes into another worktree, but the caller's copy does not. */
function inCurrentCopy(workspace: Workspace): Workspace {
  const top = workspace.foundBy === "name" ? topOf(workspace, process.cwd(), true) : undefined;
  return top === undefined || top === workspace.root ? workspace : findWorkspace({ root: top });
}

/** What relative paths start from: the current folder, or from outside a workspace that was named, its root. */
function baseFolder(workspace: Workspace): string {
  const cwd = process.cwd();
  const base = relative(workspace.root, cwd);
  if (!isAbsolute(base) && base.split(sep)[0] !== "..") return base;
  return topOf(workspace, cwd, true) === undefined ? "" : cwd;
}

/** The text of a file, or with `-` of standard input. */
export async function readInput(file: string): Promise<string> {
  const { text } = await import("node:stream/consumers");
  return text(file === "-" ? process.stdin : fs.createReadStream(file));
}

/** Prints `body` under `--json`, and otherwise the lines, which must be safe for a terminal. */
export function report(command: Command, body: object, lines: () => string[]): void {
  if (command.optsWithGlobals<GlobalOptions>().json) printJson(body);
  else print(lines());
}

export function oneOf<Choice extends string>(choices: readonly Choice[], summary: string, text: string): Choice {
  const choice = choices.find((each) => each === text.trim().toLowerCase());
  if (!choice) throw badInput(summary, `expected one of ${choices.join(", ")}, got ${JSON.stringify(text)}`);
  return choice;
}
