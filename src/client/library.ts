import { identify } from "../agents/identity.js";
import { findWorkspace } from "../workspace/workspace.js";
import { serverFrom } from "./backend.js";
import type { ClaimsClient } from "./claims.js";
import { Client, callerFor, openClient } from "./client.js";
import { remoteBackend } from "./remote/remote.js";

export interface OpenOptions {
  /** By default `KIWI_ROOT`, or else the workspace that the current folder is in. */
  root?: string;
  /** By default the same as for a `kiwi` command. */
  actor?: string;
}

export interface ConnectOptions {
  url: string;
  token?: string;
  /** With a token, a name other than the token's becomes its sub-agent. */
  actor?: string;
  /** The caller's own checkout. Paths are then resolved, and files looked for, there and not on the server. */
  root?: string;
}

/** Works straight on the workspace's store, with or without a server running; or, like a command, through `KIWI_URL`. */
export function openClaims({ root = process.env.KIWI_ROOT, actor }: OpenOptions = {}): ClaimsClient {
  return openClient(findWorkspace({ root }), identify(process.env, actor), serverFrom(process.env));
}

/** Works through a server. */
export function connect({ url, token, actor, root }: ConnectOptions): ClaimsClient {
  const workspace = root === undefined ? undefined : findWorkspace({ root });
  const caller = callerFor({ url, token }, identify(process.env, actor));
  return new Client(remoteBackend({ url, token }), { workspace, caller });
}
