/** Which calls may be made again when it is not known whether a server carried them out. */
import { waitMs } from "../../rules/duration.js";
import type { Call } from "./transport.js";

const QUESTIONS = ["api/kiwi/check", "api/kiwi/refactor/plan"];

export function changesNothing({ method, path }: Call): boolean {
  return method === "GET" || QUESTIONS.includes(path);
}

/**
 * A second claim is a renewal, and a hold's release touches only what that hold took. Any other release, a transfer or a
 * move would be refused because of its own first success, or would act on claims that were made since.
 */
export function isRepeatable(call: Call): boolean {
  // A hook that gets no answer lets the edit through, which is worse than the loss of a notice that is given once.
  if (changesNothing(call) || call.path === "api/kiwi/gate") return true;
  return call.path === "api/kiwi/claims" && (call.method === "POST" || Boolean((call.body as { hold?: string }).hold));
}

/** The call as it should be made after this long: a claim waits only for what is left of its time. */
export function resumed(call: Call, elapsedMs: number): Call {
  const wait = (call.body as { wait?: string } | undefined)?.wait;
  if (!wait) return call;
  const patienceMs = Math.max(0, waitMs(wait) - elapsedMs);
  return { ...call, patienceMs, body: { ...call.body, wait: `${patienceMs}ms` } };
}
