/**
 * A call whose warm process dies is judged again, and must then get the same answer. So there, what is told or refused
 * only once is marked as such after the answer has been delivered.
 */

let deferred: (() => void)[] | undefined;

/** Gives the result of `work`, and a function that does what was deferred. One call at a time. */
export async function deferring<T>(work: () => Promise<T>): Promise<[T, () => void]> {
  const steps: (() => void)[] = [];
  deferred = steps;
  try {
    return [await work(), () => steps.forEach((step) => void step())];
  } finally {
    deferred = undefined;
  }
}

/** False if nothing is being deferred, and the caller must take the step now. */
export function defer(step: () => void): boolean {
  deferred?.push(step);
  return deferred !== undefined;
}
