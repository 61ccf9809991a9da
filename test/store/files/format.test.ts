import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import expected from "../../../fixtures/format-1/expected.json";
import { Engine } from "../../../src/client/engine.js";
import { listClaims } from "../../../src/core/queries.js";
import { encodeFrame } from "../../../src/store/files/frames.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { cliAs, PROJECT } from "../../support/processes.js";
import { scratchRepo } from "../../support/scratch.js";
import { testApp } from "../../support/server.js";

const now = () => Date.parse(expected.now);

function repoWithFormat1() {
  const root = scratchRepo({});
  fs.cpSync(join(PROJECT, "fixtures/format-1/state"), join(root, ".kiwi/state"), { recursive: true });
  return root;
}

test("a server opens a format-1 state folder whole, and carries on from it", async () => {
  const api = testApp(repoWithFormat1(), { now });
  const headers = { authorization: `Bearer ${expected.token}` };
  expect(await api.list()).toEqual(expected.claims);
  expect((await api.request("GET", "/api/kiwi/history?limit=10000")).body.events).toHaveLength(expected.events);
  expect((await api.request("GET", "/api/mesh/ledger", { headers })).body.data.entries).toEqual(expected.ledger);
  expect((await api.release("agent:late", "src/lost.ts")).body.lost).toMatchObject({ to: "agent:two" });
  const released = await api.request("POST", "/api/mesh/release", { headers, body: { files: ["lib/a.ts"] } });
  expect(released.body.data.released).toEqual(["lib/a.ts", "lib/b.ts"]);
  const { body } = await api.claim("new", "lib/a.ts", { create: true });
  expect(body.fence).toBeGreaterThan(Math.max(...expected.claims.map(({ fence }) => fence)));
});

test.each([
  ["from its snapshot and journal", []],
  ["from its lease files alone", ["journal", "snapshot"]],
])("a command reads it %s", async (_, removed) => {
  const root = repoWithFormat1();
  for (const name of removed) fs.rmSync(join(root, ".kiwi/state", name), { recursive: true });
  const engine = Engine.onFiles(findWorkspace({ root }), { now });
  expect(await engine.look((view) => listClaims(view, {}, now()))).toEqual(expected.claims);
  expect(await engine.look((view) => listClaims(view, { actor: "agent:two" }, now()))).toHaveLength(3);
  await engine.store.close();
});

test("a newer format is refused, and left as it is", async () => {
  const root = repoWithFormat1();
  const newest = join(root, ".kiwi/state/journal/9000000000000000.segment");
  fs.writeFileSync(newest, encodeFrame({ format: 3 }));
  const { status, stderr } = await cliAs("A", root)("claim", "--new", "x");
  expect({ status, stderr }).toEqual({ status: 3, stderr: expect.stringMatching(/format 3.*upgrade kiwi/) });
  expect(fs.existsSync(newest)).toBe(true);
});
