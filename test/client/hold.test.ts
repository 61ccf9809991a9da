// Holds over minutes, on a store in memory and a clock that is moved by hand.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { localBackend } from "../../src/client/backend.js";
import { Client } from "../../src/client/client.js";
import { Engine } from "../../src/client/engine.js";
import { unavailable } from "../../src/core/errors.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { SOME_FILES, scratch } from "../support/scratch.js";
import { MINUTE, memoryStore } from "../support/world.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp() {
  const workspace = findWorkspace({ root: scratch(SOME_FILES) });
  const store = memoryStore();
  const as = (actor: string) =>
    new Client(localBackend(new Engine(store), workspace), { workspace, caller: { actor } });
  return { store, a: as("A"), b: as("B") };
}

test("a hold keeps its paths and resources for as long as it lasts, each on a lease of under a minute", async () => {
  const { a, b } = setUp();
  const held = await a.hold("src", { resources: ["db:test"] });
  await vi.advanceTimersByTimeAsync(5 * MINUTE);
  const live = await b.check("src/a.ts", { resources: ["db:test"] });
  expect(live.map(({ fence }) => fence)).toEqual([held.fence, held.fence]);
  for (const { expires_at } of live) expect(Date.parse(expires_at) - Date.now()).toBeLessThan(MINUTE);
  expect(held.signal.aborted).toBe(false);
});

test("a hold follows its file through a move", async () => {
  const { a, b } = setUp();
  const held = await a.hold("README.md");
  await a.move([{ from: "README.md", to: "MANUAL.md" }]);
  await vi.advanceTimersByTimeAsync(5 * MINUTE);
  await expect(b.claim("MANUAL.md")).rejects.toMatchObject({ code: "conflict" });
  expect(held.signal.aborted).toBe(false);
  await held.release();
  expect(await a.list()).toEqual([]);
});

test("a hold outlasts a short outage, and signals one that outlasts its lease", async () => {
  const { store, a } = setUp();
  const held = await a.hold("src");
  const outage = async (ms: number) => {
    const commit = vi.spyOn(store, "commit").mockRejectedValue(unavailable("the disk is full"));
    await vi.advanceTimersByTimeAsync(ms);
    commit.mockRestore();
  };
  await outage(30_000);
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(held.signal.aborted).toBe(false);
  await outage(MINUTE);
  expect(held.signal.reason).toMatchObject({ code: "lease_lost", message: expect.stringContaining("disk is full") });
});

test("a script that has blocked the event loop for longer than the lease learns so before it writes", async () => {
  const held = await setUp().a.hold("src");
  vi.setSystemTime(Date.now() + 20_000);
  held.signal.throwIfAborted();
  vi.setSystemTime(Date.now() + MINUTE);
  expect(() => held.signal.throwIfAborted()).toThrow("busy for longer than the lease");
});
