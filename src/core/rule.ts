import { type Draft, LEASE_PREFIX } from "../store/store.js";
import type { KiwiError } from "./errors.js";
import { sweepInPassing } from "./sweep.js";
import { settleDueWaiters, settleWaitersFor } from "./wait.js";
import { hasWaiters, keptByTurn, WAITER_PREFIX, type WaiterRecord } from "./waiters.js";

/**
 * A rule reads and writes a draft and nothing else: no I/O and no clock.
 * It returns a refusal, so that what it recorded is kept. If it throws, its changes are dropped.
 */
export type Rule<Command, Reply> = (draft: Draft, command: Command, now: number) => Reply | KiwiError;

/** Waiters are served before a command, so that it cannot slip ahead of them, and after it, with what it freed. */
export function decide<Command, Reply>(
  draft: Draft,
  rule: Rule<Command, Reply>,
  command: Command,
  now: number,
): Reply | KiwiError {
  sweepInPassing(draft, now);
  settleDueWaiters(draft, now);
  if (!hasWaiters(draft)) return rule(draft, command, now);
  const changed = new Set<string>();
  const reply = rule(noting(draft, changed, now), command, now);
  settleWaitersFor(draft, [...changed], now);
  return reply;
}

/** A draft that collects the paths on which a lease changed, or which a waiter gave up by leaving the queue. */
function noting(draft: Draft, changed: Set<string>, now: number): Draft {
  return {
    get: (key) => draft.get(key),
    scan: (prefix) => draft.scan(prefix),
    emit: (event) => draft.emit(event),
    put(key, value) {
      const leaver = value === null && key.startsWith(WAITER_PREFIX) && (draft.get(key) as WaiterRecord | undefined);
      if (leaver) for (const target of keptByTurn(draft, leaver, now)) changed.add(target.key);
      else if (key.startsWith(LEASE_PREFIX)) changed.add(key.slice(LEASE_PREFIX.length));
      draft.put(key, value);
    },
  };
}
