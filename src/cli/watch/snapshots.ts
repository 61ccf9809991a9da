import type { ListFilter } from "../../client/claims.js";
import type { Client } from "../../client/client.js";
import { messageOf } from "../../core/errors.js";
import type { Claim, Waiter } from "../../core/model.js";
import { isLive } from "../../core/time.js";
import { elapsedMs, sleep } from "../../sleep.js";

const BEAT_MS = 1000;
const SHORTEST_PAUSE_MS = 50;
/** However many claims there are, and however fast they change, listing them takes a fifth of the time at most. */
const PAUSE_PER_MS_OF_WORK = 4;

export interface Snapshot {
  claims: Claim[];
  resources: Claim[];
  waiters: Waiter[];
  /** Why it could not be brought up to date. The rest is then what was last known. */
  problem?: string;
}

/** How things stand: now, after each change, and every second. Only a failure of the first look is thrown. */
export async function* snapshots(source: Client, filter: ListFilter, signal: AbortSignal): AsyncGenerator<Snapshot> {
  const ended = new AbortController();
  let changed = new AbortController();
  let isFollowing = false;
  let last: Snapshot | undefined;

  const follow = async (): Promise<void> => {
    const events = await source.events({ signal: ended.signal });
    const relay = async (): Promise<void> => {
      for await (const _ of events) changed.abort();
    };
    isFollowing = true;
    // If the stream fails, the next listing fails too, and reports why.
    relay()
      .catch(() => {})
      .finally(() => (isFollowing = false));
  };

  const look = async (): Promise<Snapshot> => {
    const known = isFollowing && !changed.signal.aborted && !last?.problem ? last?.claims : undefined;
    changed = new AbortController();
    if (!isFollowing) await follow();
    // With no server running, a claim runs out and a killed waiter leaves without an event.
    const claims = known?.every((claim) => isLive(claim, source.now())) ? known : await source.list(filter);
    return { claims, resources: filter.under ? [] : await source.resources(filter), waiters: await source.waiters() };
  };

  const outdated = (error: unknown): Snapshot => {
    if (!last) throw error;
    return { ...last, problem: messageOf(error) };
  };

  const wake = (): void => changed.abort();
  signal.addEventListener("abort", wake);
  try {
    while (!signal.aborted) {
      const started = elapsedMs();
      last = await look().catch(outdated);
      yield last;
      const pause = last.problem ? 0 : (elapsedMs() - started) * PAUSE_PER_MS_OF_WORK;
      await Promise.all([sleep(Math.max(SHORTEST_PAUSE_MS, pause), signal), sleep(BEAT_MS, changed.signal)]);
    }
  } finally {
    ended.abort();
  }
}
