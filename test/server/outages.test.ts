import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch, scratchRepo } from "../support/scratch.js";
import { testApp } from "../support/server.js";

test("on a full disk it is not ready and says why, still refuses, and recovers by itself", async () => {
  const api = testApp(scratchRepo());
  await api.claim("A", "src/a.ts");
  onTestFinished(() => void vi.restoreAllMocks());
  for (const call of ["mkdirSync", "writeSync", "writeFileSync"] as const) {
    vi.spyOn(fs, call).mockImplementation(() => {
      throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC", syscall: call });
    });
  }
  const full = expect.stringContaining("The disk is full");
  expect(await api.request("GET", "/readyz")).toMatchObject({ status: 503, body: { detail: full } });
  expect(await api.request("GET", "/health")).toMatchObject({ status: 200, body: { writes: full } });
  expect(await api.claim("B", "src/a.ts")).toMatchObject({ status: 409, body: { active_claim: { claimed_by: "A" } } });
  expect((await api.claim("B", "src/b.ts")).status).toBe(503);
  vi.restoreAllMocks();
  expect((await api.request("GET", "/readyz")).status).toBe(200);
  expect((await api.request("GET", "/health")).body.writes).toBe("ok");
});

test.each(["renamed", "deleted"])(
  "when its repository is %s, it answers 503 and does not make the folder again",
  async (how) => {
    const root = scratchRepo();
    const api = testApp(root);
    await api.claim("A", "src/a.ts");
    if (how === "renamed") fs.renameSync(root, join(scratch(), "moved"));
    else fs.rmSync(root, { recursive: true });
    expect((await api.claim("B", "new.ts", { create: true })).status).toBe(503);
    expect((await api.claim("B", "src/b.ts")).status).toBe(503);
    expect(await api.request("GET", "/readyz")).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining(root) },
    });
    expect(fs.existsSync(root)).toBe(false);
  },
);

test("a listener that throws, as a log may, fails no claim", async () => {
  const api = testApp(scratchRepo());
  const log = vi.fn(() => {
    throw new Error("cannot log");
  });
  api.store.follow(log);
  expect((await api.claim("A", "src/a.ts")).status).toBe(200);
  expect(log).toHaveBeenCalled();
});
