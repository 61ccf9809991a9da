/** The library's two ways in. */
import { resolve } from "node:path";
import { identify } from "./agents/identity.js";
import { serverFrom } from "./client/backend.js";
import type { ClaimsClient } from "./client/claims.js";
import { type Client, callerFor } from "./client/client.js";
import { remoteBackend } from "./client/remote/remote.js";
import { badInput } from "./core/errors.js";
import { CheckoutClient, openClient } from "./hooks/checkout-client.js";
import { openChanges } from "./hooks/open-changes.js";
import type * as api from "./work/api.js";
import type { ChangesContext } from "./work/caller.js";
import type { Changes } from "./work/changes.js";
import { status } from "./work/operations.js";
import { realPath } from "./workspace/stat.js";
import { findWorkspace } from "./workspace/workspace.js";

export type KiwiClient = ClaimsClient & api.Changes;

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
export function openClaims({ root = process.env.KIWI_ROOT, actor }: OpenOptions = {}): KiwiClient {
  const [workspace, caller] = [findWorkspace({ root }), identify(process.env, actor)];
  return withChanges(openClient(workspace, caller, serverFrom(process.env)), {
    workspace,
    caller,
    folder: folderOf(root),
  });
}

/** Works through a server. */
export function connect({ url, token, actor, root }: ConnectOptions): KiwiClient {
  const workspace = root === undefined ? undefined : findWorkspace({ root });
  const caller = identify(process.env, actor);
  const client = new CheckoutClient(remoteBackend({ url, token }), {
    workspace,
    caller: callerFor({ url, token }, caller),
  });
  return withChanges(client, workspace && { workspace, caller, folder: folderOf(root) });
}

/** A submodule shares the outer repository's workspace, but has changes of its own. */
function folderOf(root: string | undefined): string | undefined {
  return root ? realPath(resolve(root)) : undefined;
}

/** Without a checkout there is only `status`, which is then the server's. */
function withChanges(claims: Client, context: Omit<ChangesContext, "claims" | "log"> | undefined): KiwiClient {
  const changes = (): Changes => {
    if (!context) throw badInput("root is required", "pass connect() the checkout whose changes are meant");
    return openChanges(claims, context);
  };
  return Object.assign(claims, {
    status: () => (context ? changes().status() : claims.run(status, {})),
    conflicts: async (options) => changes().conflicts(options),
    diff: async (options) => changes().diff(checked(options)),
    diffAll: async (options) => changes().diffAll(checked(options)),
    commit: async (message, options) => changes().commit(message, checked(options)),
    pull: async (options) => changes().pull(options),
    undo: async (options) => changes().undo(checked(options)),
    restore: async (options) => changes().restore(checked(options)),
    showLost: async (options) => changes().showLost(checked(options)),
    dismiss: async (options) => changes().dismiss(checked(options)),
    versions: async (path) => changes().versions(path),
    restoreVersion: async (path, id) => changes().restoreVersion(path, id),
    forget: async (path) => changes().forget(path),
  } satisfies api.Changes);
}

/** Without `paths` these calls take every file, so a path in any other place must not be passed over. */
function checked<T>(options: T): T {
  if (options === undefined) return options;
  if (typeof options === "object" && options && !Array.isArray(options) && !("path" in options)) return options;
  throw badInput("invalid options", 'expected an object, with any paths as { paths: ["a.ts"] }');
}
