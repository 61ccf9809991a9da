import * as v from "valibot";
import { ledgerEntry } from "../../server/kiwi/schemas.js";
import type { Route } from "../../server/route.js";
import { LEDGER_SIZE, listEntries, report } from "../rules/ledger.js";
import { handoff } from "../rules/release.js";
import { meshRoute } from "./route.js";
import * as schemas from "./schemas.js";

const entryType = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z][\w-]{0,39}$/, "expected a word such as PROGRESS"),
  v.toUpperCase(),
);
const limit = v.pipe(
  v.string(),
  v.digits("expected a whole number"),
  v.toNumber(),
  v.minValue(1),
  v.maxValue(LEDGER_SIZE),
);

export const ledgerRoutes: Route[] = [
  meshRoute({
    method: "POST",
    path: "/api/mesh/ledger",
    summary: "Add an entry to the ledger",
    scope: "write:claim",
    input: v.object({
      type: entryType,
      content: v.pipe(schemas.content, v.nonEmpty("expected some text")),
      ticketId: v.optional(schemas.ticketId),
    }),
    data: v.object({ entry: ledgerEntry }),
    handle: async (said, { service, caller }) => ({
      entry: await service.engineFor(caller).run(report, { ...said, agentName: caller.actor }),
    }),
  }),
  meshRoute({
    method: "GET",
    path: "/api/mesh/ledger",
    summary: "List the ledger, newest first",
    scope: "read:board",
    isNameless: true,
    input: v.object({ ticketId: v.optional(v.string()), limit: v.optional(limit, "100") }),
    data: v.object({ entries: v.array(ledgerEntry) }),
    handle: async (filter, { service }) => ({
      entries: await service.engine.look((view) => listEntries(view, filter)),
    }),
  }),
  meshRoute({
    method: "POST",
    path: "/api/mesh/handoff",
    summary: "Release the caller's claims, or those of one ticket, and say so in the ledger",
    scope: "write:claim",
    input: v.optional(v.object({ ticketId: v.optional(schemas.ticketId), summary: v.optional(schemas.content) }), {}),
    data: v.object({ released: v.array(v.string()), entry: ledgerEntry }),
    handle: (body, { service, caller }) => service.engineFor(caller).run(handoff, { ...body, actor: caller.actor }),
  }),
];
