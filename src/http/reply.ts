import { type ErrorCode, KiwiError } from "../errors.js";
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

export function errorReply(service: Service, error: unknown): Response {
  if (!(error instanceof KiwiError) || error.code === "unavailable") service.options.onProblem?.(error);
  if (!(error instanceof KiwiError)) return json({ error: "internal error" }, 500);
  const inTheWay = STATUS[error.code] === 409 ? error.facts.conflicts?.[0] : undefined;
  return json({ ...error.toJSON(), active_claim: inTheWay }, STATUS[error.code]);
}
