import { expect, test } from "vitest";
import { at, meshApp } from "../../support/mesh.js";

const ledgerOf = async (api: ReturnType<typeof meshApp>, query = "") =>
  (await api.request("GET", `/api/mesh/ledger${query}`)).body.data.entries;

test("entries and new claims with a ticket are listed newest first, and each is an event", async () => {
  const api = meshApp();
  await api.as("A").claim(["untracked"]);
  await api.as("A").claim(["a", "b"], { ticketId: "T" });
  await api.as("A").claim(["a", "b"], { ticketId: "T" });
  const { entry } = (await api.as("B").post("ledger", { type: "progress", content: "half way" })).body.data;
  expect(entry).toMatchObject({ type: "PROGRESS", content: "half way", agentName: "B", createdAt: at("14:00:00") });
  const claimed = expect.objectContaining({ type: "CLAIM", agentName: "A", ticketId: "T", files: ["a", "b"] });
  expect(await ledgerOf(api)).toEqual([entry, claimed]);
  expect(await ledgerOf(api, "?ticketId=T")).toEqual([claimed]);
  expect(await ledgerOf(api, "?limit=1")).toEqual([entry]);
  const { events } = (await api.request("GET", "/api/kiwi/history")).body;
  expect(events.filter(({ op }: any) => op === "ledger").map((event: any) => event.entry)).toEqual([entry, claimed]);
});

test("a sub-agent that keeps extending its parent's claim is in the ledger once for each ticket", async () => {
  const api = meshApp();
  await api.as("A").claim(["a"], { allowSubAgents: true });
  for (const ticketId of ["T", "T", "U", "T"]) await api.as("A/sub").claim(["a"], { ticketId });
  expect(await ledgerOf(api)).toMatchObject([{ ticketId: "U" }, { ticketId: "T" }]);
});

test.each([
  { content: "x" },
  { type: "PROGRESS" },
  { type: "a b", content: "x" },
  { type: "NOTE", content: "x".repeat(4001) },
])("a bad entry is refused (%#)", async (body) =>
  expect((await meshApp().as("A").post("ledger", body)).body.error.code).toBe("VALIDATION_ERROR"),
);

test("begin claims and starts the ticket, or does neither", async () => {
  const api = meshApp();
  await api.as("A").post("begin", { ticketId: "T", files: ["a"] });
  expect((await api.as("B").post("begin", { ticketId: "U", files: ["b", "a"] })).status).toBe(409);
  expect((await api.as("B").post("begin", { files: ["b"] })).body.error.message).toBe("ticketId is required");
  expect(await api.list()).toMatchObject([{ path: "a", ticket: "T" }]);
  expect(await ledgerOf(api)).toMatchObject([{ type: "BEGIN", ticketId: "T" }]);
});

test("handoff releases the claims of a ticket, or with no body all of the caller's", async () => {
  const api = meshApp();
  await api.as("A").claim(["a"], { ticketId: "T" });
  await api.as("A").claim(["b"], { ticketId: "U" });
  await api.as("B").claim(["c"], { ticketId: "T" });
  expect((await api.as("A").post("handoff", { ticketId: "T", summary: "done" })).body.data.released).toEqual(["a"]);
  expect(await ledgerOf(api, "?limit=1")).toMatchObject([{ type: "HANDOFF", content: "done", ticketId: "T" }]);
  expect((await api.as("A").post("handoff")).body.data.released).toEqual(["b"]);
  expect(await api.held()).toEqual(["c B"]);
});
