import { type ErrorCode, KiwiError } from "../core/errors.js";
import type { Service } from "./service.js";

export const STATUS: Record<ErrorCode, number> = {
  bad_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_holder: 403,
  not_found: 404,
  conflict: 409,
  deadlock: 409,
  lease_lost: 409,
  too_large: 413,
  at_capacity: 429,
  unavailable: 503,
};

export function json(body: unknown, status = 200): Response {
  return new Response(JSON.stringify(body), { status, headers: { "content-type": "application/json" } });
}

/** How an API words a refusal. `undefined` stands for a failure of the server's own, of which the caller learns nothing. */
export type Wording = (error: KiwiError | undefined) => Response;

export function errorReply(service: Service, error: unknown, word: Wording = inKiwiWords): Response {
  const refusal = error instanceof KiwiError ? error : undefined;
  if (!refusal || refusal.code === "unavailable") service.options.onProblem?.(refusal?.cause ?? error);
  const response = word(refusal);
  if (response.status === 401) response.headers.set("www-authenticate", 'Bearer realm="kiwi"');
  return response;
}

function inKiwiWords(error: KiwiError | undefined): Response {
  if (!error) return json({ error: "internal error" }, 500);
  const inTheWay = STATUS[error.code] === 409 ? error.facts.conflicts?.[0] : undefined;
  return json({ ...error.toJSON(), active_claim: inTheWay }, STATUS[error.code]);
}
