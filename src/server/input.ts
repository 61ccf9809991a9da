import * as v from "valibot";
import { badInput, KiwiError, messageOf } from "../core/errors.js";
import type { Incoming } from "./incoming.js";

/** The body as JSON, whatever its `Content-Type`. With `mayBeEmpty`, no body gives `undefined`. */
export async function readJson(request: Incoming, mayBeEmpty = false): Promise<unknown> {
  try {
    const text = await request.text();
    return text === "" && mayBeEmpty ? undefined : JSON.parse(text);
  } catch (error) {
    throw error instanceof KiwiError ? error : badInput("invalid body", messageOf(error));
  }
}

/** The first value of each parameter. */
export function readQuery(request: Incoming): unknown {
  return Object.fromEntries(Object.entries(request.query()).map(([name, [first]]) => [name, first]));
}

/** The input as the schema types it, or a `bad_input` error that names the first field that is wrong. */
export function validate<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  summary: string,
): v.InferOutput<Schema> {
  if (Array.isArray(input)) throw badInput(summary, "expected a JSON object, got a list");
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue);
  if (field && issue.input === undefined) throw badInput(`${field} is required`);
  throw badInput(summary, `${field ?? "body"}: ${issue.message.slice(0, 200)}`);
}
