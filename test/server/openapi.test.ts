import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { scratchRepo } from "../support/scratch.js";
import { testApp } from "../support/server.js";

test("the document is valid OpenAPI, and has every API route with what validates it", async () => {
  const api = testApp(scratchRepo());
  const { body: document } = await api.request("GET", "/openapi.json");
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(() => validator.resolveRefs()).not.toThrow();
  for (const { method, path } of api.app.routes.filter(({ path }) => path.startsWith("/api/"))) {
    expect(document.paths[path]).toHaveProperty(method.toLowerCase());
  }
  const { schema } = document.paths["/api/kiwi/claims"].post.requestBody.content["application/json"];
  expect(schema).toMatchObject({ properties: { paths: { type: "array" }, resources: { maxItems: 1000 } } });
});
