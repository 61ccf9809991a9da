import { badInput } from "../errors.js";
import type { Workspace } from "../workspace/workspace.js";
import { Engine } from "./engine.js";

export interface EngineOptions {
  /** The value of `--store`. Without one, the workspace's own files. */
  store?: string;
  /** For a server. */
  resident?: boolean;
  /** Sync to disk before answering. */
  durable?: boolean;
}

/** The engine on the store that a server, or a command that manages one, was told to use. */
export async function openEngine(workspace: Workspace, { store, ...options }: EngineOptions): Promise<Engine> {
  if (store !== undefined) throw badInput("invalid store", `unknown kind of store: ${store}`);
  return Engine.onFiles(workspace, options);
}
