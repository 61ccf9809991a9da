/** Why a change was not made, in the page's words. The server's own speak of flags and fields, and in UTC. */
import { parseDuration, withoutSpaces } from "../../../core/duration.js";
import { badInput, KiwiError, messageOf } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim } from "../../../core/model.js";
import { timeLeft } from "../../../core/time.js";
import { count, when } from "./words.js";

/** Milliseconds in what the person typed, such as `1h 30m`. */
export function durationFrom(text: string): number {
  const ms = parseDuration(withoutSpaces(text).toLowerCase());
  if (ms === undefined) throw badInput("Give a length of time such as 45m, 2h or 1h 30m.");
  if (ms <= 0) throw badInput("Give a length of time that is more than zero.");
  if (ms > LIMITS.leaseMs) throw badInput("A claim can last for 24 hours at most.");
  return ms;
}

export function problemWith(path: string, error: unknown, now: number): string {
  if (!(error instanceof KiwiError)) {
    return `No answer from the server (${messageOf(error)}). The change to ${path} may still have been made.`;
  }
  const { conflicts = [], detail, required_scope } = error.facts;
  if (required_scope) return `This takes a token with the scope ${required_scope}.`;
  switch (error.code) {
    case "conflict":
      return obstacles(conflicts, now);
    case "not_found":
      return path === path.trim()
        ? `There is no ${path}. Check the spelling, or tick “It does not exist yet”.`
        : `There is no “${path}”, with a space at its start or end.`;
    case "not_holder":
    case "lease_lost":
      return `That claim on ${path} has already ended. Nothing was changed.`;
    case "unavailable":
      return `The store takes no changes${detail ? `: ${detail}` : ""}.`;
    default:
      return error.message;
  }
}

function obstacles([first, ...others]: Claim[], now: number): string {
  if (!first) return "It is held.";
  const { path, claimed_by, expires_at, note, status } = first;
  if (status === "waiting") return `${path} goes next to ${claimed_by}, who is waiting for it.`;
  const held = `${path} is held by ${claimed_by} until ${when(expires_at, now)} (${timeLeft(first, now)} left)`;
  const more = others.length > 0 ? ` Also in the way: ${count(others.length, "other claim")}.` : "";
  return `${held}${note ? `: “${note}”` : ""}.${more}`;
}
