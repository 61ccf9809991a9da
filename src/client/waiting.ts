import { KiwiError } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { claimOrWait, stopWaiting, type WaitCommand } from "../core/wait.js";
import { WAITER_PREFIX } from "../core/waiters.js";
import { sleep, WOKEN } from "../sleep.js";
import { Engine } from "./engine.js";
import type { CallOptions } from "./operation.js";

const OVERSLEPT_MS = 250;

/** Stays in line until the paths are granted, the time is up or `signal` aborts. */
export async function waitForClaim(
  engine: Engine,
  claim: Omit<WaitCommand, "id" | "deadline">,
  waitMs: number,
  { signal, onWait }: CallOptions,
): Promise<Claim[]> {
  const command: WaitCommand = { ...claim, id: crypto.randomUUID(), deadline: engine.now() + waitMs };
  const ownKey = WAITER_PREFIX + command.id;
  let alarm = new AbortController();
  const wake = (): void => alarm.abort(WOKEN);
  const unfollow = engine.store.follow((entry) => {
    if (entry === "gap" || entry.changes.some(([key, value]) => value === null && key === ownKey)) wake();
  });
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
    // A refusal has left the line already. If leaving fails, the place lapses by itself.
    // Leaving takes no rights, since the caller's token may just have ended.
    const unchecked = new Engine(engine.store, engine.now);
    if (signal?.aborted || !(error instanceof KiwiError)) await unchecked.run(stopWaiting, command).catch(() => {});
    throw error;
  } finally {
    signal?.removeEventListener("abort", wake);
    unfollow();
  }
}
