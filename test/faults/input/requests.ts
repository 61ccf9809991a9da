import fc from "fast-check";
import { oddText } from "./generators.js";

const PATHS = ["src/a.ts", "src/b.ts", "src", "src/", ".", "/README.md", "new/file", "src/a.ts/x", "../x", ".git/x"];
export const ACTORS = ["one", "two", "one/sub", "é"];

/** What makes sense in a field, by its name, so that requests get past validation and into the rules. */
const SENSIBLE: [RegExp, string[]][] = [
  [/^(paths?|files?|file_?path|from|under|cwd)$/i, PATHS],
  [/^to$/, [...PATHS, ...ACTORS]],
  [/actor|agent/i, ACTORS],
  [/duration/, ["", "1s", "45m", "24h", "25h", "-1m"]],
  [/^wait$/, ["", "1ms", "2h", "-1s"]],
  [/limit/, ["1", "0", "1e3", "NaN"]],
];

const anything = fc.oneof(fc.jsonValue({ maxDepth: 2 }), oddText, fc.constantFrom(-1, 0.5, 1e308, 2 ** 53));

const mostly = <T>(usual: fc.Arbitrary<T>, odd: fc.Arbitrary<unknown>, weight = 8) =>
  fc.oneof({ arbitrary: usual, weight }, { arbitrary: odd, weight: 1 });

/** Values that mostly fit a JSON Schema, and now and then do not, at any depth. */
export function valuesFor(schema: any, name = ""): fc.Arbitrary<unknown> {
  return mostly(fitting(schema ?? {}, name), anything, 20);
}

function fitting(schema: any, name: string): fc.Arbitrary<unknown> {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return fc.oneof(...choices.map((choice: unknown) => fitting(choice, name)));
  if (schema.enum || "const" in schema) return fc.constantFrom(...(schema.enum ?? [schema.const]));
  switch ([schema.type].flat()[0]) {
    case "object": {
      const fields = Object.entries(schema.properties ?? {}).map(([key, field]) => [key, valuesFor(field, key)]);
      return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required ?? [] });
    }
    case "array":
      return fc.array(valuesFor(schema.items, name), { maxLength: 3 });
    case "string":
      return mostly(fc.constantFrom(...(SENSIBLE.find(([names]) => names.test(name))?.[1] ?? ["x", "y"])), oddText);
    case "integer":
    case "number":
      return fc.nat(100);
    case "boolean":
      return fc.boolean();
    case "null":
      return fc.constant(null);
    default:
      return anything;
  }
}

const headerText = oddText.map((text) =>
  Buffer.from(text)
    .toString("latin1")
    .replace(/[\0\r\n]/g, ""),
);

/** Requests for one operation of the OpenAPI document, which may be missing. */
export function requestsFor(operation: any, bodies = valuesFor(bodySchemaOf(operation))) {
  const parameters = (operation?.parameters ?? []).filter((parameter: any) => parameter.in === "query");
  const properties = Object.fromEntries(parameters.map(({ name, schema }: any) => [name, schema]));
  const json = bodies.map((value) => JSON.stringify(value));
  const broken = fc.oneof(
    json.map((text) => text.slice(0, -1)),
    fc.uint8Array(),
    fc.constant("[".repeat(50_000) + "]".repeat(50_000)),
  );
  const headers = { "X-Actor": mostly(fc.constantFrom(...ACTORS), headerText) };
  const rareHeaders = fc.dictionary(fc.constantFrom("Last-Event-ID", "Authorization", "Origin", "Accept"), headerText);
  return fc.record({
    query: fitting({ type: "object", properties }, "").map((fields) =>
      Object.entries(fields as object).map(([key, value]) => [
        key,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
    ),
    headers: mostly(fc.record(headers), rareHeaders),
    segment: mostly(fc.constantFrom("claude", "codex", "gemini", "opencode", "cursor"), fc.stringMatching(/^[\w%]+$/)),
    body: mostly(json, broken),
  });
}

export function mcpMessagesFor(tools: { name: string; inputSchema: object }[]) {
  const calls = tools.map(({ name, inputSchema }) =>
    fc.record({ name: fc.constant(name), arguments: valuesFor(inputSchema) }),
  );
  const others = ["initialize", "ping", "tools/list", "notifications/cancelled", "subscriptions/listen", "unknown"];
  const message = fc.record({
    jsonrpc: fc.constant("2.0"),
    id: mostly(fc.nat(), anything),
    method: mostly(fc.constant("tools/call"), fc.constantFrom(...others), 3),
    params: mostly(fc.oneof(...calls), anything),
  });
  return mostly<unknown>(message, fc.oneof(fc.array(message, { maxLength: 3 }), anything));
}

function bodySchemaOf(operation: any) {
  return operation?.requestBody?.content["application/json"].schema;
}
