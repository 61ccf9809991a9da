import { expect, test, vi } from "vitest";
import { scratchRepo, writeFiles } from "../support/scratch.js";
import { testApp } from "../support/server.js";

test("those who poll the status share a look, and anyone else gets a new one", async ({ onTestFinished }) => {
  const root = scratchRepo();
  const { request } = testApp(root);
  const changed = async (query) => (await request("GET", `/api/kiwi/status${query}`)).body.changes.length;
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  expect(await changed("?paced=true")).toBe(0);
  writeFiles(root, { "src/a.ts": "changed\n" });
  expect([await changed("?paced=true"), await changed("")]).toEqual([0, 1]);
  vi.advanceTimersByTime(60_000);
  expect(await changed("?paced=true")).toBe(1);
});
