/** Where operations run: on a store, or on the server that has it. The choice is made here and nowhere else. */
import fs from "node:fs";
import { join } from "node:path";
import type { Caller } from "../core/actors.js";
import { codeOf, KiwiError } from "../core/errors.js";
import type { ClaimEvent } from "../core/model.js";
import { REMOTE_MARKER } from "../store/files/layout.js";
import type { PathStyle } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { Engine } from "./engine.js";
import type { Call, CallOptions, Operation } from "./operation.js";

export interface Backend {
  isRemote?: boolean;
  /** With `call.origin`, the request has been resolved there. */
  run<Request, Reply>(operation: Operation<Request, Reply>, request: Request, call: Call): Promise<Reply>;
  events(after: number | undefined, call: Call & { signal: AbortSignal }): Promise<AsyncIterable<ClaimEvent>>;
  /** The time by the clock that leases expire by. */
  now(): number;
  close(): Promise<void>;
}

/** The server that the flags or the environment name. */
export interface ServerAddress {
  url?: string;
  token?: string;
}

export function serverFrom(env: NodeJS.ProcessEnv, urlFlag?: string): ServerAddress {
  return { url: urlFlag?.trim() || env.KIWI_URL?.trim() || undefined, token: env.KIWI_TOKEN };
}

/** The server if one is named, and otherwise the workspace's own store. There is no falling back. */
export function openBackend(workspace: Workspace, { url, token }: ServerAddress): Backend {
  if (url) return lazily(async () => (await import("./remote/remote.js")).remoteBackend({ url, token }));
  const marker = join(workspace.stateFolder, REMOTE_MARKER);
  if (!workspace.config.remote && !fs.existsSync(marker)) return localBackend(Engine.onFiles(workspace), workspace);
  const undo = workspace.config.remote ? 'remove "remote" from .kiwi/config.json' : `delete ${marker}`;
  throw new KiwiError("unavailable", "KIWI_URL is not set", {
    detail: `this checkout keeps its claims on a server. Set KIWI_URL, or ${undo} to claim locally`,
  });
}

/** Whoever can open the store may do anything, so no permission is checked. */
export function localBackend(engine: Engine, workspace: Workspace): Backend {
  return {
    run: (operation, request, call) =>
      operation.run(request, { origin: workspace, ...call, engine: engine.until(call.deadline), workspace }),
    events: async (after, { signal }) => (await import("./feed.js")).Feed.open(engine, { after, signal }),
    now: engine.now,
    close: () => engine.store.close(),
  };
}

/** The HTTP client loads with the first call, so that a local command or hook never pays for it. */
function lazily(load: () => Promise<Backend>): Backend {
  let loaded: Backend | undefined;
  let loading: Promise<Backend> | undefined;
  const backend = async (): Promise<Backend> => {
    loading ??= load();
    loaded = await loading;
    return loaded;
  };
  return {
    isRemote: true,
    run: async (operation, request, call) => (await backend()).run(operation, request, call),
    events: async (after, call) => (await backend()).events(after, call),
    now: () => loaded?.now() ?? Date.now(),
    close: async () => loaded?.close(),
  };
}

/** Resolves the input's paths in the workspace, and runs the operation. */
export async function perform<Request, Reply>(
  backend: Backend,
  operation: Operation<Request, Reply>,
  input: Request,
  call: Call & { origin: Workspace },
  style: PathStyle = {},
): Promise<Reply> {
  const asHeld = operation.resolveAsHeld?.(input, call.origin, style);
  if (asHeld) {
    try {
      return await backend.run(operation, asHeld, call);
    } catch (error) {
      if (codeOf(error) !== "not_holder") throw error;
    }
  }
  return await backend.run(operation, operation.resolve?.(input, call.origin, style) ?? input, call);
}

/** One operation from opening to closing, with nothing else loaded: for a hook. */
export async function performOnce<Request, Reply>(
  operation: Operation<Request, Reply>,
  input: Request,
  { workspace, server, ...call }: { workspace: Workspace; server: ServerAddress; caller: Caller } & CallOptions,
): Promise<Reply> {
  const backend = openBackend(workspace, server);
  try {
    return await perform(backend, operation, input, { ...call, origin: workspace });
  } finally {
    await backend.close();
  }
}
