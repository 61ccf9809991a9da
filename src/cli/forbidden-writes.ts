/** Says how to go on when the system forbids what a command must do, as an agent's sandbox does. */
import { isSystemError, KiwiError, messageOf } from "../core/errors.js";

/** In Node's words and in git's. Linux sandboxes give the first error, and macOS's the second. */
const FORBIDDEN = /\bEROFS\b|Read-only file system|\bEPERM\b|Operation not permitted/;
const WAY_ON = "If this shell is in a sandbox, ask for approval to run the command outside the sandbox";

/** For a failure that a command reports in its output. */
export function wayOnFrom(reasons: string[]): string[] {
  return reasons.some((reason) => FORBIDDEN.test(reason)) ? [WAY_ON] : [];
}

export function withWayOn(error: unknown): unknown {
  if (!FORBIDDEN.test(messageOf(error))) return error;
  if (error instanceof KiwiError) {
    const detail = error.facts.detail ? `${error.facts.detail.replace(/\.$/, "")}. ${WAY_ON}` : WAY_ON;
    return new KiwiError(error.code, error.summary, { ...error.facts, detail });
  }
  if (!isSystemError(error)) return error;
  return new KiwiError("unavailable", "not allowed here", { detail: `${messageOf(error)}. ${WAY_ON}` });
}
