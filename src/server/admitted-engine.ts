import { type Principal, requireScope } from "../auth/permissions.js";
import { tokenOwnerOf } from "../auth/tokens.js";
import { Engine } from "../client/engine.js";
import { leasesAt } from "../core/leases.js";
import { listClaims } from "../core/queries.js";
import { type ReleaseCommand, release } from "../core/release.js";
import type { Rule } from "../core/rule.js";
import { isLive } from "../core/time.js";
import { stopWaiting } from "../core/wait.js";
import { end } from "../edits/gate/end.js";
import type { View } from "../store/store.js";
import { requireStanding, requireStandingForFamily } from "./access.js";

/**
 * Checks a caller's right to a change in the commit that makes it. That costs no read of the store, and a token that
 * another process creates or revokes counts from the very next commit.
 */
export class AdmittedEngine extends Engine {
  readonly #caller: Principal;

  constructor({ store, now }: Engine, caller: Principal) {
    super(store, now);
    this.#caller = caller;
  }

  override run<Command, Reply>(rule: Rule<Command, Reply>, command: Command): Promise<Reply> {
    return super.run<Command, Reply>((draft, given, now) => {
      this.#check(draft, rule, given, now);
      return rule(draft, given, now);
    }, command);
  }

  #check(view: View, rule: unknown, command: unknown, now: number): void {
    // Even a caller whose token has just ended may leave the line.
    if (rule === stopWaiting) return;
    requireScope(this.#caller, "write:claim");
    requireStanding(view, this.#caller, now);
    if (this.#caller.asFamily || rule === end) requireStandingForFamily(view, this.#caller, now);
    if (rule === release && this.#needsAdmin(view, command as ReleaseCommand, now)) requireScope(this.#caller, "admin");
  }

  /** A caller without a token may force those who have none either. */
  #needsAdmin(view: View, { force, targets }: ReleaseCommand, now: number): boolean {
    if (!force) return false;
    if (this.#caller.token) return true;
    const leases = targets === "all" ? listClaims(view, {}, now) : targets.flatMap(({ key }) => leasesAt(view, key));
    return leases.some((lease) => isLive(lease, now) && tokenOwnerOf(view, lease.claimed_by, now));
  }
}
