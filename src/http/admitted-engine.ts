import { Engine } from "../claims/engine.js";
import { end } from "../rules/gate/end.js";
import { leasesAt } from "../rules/leases.js";
import { listClaims } from "../rules/queries.js";
import { type ReleaseCommand, release } from "../rules/release.js";
import type { Rule } from "../rules/rule.js";
import { isLive } from "../rules/time.js";
import { guardianOf } from "../rules/tokens.js";
import { stopWaiting } from "../rules/wait.js";
import type { View } from "../store/store.js";
import { requireStanding, requireStandingForFamily } from "./access.js";
import { type Admitted, requireScope } from "./rights.js";

/**
 * Checks a caller's right to a change in the commit that makes it. That costs no read of the store, and a token that
 * another process creates or revokes counts from the very next commit.
 */
export class AdmittedEngine extends Engine {
  readonly #caller: Admitted;

  constructor({ store, now }: Engine, caller: Admitted) {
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
    return leases.some((lease) => isLive(lease, now) && guardianOf(view, lease.claimed_by, now));
  }
}
