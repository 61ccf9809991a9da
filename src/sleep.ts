/** A reason for an abort that nobody reads. Without one, Node spends a tenth of a millisecond making an error. */
export const WOKEN = "woken";

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
}

/** Blocks the whole process, for code that cannot be asynchronous. */
export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Milliseconds on a clock that nobody can set. */
export function elapsedMs(): number {
  return process.uptime() * 1000;
}
