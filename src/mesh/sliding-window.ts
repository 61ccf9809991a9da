/** Calls close in time share a bucket, so that an agent's memory does not grow with its limit. */
const BUCKETS = 300;
const MOST_AGENTS = 10_000;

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
