import { identify } from "../agents/identity.js";
import { badInput, unavailable } from "../core/errors.js";
import type { Move, MoveResult } from "../core/model.js";
import { findWorkspace, type Workspace } from "../workspace/workspace.js";
import type { Claims, MoveOptions } from "./claims.js";
import { type Hold, type HoldOptions, hold } from "./hold.js";
import { LocalClaims } from "./local.js";
import { moveFiles } from "./move/move-files.js";
import { localEngine, nameToSend, serverFrom } from "./open.js";
import { RemoteClaims } from "./remote/remote.js";

/** What `openClaims` and `connect` both give. Paths start from the workspace root. */
export interface ClaimsClient extends Claims {
  /** Claims the paths and keeps renewing them. */
  hold(paths: string | string[], options?: HoldOptions): Promise<Hold>;
  /** Moves files and folders with their claims, all or none. */
  move(moves: Move[], options?: MoveOptions): Promise<MoveResult>;
}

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
  const workspace = findWorkspace({ root });
  const { url, token } = serverFrom(process.env);
  if (url) return connect({ url, token, actor, root: workspace.root });
  const caller = identify(process.env, actor);
  return withClientSide(new LocalClaims(localEngine(workspace), workspace, { caller }), workspace);
}

/** Works through a server. */
export function connect({ url, token, actor, root }: ConnectOptions): ClaimsClient {
  const workspace = root === undefined ? undefined : findWorkspace({ root });
  const caller = nameToSend(identify(process.env, actor), token);
  return withClientSide(new RemoteClaims({ ...caller, url, token, workspace }), workspace);
}

function withClientSide(claims: Claims, workspace: Workspace | undefined): ClaimsClient {
  const [claim, close] = [claims.claim.bind(claims), claims.close.bind(claims)];
  /** What `close` must end first: waits and holds. */
  const endings = new Set<() => Promise<unknown>>();
  const clientSide: Omit<ClaimsClient, Exclude<keyof Claims, "claim" | "close">> = {
    claim: (paths, options) => {
      if (!options?.wait) return claim(paths, options);
      const closing = new AbortController();
      const signal = options.signal ? AbortSignal.any([options.signal, closing.signal]) : closing.signal;
      const waiting = claim(paths, { ...options, signal }).finally(() => endings.delete(end));
      const end = (): Promise<unknown> => {
        closing.abort(unavailable("the client was closed"));
        return waiting;
      };
      endings.add(end);
      return waiting;
    },
    hold: async (paths, options) => {
      const held = await hold(claims, paths, options);
      endings.add(held.release);
      return { ...held, release: () => held.release().finally(() => endings.delete(held.release)) };
    },
    move: async (moves, options) => {
      if (!workspace) throw badInput("root is required", "pass connect() the checkout whose files are to be moved");
      return moveFiles(claims, workspace, moves, options);
    },
    close: async () => {
      await Promise.allSettled([...endings].map((end) => end()));
      await close();
    },
  };
  return Object.assign(claims, clientSide);
}
