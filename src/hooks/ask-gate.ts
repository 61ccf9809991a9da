/** The operation by which a hook or the commit guard reaches the rules of `gate.ts`, on the store or through a server. */
import { requireOwnFamily, requirePermission } from "../auth/permissions.js";
import { performOnce, serverFrom } from "../client/backend.js";
import type { Engine } from "../client/engine.js";
import { callerOf, operation } from "../client/operation.js";
import type { Caller } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { hasWaiters } from "../core/waiters.js";
import { elapsedMs } from "../sleep.js";
import { Batch } from "../store/batch.js";
import { type Draft, Uncommitted, type View } from "../store/store.js";
import { Table } from "../store/table.js";
import { targetAt } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { ENDINGS } from "./events.js";
import * as rules from "./gate.js";
import { type GateRequest, type Verdict, verdictFor } from "./gate.js";

/** How long a server is given to answer once the asker's deadline has passed. */
const LAST_TRY_MS = 1000;

type GateRule = (draft: Draft, now: number) => Verdict | KiwiError;

export const gate = operation<GateRequest, Verdict>({
  route: "POST /api/kiwi/gate",
  summary: "Decide on an agent's edit or commit, for kiwi hook and kiwi check --staged",
  permission: "write",
  request(s) {
    const touch = s.pipe(
      s.object({ path: s.resolvedPath, kind: s.picklist(rules.TOUCH_KINDS) }),
      s.check(({ path, kind }) => kind !== "claim" || !path.endsWith("/"), "a folder is never claimed automatically"),
    );
    const touched = { touches: s.array(touch), yielding: s.optional(s.array(s.text(255))) };
    const mentions = s.array(
      s.object({
        path: s.resolvedPath,
        holder: s.text(255),
        detail: s.optional(s.text(255)),
        by_outside: s.optional(s.boolean()),
      }),
    );
    return s.variant("op", [
      s.object({
        op: s.literal("write"),
        ...touched,
        refusals: s.optional(mentions),
        overrides: s.optional(mentions),
        first_commits: s.optional(s.pipe(s.array(s.text(64)), s.maxLength(8))),
      }),
      s.object({ op: s.literal("look"), ...touched }),
      s.object({ op: s.literal("report"), ...touched, overwrites: mentions }),
      s.object({ op: s.literal("yield"), ...touched }),
      s.object({ op: s.literal("renew") }),
      s.object({ op: s.literal("end"), of: s.picklist(ENDINGS), keep: s.optional(s.array(s.resolvedPath)) }),
      s.object({ op: s.literal("brief") }),
    ]);
  },
  reply: (s) => s.object({ actor: s.string(), held: s.claims, elsewhere: s.claims }),
  authorize(request, { caller }, view, now) {
    const { op } = request;
    if (op === "write" || op === "yield") requirePermission(caller, "claim");
    if (op === "end" && caller) requireOwnFamily(view, caller, now);
  },
  // Asking again may log an event twice. That is better than no verdict, which lets any edit through.
  isRepeatable: () => true,
  // Only a request that changes something takes the lock, or makes a state folder.
  async run(request, context): Promise<Verdict> {
    const { engine, workspace, origin } = context;
    const caller = { ...callerOf(context), copy: origin.copy, worktree: origin.worktree };
    if (request.op === "brief") return engine.look((view, now) => rules.brief(view, caller, now));
    if (request.op === "renew") return decide(engine, (draft, now) => rules.renew(draft, caller, now));
    if (request.op === "end") {
      const keep = (request.keep ?? []).map((path) => targetAt(workspace, path));
      return release(engine, caller, (view, now) => rules.endedBy(view, { ...request, ...caller, keep }, now));
    }
    const touches = request.touches.map((touch) => ({ ...touch, ...targetAt(workspace, touch.path) }));
    const command = { ...request, ...caller, touches };
    if (command.op === "yield") return release(engine, caller, (view, now) => rules.yieldedBy(view, command, now));

    const claims = touches.some(({ kind }) => kind === "claim");
    if (command.op === "write" && (claims || command.refusals?.length || command.overrides?.length)) {
      return decide(engine, (draft, now) => rules.write(draft, command, now));
    }
    const found = await engine.look((view, now) => rules.look(view, command, now));
    if (command.op === "report" && found.held.length + command.overwrites.length > 0) {
      return decide(engine, (draft, now) => rules.report(draft, command, now));
    }
    const isRefused = command.op === "write" && found.held.length > 0;
    return isRefused ? decide(engine, (draft, now) => rules.write(draft, command, now)) : found;
  },
});

export interface Asker extends Caller {
  env: NodeJS.ProcessEnv;
  /** The value of `--url`. */
  url?: string;
  /** By `elapsedMs()`: when to stop waiting for the store's lock, or for a server. */
  deadline?: number;
}

export async function askGate(workspace: Workspace, asker: Asker, request: GateRequest): Promise<Verdict> {
  const { actor, asFamily, env, url, deadline } = asker;
  const server = serverFrom(env, url);
  if (server.url && request.op === "write") {
    const { keptFirstCommits } = await import("../git/first-commits.js");
    request = { ...request, first_commits: await keptFirstCommits(workspace.root) };
  }
  const signal =
    server.url && deadline !== undefined
      ? AbortSignal.timeout(Math.ceil(Math.max(LAST_TRY_MS, deadline - elapsedMs())))
      : undefined;
  try {
    return await performOnce(gate, request, { workspace, server, caller: { actor, asFamily }, deadline, signal });
  } catch (error) {
    if (!signal?.aborted) throw error;
    const late = new KiwiError("unavailable", "server unavailable", { detail: "it did not answer in time" });
    if (request.op !== "write") throw late;
    // A server that waits for its store's lock can still say what is held.
    const { touches, yielding } = request;
    return { ...(await askGate(workspace, asker, { op: "look", touches, yielding })), problem: late.message };
  }
}

/** A store that can be read but not written still gives a verdict, so held files stay refused. */
async function decide(engine: Engine, rule: GateRule): Promise<Verdict> {
  try {
    return (
      (await engine.look((view, now) => ifUnchanged(view, rule, now))) ??
      (await engine.run((draft, _, now) => rule(draft, now), undefined))
    );
  } catch (error) {
    if (!(error instanceof Uncommitted)) throw error;
    return { ...(error.result as Verdict), problem: error.message };
  }
}

/** Tries the rule without the lock. That is enough if it changes nothing, as for a second edit of a claimed file. */
function ifUnchanged(view: View, rule: GateRule, now: number): Verdict | undefined {
  if (hasWaiters(view)) return undefined;
  const trial = new Batch(new Table(view));
  const verdict = rule(trial, now);
  return trial.isEmpty && !(verdict instanceof KiwiError) ? verdict : undefined;
}

async function release(engine: Engine, caller: Caller, find: (view: View, now: number) => Claim[]): Promise<Verdict> {
  if ((await engine.look(find)).length > 0) {
    await engine.run((draft, _, now) => rules.release(draft, find(draft, now), now), undefined);
  }
  return verdictFor(caller, engine.now());
}
