import * as v from "valibot";
import { badInput } from "../core/errors.js";

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(1));

const schema = v.strictObject({
  claims_per_5m: v.optional(count, 45),
  releases_per_5m: v.optional(count, 30),
  calls_per_hour: v.optional(count, 1500),
});

export type MeshLimits = v.InferOutput<typeof schema>;

/** From the `mesh` key of `.kiwi/config.json`. */
export function meshLimits(config: unknown): MeshLimits {
  const result = v.safeParse(schema, config ?? {});
  if (result.success) return result.output;
  const names = Object.keys(schema.entries).join(", ");
  throw badInput(
    "invalid config",
    `.kiwi/config.json: expected mesh to hold whole numbers from 1 under ${names}, got ${JSON.stringify(config)}`,
  );
}
