// The requests of Mesh's Claims API reference, with the replies that it shows for them.
import { expect, test } from "vitest";
import { meshApp } from "../../support/mesh.js";
import { scratchRepo } from "../../support/scratch.js";

const SEND = ["lib/webhooks/send.ts", "lib/webhooks/send.test.ts"];
const ticketId = "b7d2a0f4-3c1e-4c55-9f0a-5d1f9a6b2e10";
const claims = SEND.map((file) => ({
  file,
  claimedAt: "2026-10-08T14:05:00.000Z",
  expiresAt: "2026-10-08T14:35:00.000Z",
}));

async function project() {
  const api = meshApp({ auth: true });
  api.clock.now = Date.parse("2026-10-08T13:58:12Z");
  await api.as(await api.tokens.create("builder-2")).claim(["lib/db.ts"]);
  api.clock.now = Date.parse("2026-10-08T14:05:00Z");
  return api.as(await api.tokens.create("builder-1"));
}

test("claim", async () => {
  const { status, body } = await (await project()).post("claim", { files: SEND, ticketId, estimatedSeconds: 1800 });
  expect(status).toBe(200);
  expect(body).toMatchObject({ data: { claims }, meta: { callsRemaining: 1499 } });
  expect(body.data.nextAction).toMatch(/\/api\/mesh\/ledger.*PROGRESS.*handoff/);
  expect(body.data).not.toHaveProperty("idempotent");
});

test("begin", async () => {
  expect((await (await project()).post("begin", { ticketId, files: SEND })).body.data).toMatchObject({
    claims,
    ticketId,
  });
});

test("check", async () => {
  const { body } = await (await project()).get("claim/check?files=lib/webhooks/send.ts,lib/db.ts");
  expect(body.data.files[0]).toEqual({ file: "lib/webhooks/send.ts", available: true });
  expect(body.data.files[1]).toMatchObject({
    file: "lib/db.ts",
    available: false,
    claimant: "builder-2",
    isSelf: false,
    isStale: false,
    claimedAt: "2026-10-08T13:58:12.000Z",
  });
  expect(body.meta).toEqual({ callsRemaining: 1499 });
});

test("release", async () => {
  const agent = await project();
  await agent.claim(SEND);
  expect((await agent.post("release", { files: ["lib/webhooks/send.ts"] })).body).toEqual({
    data: { released: SEND },
    meta: { callsRemaining: 1498 },
  });
});

test("a null ticket and a new file with a leading slash are accepted, and a glob is not", async () => {
  const agent = meshApp().as("A");
  expect((await agent.claim(["/src/new.ts"], { ticketId: null })).body.data.claims).toMatchObject([
    { file: "src/new.ts" },
  ]);
  expect(await agent.claim(["src/**"])).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("name the folder src/") } },
  });
});

test("a file with a comma in its name can be checked", async () => {
  const api = meshApp({}, scratchRepo({ "a,b.csv": "" }));
  await api.as("A").claim(["a,b.csv"]);
  expect(await api.as("B").check("a,b.csv")).toMatchObject({ file: "a,b.csv", claimant: "A" });
});
