/**
 * An operation is declared once, and then runs the same on a local store and through a server:
 *
 * 1. `resolve` runs where the files are. It turns paths as they were typed into paths as claims show them.
 * 2. A server, if there is one, checks the request against `request`, and the caller against `permission`.
 * 3. `run` runs where the store is, and never looks at the disk.
 */
import type { GenericSchema } from "valibot";
import type { Permission, Principal } from "../auth/permissions.js";
import type { Caller } from "../core/actors.js";
import { badInput } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import type { View } from "../store/store.js";
import type { PathStyle } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Engine } from "./engine.js";
import type * as schemas from "./schemas.js";

export type Method = "GET" | "POST" | "DELETE";

/** Only a server builds schemas, so no command or hook pays for loading the library that makes them. */
type SchemaOf<T> = (s: typeof schemas) => GenericSchema<unknown, T>;

export interface Operation<Request, Reply> {
  route: `${Method} /${string}`;
  summary: string;
  permission: Permission;
  /** The query of a GET, or else the body. */
  request?: SchemaOf<Request>;
  /** For `/openapi.json`. */
  reply?: SchemaOf<unknown>;
  /** What else a server asks of this caller. It runs in the commit, and throws to refuse. */
  authorize?(request: NoInfer<Request>, context: Context, view: View, now: number): void;
  resolve?(input: NoInfer<Request>, workspace: Workspace, style: PathStyle): NoInfer<Request>;
  /** Resolves without following links, for a claimed file that has become one. `resolve` is tried if that gives `not_holder`. */
  resolveAsHeld?(input: NoInfer<Request>, workspace: Workspace, style: PathStyle): NoInfer<Request> | undefined;
  /** Whether a change may be sent again when no answer came. A read always may. */
  isRepeatable?(request: NoInfer<Request>): boolean;
  /** How long it may wait in the queue. */
  patienceMs?(request: NoInfer<Request>): number;
  run(request: NoInfer<Request>, context: Context): Promise<Reply>;
}

export type AnyOperation = Operation<unknown, unknown>;

/** The working copy in which a request's paths were resolved. */
export type Origin = Pick<Workspace, "copy" | "worktree">;

export interface CallOptions {
  /** Ends a wait. */
  signal?: AbortSignal;
  onWait?: (obstacles: Claim[]) => void;
  /** By `elapsedMs()`: when to stop waiting for a local store's lock. */
  deadline?: number;
  /** For `check`: leaves out the files that only a working agent's lines hold. */
  withoutLines?: boolean;
}

export interface Call extends CallOptions {
  /** Without one, only questions can be asked, and every claim counts as another's. */
  caller?: Principal;
  origin?: Origin;
}

export interface Context extends Call {
  origin: Origin;
  /** On a server, it checks the caller's rights in each read and commit. */
  engine: Engine;
  /** The store's own, which for a remote caller is not where its files are. */
  workspace: Workspace;
  /** The server lets nobody in without a token. */
  requiresTokens?: boolean;
  /** The caller named no working copy, so `origin` is the server's own. */
  isOriginAssumed?: boolean;
}

/** Infers the request's type from its schema, which must come before the functions that use it. */
/* @__NO_SIDE_EFFECTS__ */
export function operation<Request, Reply>(spec: Operation<Request, Reply>): Operation<Request, Reply> {
  return spec;
}

/** The caller as the rules see it. */
export function callerOf({ caller, origin }: Context): Caller {
  if (!caller) throw badInput("actor is required");
  return { actor: caller.actor, asFamily: caller.asFamily, copy: origin.copy };
}
