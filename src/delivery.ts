/**
 * A call whose warm process dies is judged again, and must then get the same answer. So there, what is told or refused
 * only once is marked as such after the answer has been delivered.
 */

let heldBack: (() => void)[] | undefined;

/** Gives the result of `work`, and a function that does what was held back. One call at a time. */
export async function holdingBack<T>(work: () => Promise<T>): Promise<[T, () => void]> {
  const steps: (() => void)[] = [];
  heldBack = steps;
  try {
    return [await work(), () => steps.forEach((step) => void step())];
  } finally {
    heldBack = undefined;
  }
}

/** False if nothing is being held back, and the caller must take the step now. */
export function holdBack(step: () => void): boolean {
  heldBack?.push(step);
  return heldBack !== undefined;
}
