import type { Draft } from "../store/store.js";
import type { KiwiError } from "./errors.js";
import { sweepInPassing } from "./sweep.js";
import { settleWaiters } from "./waiters.js";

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
  settleWaiters(draft, now);
  const reply = rule(draft, command, now);
  settleWaiters(draft, now);
  return reply;
}
