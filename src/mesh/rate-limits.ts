/** Mesh's rate limits, which each server keeps in its own memory. */
import * as v from "valibot";
import { badInput, KiwiError } from "../core/errors.js";
import { span } from "../core/time.js";

/** Calls close in time share a bucket, so that an agent's memory does not grow with its limit. */
const BUCKETS = 300;
const MOST_AGENTS = 10_000;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(1));

const schema = v.strictObject({
  claims_per_5m: v.optional(count, 45),
  releases_per_5m: v.optional(count, 30),
  calls_per_hour: v.optional(count, 1500),
});

type MeshLimits = v.InferOutput<typeof schema>;

/** From the `mesh` key of `.kiwi/config.json`. */
function meshLimits(config: unknown): MeshLimits {
  const result = v.safeParse(schema, config ?? {});
  if (result.success) return result.output;
  const names = Object.keys(schema.entries).join(", ");
  throw badInput(
    "invalid config",
    `.kiwi/config.json: expected mesh to hold whole numbers from 1 under ${names}, got ${JSON.stringify(config)}`,
  );
}

/** The kinds of call that have a limit of their own. */
export type LimitedCall = "claim" | "release";

export class Throttled extends KiwiError {
  readonly kind: LimitedCall | "call";
  readonly details: { limit: number; windowSeconds: number; retryAfterSeconds: number };

  constructor(kind: LimitedCall | "call", { limit, lengthMs }: SlidingWindow, delayMs: number) {
    super("at_capacity", `too many ${kind}s`, {
      detail: `the limit is ${limit} in ${lengthMs / 60_000} minutes. Try again in ${span(delayMs)}`,
    });
    this.kind = kind;
    this.details = { limit, windowSeconds: lengthMs / 1000, retryAfterSeconds: Math.ceil(delayMs / 1000) };
  }
}

export class Throttle {
  readonly #windows: Record<LimitedCall | "call", SlidingWindow>;

  constructor(config: unknown) {
    const limits = meshLimits(config);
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
  pass(agent: string, pace: LimitedCall | undefined, now: number): number {
    this.#requireRoom("call", agent, now);
    if (pace) {
      this.#requireRoom(pace, agent, now);
      this.#windows[pace].count(agent, now);
    }
    return this.#windows.call.count(agent, now);
  }

  #requireRoom(kind: LimitedCall | "call", agent: string, now: number): void {
    const delayMs = this.#windows[kind].delayFor(agent, now);
    if (delayMs > 0) throw new Throttled(kind, this.#windows[kind], delayMs);
  }
}

interface Usage {
  total: number;
  /** Oldest first. A bucket leaves the window with its last call. */
  buckets: { lastAt: number; calls: number }[];
}

/** Counts each agent's calls in the latest stretch of time. */
export class SlidingWindow {
  readonly limit: number;
  readonly lengthMs: number;
  /** Two generations of agents. When the newer is full, whoever has not called since it was started is forgotten. */
  #recent = new Map<string, Usage>();
  #earlier = new Map<string, Usage>();

  constructor(limit: number, lengthMs: number) {
    this.limit = limit;
    this.lengthMs = lengthMs;
  }

  /** How long until the agent may call: 0 if it may now. */
  delayFor(agent: string, now: number): number {
    const { total, buckets } = this.#usageOf(agent, now);
    return total < this.limit ? 0 : (buckets[0]?.lastAt ?? now) + this.lengthMs - now;
  }

  /** Counts a call, and returns how many are left. */
  count(agent: string, now: number): number {
    const usage = this.#usageOf(agent, now);
    const last = usage.buckets.at(-1);
    if (last && this.#bucketAt(last.lastAt) === this.#bucketAt(now)) {
      last.lastAt = now;
      last.calls++;
    } else {
      usage.buckets.push({ lastAt: now, calls: 1 });
    }
    return this.limit - ++usage.total;
  }

  #bucketAt(time: number): number {
    return Math.floor((time * BUCKETS) / this.lengthMs);
  }

  #usageOf(agent: string, now: number): Usage {
    const usage = this.#recent.get(agent) ?? this.#bringForward(agent);
    const { buckets } = usage;
    // Calls that seem to lie ahead, after the clock was set back, must not lock the agent out for that long.
    while (buckets[0] && Math.abs(now - buckets[0].lastAt) >= this.lengthMs) usage.total -= buckets.shift()?.calls ?? 0;
    return usage;
  }

  #bringForward(agent: string): Usage {
    const usage = this.#earlier.get(agent) ?? { total: 0, buckets: [] };
    if (this.#recent.size >= MOST_AGENTS) [this.#earlier, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(agent, usage);
    return usage;
  }
}
