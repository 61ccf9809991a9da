import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, type TestContext, test } from "vitest";
import { claim } from "../../../src/core/claim.js";
import { elapsedMs } from "../../../src/sleep.js";
import { Uncommitted } from "../../../src/store/store.js";
import { canFail, fail, intercepting } from "../../faults/disk/calls.js";
import { cliAs } from "../../support/processes.js";
import { scratch, scratchRepo } from "../../support/scratch.js";
import { startServer } from "../../support/server.js";
import { MINUTE, targets } from "../../support/world.js";
import { as, claimAs, filesIn, held, heldBy, mount, openEngine, runOrSkip, stateOf } from "./support.js";

const wanting = (paths: string) => ({ actor: "B", targets: targets(paths), durationMs: MINUTE });

/** While `action` runs, every call that would write fails. */
function refusingWrites<T>(root: string, code: string, action: () => Promise<T>) {
  const writes = (name: string, flags: unknown) =>
    name === "openSync" ? flags !== "r" : canFail(name, "ENOSPC") || /^(unlink|rm)/.test(name);
  return intercepting(root, (call) => (writes(call.name, call.args[1]) ? fail(call, code) : call.proceed()), action);
}

describe.for([
  ["ENOSPC", "disk is full"],
  ["EROFS", "read-only disk or a sandbox"],
  ["EACCES", "owner and permissions"],
] as const)("when every write fails with %s", ([code, remedy]) => {
  test.for([false, true])("a held path is refused, and a free one is not granted (server: %s)", async (resident) => {
    const root = scratch();
    await claimAs("A", root, "a");
    const engine = await refusingWrites(root, code, async () => {
      const engine = openEngine(root, { resident });
      await expect(engine.run(claim, wanting("a"))).rejects.toMatchObject(heldBy("A"));
      const error = await engine.run(claim, wanting("b")).catch((error) => error);
      expect(error).toBeInstanceOf(Uncommitted);
      expect(error).toMatchObject({ code: "unavailable", result: [{ path: "b" }] });
      expect(error.message).toContain(remedy);
      await expect(engine.store.checkWritable()).rejects.toThrow(remedy);
      expect(engine.store.health().writes).toContain(remedy);
      return engine;
    });
    await engine.store.checkWritable();
    expect(engine.store.health().writes).toBe("ok");
    expect(await held(root)).toEqual(["a A"]);
  });

  test("a damaged journal frees nothing, although it cannot be repaired", async () => {
    const root = scratch();
    await claimAs("A", root, "a");
    for (const file of filesIn(root, "journal")) fs.writeFileSync(file, "garbled\n");
    await refusingWrites(root, code, async () => {
      expect(await held(root)).toEqual(["a A"]);
      await expect(claimAs("B", root, "a")).rejects.toMatchObject(heldBy("A"));
    });
  });
});

const DISKS: Record<string, (disk: string, context: TestContext) => [remedy: string, undo: () => void]> = {
  full(disk) {
    expect(() => fs.writeFileSync(join(disk, "filler"), Buffer.alloc(128 * 1024))).toThrow("ENOSPC");
    return ["disk is full", () => fs.rmSync(join(disk, "filler"))];
  },
  "read-only"(disk, context) {
    runOrSkip(context, "mount", "-o", "remount,ro", disk);
    return ["read-only disk", () => runOrSkip(context, "mount", "-o", "remount,rw", disk)];
  },
};

test.for(Object.keys(DISKS))("a disk that is %s protects what is held, and says why", async (kind, context) => {
  const root = scratchRepo();
  const disk = join(root, ".kiwi");
  mount(context, disk, "-t", "tmpfs", "-o", "size=128k", "tmpfs");
  await claimAs("A", root, "src/a.ts");
  const [remedy, undo] = DISKS[kind]!(disk, context);
  const server = await startServer(root);

  const refusal = await cliAs("B", root)("claim", "src/a.ts");
  expect(refusal.status).toBe(1);
  expect(refusal.stdout + refusal.stderr).toMatch(/\bA\b/);
  expect(await cliAs("B", root)("claim", "src/b.ts")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining(remedy),
  });
  const explained = { status: 503, body: { detail: expect.stringContaining(remedy) } };
  expect((await server.claim("B", "src/a.ts")).status).toBe(409);
  expect(await server.claim("B", "src/b.ts")).toMatchObject(explained);
  expect(await server.request("GET", "/readyz")).toMatchObject(explained);
  expect(await server.list()).toMatchObject([{ path: "src/a.ts" }]);

  undo();
  expect((await server.claim("B", "src/b.ts")).status).toBe(200);
  expect((await server.request("GET", "/readyz")).status).toBe(200);
});

test("a caller whose deadline comes before the lock is answered from what can be read", async () => {
  const root = scratch();
  await claimAs("A", root, "a");
  const lock = stateOf(root, "lock");
  fs.mkdirSync(lock);
  const busy = setInterval(() => fs.utimesSync(lock, new Date(), new Date()), 20);
  onTestFinished(() => clearInterval(busy));
  const engine = openEngine(root);

  const patient = engine.run(claim, wanting("c"));
  const hurried = engine.until(elapsedMs() + 50);
  await expect(hurried.run(claim, wanting("a"))).rejects.toMatchObject(heldBy("A"));
  await expect(hurried.run(claim, wanting("b"))).rejects.toBeInstanceOf(Uncommitted);
  expect(await as("B", root, (claims) => claims.list())).toHaveLength(1);

  clearInterval(busy);
  fs.rmdirSync(lock);
  await patient;
  expect(await held(root)).toEqual(["a A", "c B"]);
});

test("a listener that throws fails neither the commit nor the other listeners", async () => {
  const root = scratch();
  const engine = openEngine(root, { resident: true });
  await engine.run(claim, wanting("a"));
  const heard: unknown[] = [];
  engine.store.follow(() => JSON.parse("{"));
  engine.store.follow((entry) => heard.push(entry));
  await engine.run(claim, wanting("b"));
  expect(heard).toHaveLength(1);
  expect(await held(root)).toEqual(["a B", "b B"]);
});
