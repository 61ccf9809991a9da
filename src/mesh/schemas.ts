import * as v from "valibot";
import { integer, text, time } from "../client/schemas.js";
import { LIMITS } from "../core/limits.js";
import { MOST_FILES, TICKET_LENGTH } from "./rules/claim.js";
import { LEDGER_SIZE } from "./rules/ledger.js";

const CONTENT_LENGTH = 4000;

export function fileList(most: number): v.GenericSchema<string[]> {
  const expected = `expected 1 to ${most} paths`;
  return v.pipe(v.array(v.string()), v.minLength(1, expected), v.maxLength(most, expected));
}

export const files = fileList(MOST_FILES);
export const ticketId = v.pipe(text(TICKET_LENGTH), v.trim(), v.nonEmpty("expected a ticket's id"));
export const content = text(CONTENT_LENGTH);

export const entryType = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z][\w-]{0,39}$/, "expected a word such as PROGRESS"),
  v.toUpperCase(),
);
export const entryCount = v.pipe(
  v.string(),
  v.digits("expected a whole number"),
  v.toNumber(),
  v.minValue(1),
  v.maxValue(LEDGER_SIZE),
);
export const filesInQuery = v.pipe(v.array(v.string()), v.description("1 to 20 paths, with commas between them."));

export const claimRequest = v.object({
  files,
  ticketId: v.optional(ticketId),
  estimatedSeconds: v.optional(v.pipe(integer, v.minValue(1), v.maxValue(LIMITS.leaseMs / 1000))),
  allowSubAgents: v.optional(v.boolean()),
  commitSha: v.optional(text(200)),
});

const flag = v.optional(v.literal(true));

export const granted = v.object({
  claims: v.array(v.object({ file: v.string(), claimedAt: time, expiresAt: time, fence: integer })),
  ticketId: v.optional(v.string()),
  nextAction: v.string(),
  idempotent: flag,
  renewed: flag,
  inherited: flag,
  restored: flag,
});

const status = v.picklist(["active", "grace_period"]);

export const availability = v.variant("available", [
  v.object({ file: v.string(), available: v.literal(true) }),
  v.object({
    file: v.string(),
    available: v.literal(false),
    claimant: v.string(),
    isSelf: v.boolean(),
    isStale: v.boolean(),
    claimedAt: time,
    expiresAt: time,
    status,
  }),
]);

export const conflict = v.object({
  file: v.string(),
  claimantName: v.string(),
  claimedAt: time,
  expiresAt: time,
  claimAgeMinutes: integer,
  isStale: v.boolean(),
  status,
  ticketId: v.optional(v.string()),
  note: v.optional(v.string()),
  warning: v.string(),
  recovery: v.object({
    action: v.picklist(["wait", "wait_or_contact", "release"]),
    message: v.string(),
    retryAfterSeconds: integer,
  }),
});

export const meta = v.object({ callsRemaining: integer });

export const error = v.object({
  error: v.object({
    code: v.string(),
    message: v.string(),
    details: v.looseObject({ conflicts: v.optional(v.array(conflict)) }),
  }),
});
