import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as v from "valibot";
import { badInput, KiwiError, messageOf } from "../errors.js";
import { LIMITS } from "../limits.js";

const limitBody = bodyLimit({ maxSize: LIMITS.bodyBytes, onError: tooLarge });

/** The body as JSON, whatever its `Content-Type`. With `mayBeEmpty`, no body gives `undefined`. */
export async function readJson(c: Context, mayBeEmpty = false): Promise<unknown> {
  const length = c.req.header("content-length");
  // The middleware reads through a web stream, which is slow, so it is kept for bodies of unknown length.
  if (length === undefined) await limitBody(c, async () => {});
  else if (Number(length) > LIMITS.bodyBytes) tooLarge();
  try {
    const text = await c.req.raw.text();
    return text === "" && mayBeEmpty ? undefined : JSON.parse(text);
  } catch (error) {
    throw badInput("invalid body", messageOf(error));
  }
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

function tooLarge(): never {
  throw new KiwiError("too_large", "body too large", { detail: `the limit is 1 MiB (${LIMITS.bodyBytes} bytes)` });
}
