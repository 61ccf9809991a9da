import { DELEGATION, WrongRole } from "../../auth/permissions.js";
import type { ErrorCode, KiwiError } from "../../core/errors.js";
import { json, STATUS } from "../../server/reply.js";
import { LedgerStale } from "../rules/ledger.js";
import { Throttled } from "../throttle.js";
import { FilesHeld } from "./conflicts.js";

const CODES: Record<ErrorCode, string> = {
  bad_input: "VALIDATION_ERROR",
  too_large: "VALIDATION_ERROR",
  unauthorized: "UNAUTHORIZED",
  forbidden: "FORBIDDEN",
  not_holder: "FORBIDDEN",
  not_found: "NOT_FOUND",
  conflict: "CONFLICT",
  deadlock: "CONFLICT",
  lease_lost: "CONFLICT",
  at_capacity: "RATE_LIMITED",
  unavailable: "UNAVAILABLE",
};

/** For a limit of the whole server, of which nobody can say when it will ease. */
const RETRY_SECONDS = 60;

const ROLE_DETAILS = {
  guidance: DELEGATION,
  requiredRole: "generator",
  actualRole: "orchestrator",
  delegationPattern: [
    "POST /api/mesh/session with a subAgentName",
    "Start the sub-agent with data.token",
    "The sub-agent claims, works and hands off",
  ],
  recovery: {
    action: "mint_sub_agent_session",
    endpoint: "POST /api/mesh/session",
    message: "Mint a generator sub-agent session, and claim with its token.",
  },
};

interface Particulars {
  code?: string;
  details?: { retryAfterSeconds?: number; [name: string]: unknown };
}

export function inMeshWords(error: KiwiError | undefined): Response {
  if (!error) return json({ error: { code: "INTERNAL_ERROR", message: "internal error", details: {} } }, 500);
  const { code = CODES[error.code], details = {} } = particularsOf(error);
  // Mesh has one status for every body that it will not take.
  const status = error.code === "too_large" ? 400 : STATUS[error.code];
  const response = json({ error: { code, message: error.message, details } }, status);
  if (status === 429) response.headers.set("retry-after", String(details.retryAfterSeconds ?? RETRY_SECONDS));
  return response;
}

function particularsOf(error: KiwiError): Particulars {
  if (error instanceof FilesHeld) return { details: { conflicts: error.conflicts } };
  if (error instanceof WrongRole) return { details: ROLE_DETAILS };
  if (error instanceof LedgerStale) return { code: "LEDGER_STALE", details: { retryAfterSeconds: 1 } };
  if (error instanceof Throttled) {
    return { code: error.kind === "call" ? "RATE_LIMITED" : "BACKPRESSURE", details: error.details };
  }
  return { details: { requiredScope: error.facts.required_scope } };
}
