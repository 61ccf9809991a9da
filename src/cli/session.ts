import fs from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import { type Command, Option } from "commander";
import { type Identity, identify, runningAgent } from "../agents/identity.js";
import { serverFrom } from "../client/backend.js";
import type { Client } from "../client/client.js";
import { badInput, KiwiError, STORE_DOWN } from "../core/errors.js";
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
  } catch (error) {
    throw await withSandboxAdvice(error);
  } finally {
    await claims.close();
  }
}

/** An agent's sandbox keeps its shell from the store or the server, but not its MCP tools. */
async function withSandboxAdvice(error: unknown): Promise<unknown> {
  const agent = runningAgent(process.env)?.agent;
  if (!agent || !(error instanceof KiwiError) || !isStoreOrServerDown(error)) return error;
  if (!/\b(EROFS|EPERM)\b/.test(error.message)) return error;
  const { title } = (await import("../setup/profiles.js")).PROFILES[agent];
  const advice = `${title}'s sandbox keeps this shell from the claims. Use the MCP tools kiwi_claim and kiwi_release, which run outside it`;
  return new KiwiError(error.code, error.summary, { ...error.facts, detail: `${error.facts.detail}. ${advice}` });
}

function isStoreOrServerDown({ summary }: KiwiError): boolean {
  return summary === STORE_DOWN || summary === "server unavailable";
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
