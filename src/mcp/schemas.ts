import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { fewPaths, maybe } from "../client/schemas.js";
import { MOST_FILES, TICKET_LENGTH } from "../mesh/rules/claim.js";

/** Over HTTP the SDK builds a server for each request and asks again, so each conversion is kept. */
function forSdk<Schema extends v.GenericSchema>(schema: Schema): ReturnType<typeof toStandardJsonSchema<Schema>> {
  const standard = toStandardJsonSchema(schema)["~standard"];
  const kept = (convert: typeof standard.jsonSchema.input): typeof convert => {
    const byTarget = new Map<string, Record<string, unknown>>();
    return (options) => {
      const converted = byTarget.get(options.target) ?? convert(options);
      byTarget.set(options.target, converted);
      return converted;
    };
  };
  const jsonSchema = { input: kept(standard.jsonSchema.input), output: kept(standard.jsonSchema.output) };
  return { "~standard": { ...standard, jsonSchema } };
}

const actor = maybe(v.string(), "Your name. Leave it out unless an error asks for it.");
const path = maybe(v.string(), "A file or folder, from the repository's root. Never a glob.");

const resources = maybe(v.array(v.string()), "Things that are no files, such as db:test or port:3000.");

export const inputs = {
  claim: forSdk(
    v.object({
      path,
      paths: maybe(fewPaths, "Several paths, in place of path: all are claimed, or none."),
      resources,
      here: maybe(v.boolean(), "Claim in this working copy only, and not in all worktrees."),
      lease_duration: maybe(v.string(), "Such as 45m or 2h. The default is 30m."),
      note: maybe(v.string(), "What you are doing. Everyone who is refused sees it."),
      create: maybe(v.boolean(), "True if the path does not exist yet."),
      wait: maybe(v.string(), "How long to wait if it is held, such as 45s."),
      actor,
    }),
  ),
  release: forSdk(
    v.object({
      path,
      paths: maybe(fewPaths, "Several paths, in place of path."),
      resources,
      all: maybe(v.boolean(), "Everything that you hold."),
      actor,
    }),
  ),
  list: forSdk(v.object({})),
  check: forSdk(v.object({ paths: maybe(fewPaths, "From the repository's root."), resources, actor })),
  begin: forSdk(
    v.object({
      ticketId: v.pipe(v.string(), v.minLength(1), v.maxLength(TICKET_LENGTH)),
      files: v.pipe(
        v.array(v.string()),
        v.minLength(1),
        v.maxLength(MOST_FILES, `the limit is ${MOST_FILES} files`),
        v.description("From the repository's root. They need not exist yet."),
      ),
      actor,
    }),
  ),
};

const claim = v.looseObject({
  path: v.string(),
  claimed_by: v.string(),
  claimed_at: v.string(),
  expires_at: v.string(),
  fence: v.number(),
  note: v.optional(v.string()),
});
const claims = v.array(claim);

/** Some clients check a refusal against the schema too, so it has room for one, and no field is required. */
function result(entries: v.ObjectEntries): ReturnType<typeof forSdk<v.GenericSchema<Record<string, unknown>>>> {
  const refusal = { error: v.string(), code: v.string(), conflicts: claims };
  return forSdk<v.GenericSchema<Record<string, unknown>>>(v.partial(v.looseObject({ ...refusal, ...entries })));
}

export const outputs = {
  claim: result({ ...claim.entries, claims, resources: claims, changed: v.array(v.string()) }),
  release: result({ released: v.array(v.string()), resources: v.array(v.string()) }),
  list: result({ claims, resources: claims, omitted: v.number() }),
  check: result({ resources: claims, omitted: v.number() }),
  status: result({
    agents: v.array(v.looseObject({ actor: v.string(), state: v.string() })),
    changes: v.array(v.looseObject({ path: v.string() })),
    omitted: v.number(),
  }),
  begin: result({ ticketId: v.string(), claims }),
};
