import { requireOwnFamily, requirePermission } from "../../auth/permissions.js";
import { performOnce, type ServerAddress } from "../../client/backend.js";
import { callerOf, operation } from "../../client/operation.js";
import type { Caller } from "../../core/actors.js";
import { targetAt } from "../../workspace/paths.js";
import type { Workspace } from "../../workspace/workspace.js";
import { brief } from "./brief.js";
import { ENDINGS, type GateRequest, TOUCH_KINDS, type Verdict, verdictFor } from "./commands.js";
import { end, endsAnything } from "./end.js";
import { findBlockers } from "./obstacles.js";
import { write } from "./write.js";

/** Less than this between two clocks cannot be told from the time that a request takes. */
const LEAST_SKEW_MS = 1000;

export const gate = operation({
  route: "POST /api/kiwi/gate",
  summary: "Decide on an agent's edit or commit, for kiwi hook and kiwi check --staged",
  permission: "write",
  request: (s) =>
    s.variant("op", [
      s.object({
        op: s.picklist(["write", "commit"]),
        touches: s.array(
          s.pipe(
            s.object({
              path: s.resolvedPath,
              kind: s.picklist(TOUCH_KINDS),
              replaces: s.optional(s.number()),
              by: s.optional(s.text(255)),
            }),
            s.check(
              ({ path, kind }) => kind !== "claim" || !path.endsWith("/"),
              "a folder is never claimed automatically",
            ),
          ),
        ),
        worktree: s.optional(s.text(255)),
        base: s.optional(s.text(255)),
        clock: s.maybe(s.number(), "The sender's time, by which its files are dated."),
      }),
      s.object({ op: s.literal("end"), of: s.picklist(ENDINGS) }),
      s.object({ op: s.literal("brief") }),
    ]),
  reply: (s) => s.object({ actor: s.string(), held: s.claims, elsewhere: s.claims, changed: s.paths }),
  authorize({ op }, { caller }, view, now) {
    if (op === "write") requirePermission(caller, "claim");
    if (op === "end" && caller) requireOwnFamily(view, caller, now);
  },
  // A second call may miss a notice that is given once, but with no answer the hook would let any edit through.
  isRepeatable: () => true,
  // Only a command that changes something takes the lock, or makes a state folder.
  async run(request, context): Promise<Verdict> {
    const { engine, workspace } = context;
    const caller = { ...callerOf(context), copy: undefined };
    if (request.op === "brief") return engine.look((view, now) => brief(view, caller, now));
    if (request.op === "end") {
      const command = { ...request, ...caller };
      const isNeeded = await engine.look((view, now) => endsAnything(view, command, now));
      return isNeeded ? engine.run(end, command) : verdictFor(command, engine.now());
    }
    const difference = engine.now() - (request.clock ?? engine.now());
    const skew = Math.abs(difference) < LEAST_SKEW_MS ? 0 : difference;
    const touches = request.touches.map((touch) => ({
      ...touch,
      ...targetAt(workspace, touch.path),
      replaces: touch.replaces && touch.replaces + skew,
    }));
    const command = { ...request, ...caller, touches };
    return request.op === "write"
      ? engine.run(write, command)
      : engine.look((view, now) => findBlockers(view, command, now));
  },
});

export function askGate(
  workspace: Workspace,
  { actor, asFamily }: Caller,
  server: ServerAddress,
  request: GateRequest,
): Promise<Verdict> {
  const sent = "touches" in request ? { ...request, clock: Date.now() } : request;
  return performOnce(gate, sent, { workspace, server, caller: { actor, asFamily } });
}
