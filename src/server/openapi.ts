import { type JsonSchema, toJsonSchema, toJsonSchemaDefs } from "@valibot/to-json-schema";
import type { GenericSchema } from "valibot";
import { SCOPE_FOR } from "../auth/permissions.js";
import * as schemas from "../client/schemas.js";
import { VERSION } from "../version.js";
import { KIWI_DIALECT, type Route } from "./route.js";

const NAMED = { Claim: schemas.claim, Event: schemas.event, Waiter: schemas.waiter, Error: schemas.error };

const CONVERSION = {
  target: "draft-2020-12",
  typeMode: "input",
  // A check that JSON Schema cannot express is left out.
  errorMode: "ignore",
  overrideRef: ({ referenceId }: { referenceId: string }) => `#/components/schemas/${referenceId}`,
} as const;

/** An OpenAPI 3.1 document, made from the schemas that validate the requests. */
export function openApiDocument(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "kiwi", version: VERSION, description: "Time-limited claims on files." },
    paths,
    components: {
      schemas: toJsonSchemaDefs(NAMED, CONVERSION),
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}

function operationOf(route: Route): object {
  const {
    method,
    path,
    summary,
    permission,
    input,
    reply,
    dialect = KIWI_DIALECT,
    produces = "application/json",
  } = route;
  const request = input && convert(input);
  const query = Object.entries(method === "GET" ? (request?.properties ?? {}) : {}).map(([name, schema]) => ({
    name,
    in: "query",
    required: request?.required?.includes(name) ?? false,
    schema,
  }));
  const actor = {
    name: "X-Actor",
    in: "header",
    description: "Who is asking. A change needs this or a token.",
    schema: { type: "string" },
  };
  return {
    operationId: `${method}${path}`.toLowerCase().replace(/\W+/g, "_"),
    summary,
    security: permission === "public" ? [] : [{}, { token: [SCOPE_FOR[permission]] }],
    parameters: permission === "public" ? query : [actor, ...query],
    requestBody:
      request && method !== "GET"
        ? { required: input?.type !== "optional", content: { "application/json": { schema: request } } }
        : undefined,
    responses: {
      200: {
        description: "Done",
        content: { [produces]: { schema: reply && convert(dialect.envelope?.(reply) ?? reply) } },
      },
      default: {
        description: "Refused",
        content: { "application/json": { schema: convert(dialect.refusalSchema) } },
      },
    },
  };
}

function convert(schema: GenericSchema): JsonSchema {
  const {
    $schema: _version,
    $defs: _named,
    ...converted
  } = toJsonSchema(schema, { ...CONVERSION, definitions: NAMED });
  return converted;
}
