import { KiwiError } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { claimOrWait, stopWaiting, type WaitCommand } from "../core/wait.js";
import { WAITER_PREFIX } from "../core/waiters.js";
import { sleep, WOKEN } from "../sleep.js";
import type { Entry, Store } from "../store/store.js";
import { Engine } from "./engine.js";
import type { CallOptions } from "./operation.js";

const OVERSLEPT_MS = 250;

/** The waits on one store share a listener, so that a commit costs no more for each of them. */
const waitsByStore = new WeakMap<Store, { wakeByKey: Map<string, () => void>; unfollow(): void }>();

/** Stays in the queue until the paths are granted, the time is up or `signal` aborts. */
export async function waitForClaim(
  engine: Engine,
  claim: Omit<WaitCommand, "id" | "deadline">,
  waitMs: number,
  { signal, onWait }: CallOptions,
): Promise<Claim[]> {
  const command: WaitCommand = { ...claim, id: crypto.randomUUID(), deadline: engine.now() + waitMs };
  let alarm = new AbortController();
  const wake = (): void => alarm.abort(WOKEN);
  const unfollow = onLeavingQueue(engine.store, command.id, wake);
  signal?.addEventListener("abort", wake);
  try {
    for (;;) {
      signal?.throwIfAborted();
      alarm = new AbortController();
      const reply = await engine.run(claimOrWait, command);
      if (Array.isArray(reply)) return reply;
      command.place = reply.place;
      onWait?.(reply.obstacles);
      await sleep(reply.askAgainAt - engine.now(), alarm.signal);
      // After a freeze, timers fire before sockets are read. The client may have left for another server meanwhile.
      if (engine.now() - reply.askAgainAt > OVERSLEPT_MS) await sleep(OVERSLEPT_MS, signal);
    }
  } catch (error) {
    // A refusal has left the queue already. If leaving fails, its entry lapses by itself.
    // Leaving takes no rights, since the caller's token may just have ended.
    const unchecked = new Engine(engine.store, engine.now);
    if (signal?.aborted || !(error instanceof KiwiError)) await unchecked.run(stopWaiting, command).catch(() => {});
    throw error;
  } finally {
    signal?.removeEventListener("abort", wake);
    unfollow();
  }
}

/** Calls `wake` when the waiter's record goes, or may have gone. Returns a function that stops. */
function onLeavingQueue(store: Store, id: string, wake: () => void): () => void {
  const wakeByKey = waitsByStore.get(store)?.wakeByKey ?? new Map<string, () => void>();
  const listener = (entry: Entry | "gap"): void => {
    if (entry === "gap") for (const wakeOne of wakeByKey.values()) wakeOne();
    else for (const [key, value] of entry.changes) if (value === null) wakeByKey.get(key)?.();
  };
  const unfollow = waitsByStore.get(store)?.unfollow ?? store.follow(listener);
  waitsByStore.set(store, { wakeByKey, unfollow });
  wakeByKey.set(WAITER_PREFIX + id, wake);
  return () => {
    wakeByKey.delete(WAITER_PREFIX + id);
    if (wakeByKey.size > 0) return;
    waitsByStore.delete(store);
    unfollow();
  };
}
