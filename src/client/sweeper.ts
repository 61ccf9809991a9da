import { COUNTERS_KEY, type Counters, countersOf } from "../core/counters.js";
import { sweep } from "../core/sweep.js";
import { endOf } from "../core/time.js";
import type { Engine } from "./engine.js";

/** Keeps one sweep from holding up requests. */
const MOST_PER_SWEEP = 2000;
/** Timers stand still while the machine sleeps, and know nothing of a clock that is set. */
const LONGEST_SLEEP_MS = 60_000;
const RETRY_MS = 1000;

/** Sleeps until the next expiry, then sweeps. Returns a function that stops it. */
export function startSweeper(engine: Engine): () => void {
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;
  let plannedFor: string | undefined;

  const wakeIn = (ms: number): void => {
    clearTimeout(timer);
    if (!isStopped) timer = setTimeout(wake, Math.min(ms, LONGEST_SLEEP_MS)).unref();
  };
  const wake = async (): Promise<void> => {
    try {
      plannedFor = await engine.look((view) => countersOf(view).firstExpiry);
      if (plannedFor === undefined) return;
      const dueAt = endOf({ expires_at: plannedFor });
      if (dueAt <= engine.now()) await engine.run(sweep, { most: MOST_PER_SWEEP });
      wakeIn(dueAt - engine.now());
    } catch {
      wakeIn(RETRY_MS);
    }
  };
  const unfollow = engine.store.follow((entry) => {
    if (entry === "gap") return wakeIn(0);
    const { firstExpiry } = (entry.changes.find(([key]) => key === COUNTERS_KEY)?.[1] ?? {}) as Partial<Counters>;
    if (!firstExpiry || (plannedFor && plannedFor <= firstExpiry)) return;
    plannedFor = firstExpiry;
    wakeIn(0);
  });
  wakeIn(0);
  return () => {
    isStopped = true;
    clearTimeout(timer);
    unfollow();
  };
}
