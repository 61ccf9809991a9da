/** The one operation on the record that a server offers. It only reads. */
import { operation } from "../client/operation.js";
import type { Workspace } from "../workspace/workspace.js";
import type { PacedStatus, Status } from "./api.js";
import { type Look, StatusThread } from "./status-thread.js";

interface Pace {
  look: Promise<Look>;
  beganAt: number;
  restUntil: number;
}

/** A look keeps a core busy, so paced callers together get a twentieth of one at most. */
const PACE = { restPerMs: 19, leastRestMs: 1000 };
const latest = new WeakMap<Workspace, Pace>();
const threads = new WeakMap<Workspace, StatusThread>();

export const status = operation<{ paced?: "true" }, Status | PacedStatus>({
  route: "GET /api/kiwi/status",
  summary: "Show who is here, and whose each uncommitted change is, in the copies on the server's machine",
  permission: "read",
  request: (s) =>
    s.object({
      paced: s.maybe(s.literal("true"), "For polling: a recent answer will do. It is older where a look takes long."),
    }),
  reply(s) {
    const [name, names] = [s.nullable(s.string()), s.array(s.string())];
    const state = s.picklist(["working", "waiting", "idle", "ended"]);
    const times = { last_seen: s.time, started_at: s.time };
    const author = s.object({
      actor: s.string(),
      added: s.integer,
      removed: s.integer,
      certain: s.boolean(),
      branches: s.optional(names),
    });
    const need = s.optional(s.nullable(s.picklist(["approval", "lines"])), null);
    const needs = { needs: need, asked_at: s.optional(s.time), needed_files: s.optional(names) };
    const file = { path: s.string(), worktree: name };
    const sides = { branches: names, worktrees: s.array(name), actors: names };
    return s.object({
      agents: s.array(
        s.object({
          actor: s.string(),
          state,
          ...needs,
          branch: name,
          worktree: name,
          ...times,
          waiting_for: s.optional(names),
        }),
      ),
      changes: s.array(s.object({ ...file, kind: s.optional(s.string()), authors: s.array(author) })),
      lost: s.array(
        s.object({
          ...file,
          authors: names,
          by: names,
          how: s.string(),
          at: s.time,
          removed_worktree: s.optional(s.string()),
          restore: s.string(),
          replaces: names,
          accident: s.string(),
          restore_all: s.optional(s.string()),
          apart: s.optional(s.literal(true)),
        }),
      ),
      conflicts: s.array(s.object({ path: s.string(), kind: s.string(), ...sides, lines: s.array(s.integer) })),
      worktrees: s.array(s.object({ worktree: name, branch: name })),
      problems: names,
      age_ms: s.maybe(s.integer, "With paced: how long ago this look began."),
    });
  },
  run: async ({ paced }, { workspace }) => (paced ? pacedStatus(workspace) : servedStatus(workspace)),
});

export async function servedStatus(workspace: Workspace): Promise<Status> {
  return (await lookAt(workspace)).status;
}

function lookAt(workspace: Workspace): Promise<Look> {
  const thread = threads.get(workspace) ?? new StatusThread(workspace.root);
  threads.set(workspace, thread);
  return thread.look();
}

async function pacedStatus(workspace: Workspace): Promise<PacedStatus> {
  const known = latest.get(workspace);
  const { look, beganAt } = known && performance.now() < known.restUntil ? known : beginPaced(workspace);
  return { ...(await look).status, age_ms: Math.round(performance.now() - beganAt) };
}

function beginPaced(workspace: Workspace): Pace {
  const pace = { look: lookAt(workspace), beganAt: performance.now(), restUntil: Number.POSITIVE_INFINITY };
  latest.set(workspace, pace);
  pace.look.then(
    ({ tookMs }) => {
      pace.restUntil = performance.now() + Math.max(PACE.leastRestMs, tookMs * PACE.restPerMs);
    },
    () => latest.delete(workspace),
  );
  return pace;
}
