import type { Claim } from "./model.js";

/** Formatting a date is slow, and nearly every call is for one of a few seconds. */
const recentStamps = new Map<number, string>();

/** RFC 3339 in UTC, rounded down to the second. Stamps sort as their times do. */
export function stamp(ms: number): string {
  const second = Math.floor(ms / 1000);
  let text = recentStamps.get(second);
  if (text === undefined) {
    if (recentStamps.size > 64) recentStamps.clear();
    text = `${new Date(second * 1000).toISOString().slice(0, -5)}Z`;
    recentStamps.set(second, text);
  }
  return text;
}

export function expiryAfter(now: number, durationMs: number): string {
  return stamp(now + Math.ceil(durationMs / 1000) * 1000);
}

/** A lease lasts through the second that it shows, so rounding never makes it shorter than was asked. */
export function isLive(claim: Claim, now: number): boolean {
  return claim.expires_at >= stamp(now);
}

/** The first millisecond at which the lease is over. */
export function endOf(claim: Pick<Claim, "expires_at">): number {
  return Date.parse(claim.expires_at) + 1000;
}

/** A length of time for people: `45s`, `9m 05s`, `2h 10m`. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const twoDigits = (value: number): string => String(value).padStart(2, "0");
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${twoDigits(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

export function timeLeft(claim: Claim, now: number): string {
  return span(Date.parse(claim.expires_at) - now);
}
