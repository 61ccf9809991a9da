import { isUtf8 } from "node:buffer";
import type { Context } from "hono";
import { actorName, type Caller } from "../rules/actors.js";
import { refuseForeignPages } from "./guard.js";
import type { Service } from "./service.js";

/** What a route asks of its caller. A public one shows nothing of the claims. */
export type Scope = "public" | "read:board" | "write:claim";

/** Every route starts here. Throws if the request may not go on; otherwise says who makes it, if anyone is named. */
export async function admit(c: Context, _service: Service, _scope: Scope): Promise<Caller | undefined> {
  refuseForeignPages(c);
  const name = c.req.header("x-actor");
  if (!name) return undefined;
  return { actor: actorName(headerText(name)), asFamily: c.req.header("x-actor-family") === "true" || undefined };
}

/** A header arrives as one character a byte. curl sends UTF-8, and `fetch` Latin-1. */
function headerText(value: string): string {
  if (!/[\x80-\xff]/.test(value)) return value;
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : value;
}
