/** Why a change was not made, in the page's words. The server's own speak of flags and fields, and in UTC. */
import { parseDuration, withoutSpaces } from "../../../core/duration.js";
import { badInput, KiwiError, messageOf } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim } from "../../../core/model.js";
import { timeLeft } from "../../../core/time.js";
import { count, number, when } from "./words.js";

const NO_PATTERNS = "Patterns such as * cannot be claimed. Give a folder, which covers all that is in it.";

/** By the server's fixed text for it. */
const BAD_INPUT: Record<string, string> = {
  "actor is required": "Give your name.",
  "actor is too long": `Your name can have ${LIMITS.actorLength} characters at most.`,
  "invalid actor": "Your name has a character that cannot be shown.",
  "note is too long": `A note can have ${number(LIMITS.noteLength)} characters at most.`,
  "path is outside the workspace": "That path is outside this project.",
  "path is in another repository": "That path is in another repository, which has its own claims.",
  "path is reserved": "Nothing in .git or .kiwi/state can be claimed.",
  "path is too long": "That path is too long.",
  "invalid path": "No file can have that path.",
  "a path is not a glob": NO_PATTERNS,
  "invalid resource": "Give the resource a name, such as db:test.",
  "resource name is too long": `A resource's name can have ${LIMITS.resourceLength} characters at most.`,
};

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
      if (/[*?]/.test(path)) return NO_PATTERNS;
      return path === path.trim()
        ? `There is no ${path}. Check the spelling, or tick “It does not exist yet”.`
        : `There is no “${path}”, with a space at its start or end.`;
    case "not_holder":
    case "lease_lost":
      return `That claim on ${path} has already ended. Nothing was changed.`;
    case "unavailable":
      return `The store takes no changes${detail ? `: ${detail}` : ""}.`;
    default:
      return BAD_INPUT[error.summary] ?? error.message;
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
