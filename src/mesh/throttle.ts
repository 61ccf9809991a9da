import { KiwiError } from "../core/errors.js";
import { span } from "../core/time.js";
import type { MeshLimits } from "./limits.js";
import { SlidingWindow } from "./sliding-window.js";

/** The kinds of call that have a limit of their own. */
export type Pace = "claim" | "release";

export class Throttled extends KiwiError {
  readonly kind: Pace | "call";
  readonly details: { limit: number; windowSeconds: number; retryAfterSeconds: number };

  constructor(kind: Pace | "call", { limit, lengthMs }: SlidingWindow, delayMs: number) {
    super("at_capacity", `too many ${kind}s`, {
      detail: `the limit is ${limit} in ${lengthMs / 60_000} minutes. Try again in ${span(delayMs)}`,
    });
    this.kind = kind;
    this.details = { limit, windowSeconds: lengthMs / 1000, retryAfterSeconds: Math.ceil(delayMs / 1000) };
  }
}

/** Mesh's rate limits, which each server keeps in its own memory. */
export class Throttle {
  readonly #windows: Record<Pace | "call", SlidingWindow>;

  constructor(limits: MeshLimits) {
    this.#windows = {
      call: new SlidingWindow(limits.calls_per_hour, 3_600_000),
      claim: new SlidingWindow(limits.claims_per_5m, 5 * 60_000),
      release: new SlidingWindow(limits.releases_per_5m, 5 * 60_000),
    };
  }

  get callsPerHour(): number {
    return this.#windows.call.limit;
  }

  /** Counts a call and returns how many are left this hour. One that is turned away is not counted, so waiting works. */
  pass(agent: string, pace: Pace | undefined, now: number): number {
    this.#requireRoom("call", agent, now);
    if (pace) {
      this.#requireRoom(pace, agent, now);
      this.#windows[pace].count(agent, now);
    }
    return this.#windows.call.count(agent, now);
  }

  #requireRoom(kind: Pace | "call", agent: string, now: number): void {
    const delayMs = this.#windows[kind].delayFor(agent, now);
    if (delayMs > 0) throw new Throttled(kind, this.#windows[kind], delayMs);
  }
}
