import fs from "node:fs";
import { join } from "node:path";
import type { Caller } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Claims } from "./claims.js";
import { Engine } from "./engine.js";
import { LocalClaims } from "./local.js";

/** A server on a shared store leaves this file in the state folder of the checkout that it serves. */
export const REMOTE_MARKER = "remote";

/** The server that the flags or the environment name. */
export interface ServerAddress {
  url?: string;
  token?: string;
}

export function serverFrom(env: NodeJS.ProcessEnv, urlFlag?: string): ServerAddress {
  return { url: urlFlag?.trim() || env.KIWI_URL?.trim() || undefined, token: env.KIWI_TOKEN };
}

/** Claims on the server if one is named, and otherwise on the workspace's own store. There is no falling back. */
export async function claimsFor(
  workspace: Workspace,
  caller: Caller | undefined,
  server: ServerAddress,
): Promise<Claims> {
  if (!server.url) return new LocalClaims(localEngine(workspace), workspace, { caller });
  const { RemoteClaims } = await import("./remote/remote.js");
  return new RemoteClaims({ ...nameToSend(caller, server.token), url: server.url, token: server.token, workspace });
}

/** A person who gave no name is the one that their token names, and not its sub-agent `user:LOGIN`. */
export function nameToSend(
  caller: (Caller & { isNamed?: boolean; isAgent?: boolean }) | undefined,
  token: string | undefined,
): Caller | undefined {
  const isLoginAlone = caller?.isNamed === false && !caller.isAgent && !caller.actor.includes("/");
  return isLoginAlone && token?.trim() ? undefined : caller;
}

/** Refuses in a checkout whose claims live elsewhere, where local ones would protect nothing. */
export function localEngine(workspace: Workspace): Engine {
  const marker = join(workspace.stateFolder, REMOTE_MARKER);
  if (!workspace.config.remote && !fs.existsSync(marker)) return Engine.onFiles(workspace);
  const undo = workspace.config.remote ? 'remove "remote" from .kiwi/config.json' : `delete ${marker}`;
  throw new KiwiError("unavailable", "KIWI_URL is not set", {
    detail: `this checkout keeps its claims on a server. Set KIWI_URL, or ${undo} to claim locally`,
  });
}
