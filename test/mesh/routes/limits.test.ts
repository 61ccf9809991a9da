import { expect, test } from "vitest";
import { createApp } from "../../../src/index.js";
import { meshApp } from "../../support/mesh.js";
import { scratchRepo } from "../../support/scratch.js";

const configured = (mesh: unknown) => scratchRepo({ ".kiwi/config.json": JSON.stringify({ mesh }) });
const refusalOf = ({ status, body, headers }: any) => `${status} ${body.error?.code} ${headers.get("retry-after")}`;

async function repeat(times: number, call: () => Promise<{ status: number }>) {
  const replies = await Promise.all(Array.from({ length: times }, call));
  expect(replies.filter(({ status }) => status === 200)).toHaveLength(times);
}

test.each([
  ["claim", 45],
  ["release", 30],
])("BACKPRESSURE: %s %d times in a sliding 5 minutes, for each agent", async (route, limit) => {
  const api = meshApp();
  const call = (who = "A") => api.as(who).post(route, { files: [who] });
  await call();
  api.pass(3);
  await repeat(limit - 1, () => call());
  expect(refusalOf(await call())).toBe("429 BACKPRESSURE 120");
  expect((await call("B")).status).toBe(200);
  expect((await api.claim("A", "README.md")).status).toBe(200);
  api.pass(1, 59);
  expect(refusalOf(await call())).toBe("429 BACKPRESSURE 1");
  api.pass(0, 1);
  expect((await call()).status).toBe(200);
  expect(refusalOf(await call())).toBe("429 BACKPRESSURE 180");
});

test("RATE_LIMITED once callsRemaining has counted 1,500 calls down", async () => {
  const api = meshApp();
  const check = () => api.as("A").get("claim/check?files=a");
  await repeat(1499, check);
  expect((await check()).body.meta.callsRemaining).toBe(0);
  expect(refusalOf(await api.as("A").claim(["a"]))).toBe("429 RATE_LIMITED 3600");
  api.pass(60);
  expect((await check()).body.meta.callsRemaining).toBe(1499);
});

test("names under one token share its limits, and a session has its own", async () => {
  const api = meshApp({}, configured({ claims_per_5m: 2 }));
  const token = await api.tokens.create("team");
  await api.as(token, "one").claim(["a"]);
  await api.as(token, "two").post("begin", { files: ["b"], ticketId: "T" });
  expect(refusalOf(await api.as(token, "three").claim(["c"]))).toBe("429 BACKPRESSURE 300");
  expect((await api.as(await api.as(token).session("four")).claim(["c"])).status).toBe(200);
});

test("LEDGER_STALE for new files after 30 silent minutes, never for a renewal, until an entry is posted", async () => {
  const api = meshApp();
  const agent = api.as("A");
  await agent.claim(["a"], { estimatedSeconds: 86_400, ticketId: "T" });
  for (const file of ["b", "c"]) {
    api.pass(29, 59);
    expect((await agent.claim([`early-${file}`], { ticketId: "T" })).status).toBe(200);
    api.pass(0, 1);
    expect(refusalOf(await agent.claim(["a", file]))).toBe("429 LEDGER_STALE 1");
    expect((await agent.claim(["a"], { estimatedSeconds: 86_400 })).body.data.renewed).toBe(true);
    await agent.post("ledger", { type: "PROGRESS", content: "still at it" });
    expect((await agent.claim([file])).status).toBe(200);
  }
});

test("time with no Mesh claim is not silence", async () => {
  const api = meshApp();
  await api.claim("A", "README.md", { lease_duration: "10h" });
  await api.as("A").claim(["a"]);
  await api.as("A").release(["a"]);
  api.pass(25);
  await api.as("A").claim(["b"]);
  api.pass(25);
  expect((await api.as("A").claim(["c"])).status).toBe(200);
});

test.each([{ claims_per_5m: 0 }, { claims: 5 }, "many"])("the limits %j are refused by name", (mesh) => {
  expect(() => createApp({ root: configured(mesh) })).toThrow(/invalid config.*claims_per_5m, releases_per_5m/);
});
