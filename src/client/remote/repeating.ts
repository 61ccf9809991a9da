/** Which calls may be made again when it is not known whether a server carried them out. */
import { waitMs } from "../../core/duration.js";
import type { Call } from "./transport.js";

const QUESTIONS = ["api/kiwi/check", "api/kiwi/refactor/plan"];
/** A hook's second call may miss a notice that is given once, but with no answer it would let any edit through. */
const CLAIMING = ["api/kiwi/claims", "api/kiwi/begin", "api/kiwi/gate"];

export function changesNothing({ method, path }: Call): boolean {
  return method === "GET" || QUESTIONS.includes(path);
}

/**
 * A second claim is a renewal, and a hold's release touches only what that hold took. Any other release, a transfer or a
 * move would be refused because of its own first success, or would act on claims that were made since.
 */
export function isRepeatable(call: Call): boolean {
  if (call.method === "DELETE") return Boolean((call.body as { hold?: string } | undefined)?.hold);
  return changesNothing(call) || CLAIMING.includes(call.path);
}

/** The call as it should be made after this long: a claim waits only for what is left of its time. */
export function resumed(call: Call, elapsedMs: number): Call {
  const wait = (call.body as { wait?: string } | undefined)?.wait;
  if (!wait) return call;
  const patienceMs = Math.max(0, waitMs(wait) - elapsedMs);
  return { ...call, patienceMs, body: { ...call.body, wait: `${patienceMs}ms` } };
}
