/** What the schemas of operations are made of. An operation is handed this module, and does not import it. */
import * as v from "valibot";
import { LIMITS } from "../core/limits.js";
import {
  type Claim,
  type ClaimEvent,
  EVENT_OPS,
  type LedgerEntry,
  type LostLease,
  type Waiter,
} from "../core/model.js";
import { isResolved } from "../workspace/paths.js";

export {
  array,
  boolean,
  check,
  literal,
  looseObject,
  maxLength,
  nullable,
  number,
  object,
  optional,
  picklist,
  pipe,
  record,
  string,
  transform,
  variant,
} from "valibot";

/** A field that may be left out. */
export function maybe<T>(
  schema: v.GenericSchema<unknown, T>,
  description: string,
): v.OptionalSchema<v.GenericSchema<unknown, T>, undefined> {
  return v.optional(v.pipe(schema, v.description(description)));
}

export function text(most: number): v.GenericSchema<string> {
  return v.pipe(v.string(), v.maxLength(most, `the limit is ${most} characters`));
}

export const integer = v.pipe(v.number(), v.integer());
export const time = v.pipe(v.string(), v.isoTimestamp());
/** A whole number in a query. */
export const count = v.pipe(
  v.string(),
  v.regex(/^\d*$/, "expected a whole number"),
  v.transform((digits) => (digits ? Number(digits) : undefined)),
);

export const path = v.pipe(v.string(), v.description("From the workspace root. Never a glob."));
export const resolvedPath = v.pipe(v.string(), v.check(isResolved, "expected a path as a claim would show it"));
export const paths = v.array(v.string());
export const TOO_MANY_PATHS = `the limit is ${LIMITS.pathsPerRequest} paths`;
export const fewPaths = v.pipe(paths, v.maxLength(LIMITS.pathsPerRequest, TOO_MANY_PATHS));
export const resources = maybe(
  v.pipe(v.array(v.string()), v.maxLength(LIMITS.pathsPerRequest, `the limit is ${LIMITS.pathsPerRequest} resources`)),
  "Names of things that are no files, such as db:test.",
);
export const moves = v.array(v.object({ from: v.string(), to: v.string() }));

export const claimOptions = {
  lease_duration: maybe(v.string(), "A Go duration such as 45m, up to 24h. The default is 30m."),
  note: maybe(v.string(), "Why. Everyone who is refused sees it."),
  create: maybe(v.boolean(), "The path need not exist yet."),
  here: maybe(v.boolean(), "Claim in the caller's working copy only, and not in all of them."),
  wait: maybe(v.string(), "How long to wait for held paths: a Go duration, up to 1h."),
  fence: maybe(integer, "Renew only this very grant."),
  hold: maybe(text(64), "An id for a claim that the caller keeps renewing. It may then be shorter than min_lease."),
};

export const releaseOptions = {
  force: maybe(v.boolean(), "Free the paths whoever holds them. It goes on record."),
  fence: maybe(integer, "Release only this very grant."),
};

export const claim: v.GenericSchema<Claim> = v.object({
  path: v.string(),
  claimed_by: v.string(),
  claimed_at: time,
  expires_at: time,
  fence: integer,
  note: v.optional(v.string()),
  resource: v.optional(v.string()),
  copy: v.optional(v.string()),
  worktree: v.optional(v.string()),
  ticket: v.optional(v.string()),
  auto: v.optional(v.literal(true)),
  status: v.optional(v.picklist(["grace_period", "waiting"])),
});

export const claims = v.array(claim);

export const waiter: v.GenericSchema<Waiter> = v.object({
  id: v.string(),
  actor: v.string(),
  paths,
  resources: v.optional(paths),
  copy: v.optional(v.string()),
  since: time,
  until: time,
  blocked_by: claims,
});

export const ledgerEntry: v.GenericSchema<LedgerEntry> = v.object({
  id: integer,
  type: v.string(),
  content: v.string(),
  agentName: v.string(),
  createdAt: time,
  ticketId: v.optional(v.string()),
  files: v.optional(paths),
});

export const event: v.GenericSchema<ClaimEvent> = v.object({
  id: integer,
  op: v.picklist(EVENT_OPS),
  path: v.string(),
  actor: v.string(),
  at: time,
  resource: v.optional(v.string()),
  copy: v.optional(v.string()),
  worktree: v.optional(v.string()),
  wait_id: v.optional(v.string()),
  outcome: v.optional(v.picklist(["granted", "timeout", "left"])),
  waited_ms: v.optional(integer),
  claim: v.optional(claim),
  holder: v.optional(v.string()),
  forced: v.optional(v.literal(true)),
  guard: v.optional(v.literal(true)),
  to: v.optional(v.string()),
  from: v.optional(v.string()),
  detail: v.optional(v.string()),
  entry: v.optional(ledgerEntry),
});

const lost: v.GenericSchema<LostLease> = v.object({
  path: v.string(),
  actor: v.string(),
  fence: integer,
  at: time,
  how: v.picklist(["expired", "forced", "superseded", "transferred"]),
  by: v.optional(v.string()),
  to: v.optional(v.string()),
});

export const error = v.object({
  error: v.string(),
  code: v.optional(v.string()),
  detail: v.optional(v.string()),
  active_claim: v.optional(claim),
  conflicts: v.optional(claims),
  lost: v.optional(lost),
  timed_out: v.optional(v.literal(true)),
  cycle: v.optional(v.array(v.string())),
  required_scope: v.optional(v.string()),
});
