import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { claim } from "../../../src/core/claim.js";
import { cliAs, KIWI, start, startScript, until } from "../../support/processes.js";
import { leaseFiles, scratch, scratchRepo } from "../../support/scratch.js";
import { served, startServer } from "../../support/server.js";
import { MINUTE, targets } from "../../support/world.js";
import { ageLock, openEngine, stateOf } from "./support.js";

test("of 50 actors in five processes, over a dead process's lock, exactly one gets an expired path", async () => {
  const root = scratchRepo();
  const anHourAgo = openEngine(root, { now: () => Date.now() - 60 * MINUTE });
  await anHourAgo.run(claim, { actor: "old", targets: targets("src/a.ts"), durationMs: MINUTE });
  const lock = stateOf(root, "lock");
  fs.mkdirSync(lock);
  // It goes stale for all of them at once, when each has begun to wait.
  const later = new Date(Date.now() + 60 * MINUTE);
  fs.utimesSync(lock, later, later);
  const script = `
    setTimeout(() => console.error("waiting"));
    const claim = (_, n) => kiwi.openClaims({ actor: process.pid + ":" + n }).claim("src/a.ts").then(() => "won", (error) => error.code);
    console.log((await Promise.all(Array.from({ length: 10 }, claim))).join("\\n"));`;
  const started = Array.from({ length: 5 }, () => startScript(script, { cwd: root }));
  await until(() => started.every(({ output }) => output.stderr));
  ageLock(root);
  const runs = await Promise.all(started.map(({ done }) => done));
  const outcomes = runs.flatMap(({ stdout }) => stdout.trim().split("\n"));
  expect(outcomes.sort()).toEqual([...Array(49).fill("conflict"), "won"]);
});

test("a lock dated in the future, after the clock was set back, is taken over too", async () => {
  const root = scratchRepo();
  const lock = join(root, ".kiwi/state/lock");
  fs.mkdirSync(lock, { recursive: true });
  fs.utimesSync(lock, new Date(), new Date(Date.now() + 3_600_000));
  expect((await cliAs("A", root)("claim", "src/a.ts")).status).toBe(0);
});

test.skipIf(process.platform === "win32")(
  "while a busy server is frozen the command line works, and both agree afterwards",
  async () => {
    const root = scratchRepo();
    const server = await startServer(root);
    let isBusy = true;
    const load = Array.from({ length: 8 }, async (_, n) => {
      while (isBusy) {
        expect((await server.claim(`load${n}`, `new/${n}`, { create: true })).status).toBe(200);
        expect((await server.release(`load${n}`, `new/${n}`)).status).toBe(200);
      }
    });
    await until(async () => {
      server.child.kill("SIGCONT");
      await sleep(50);
      server.child.kill("SIGSTOP");
      await sleep(50);
      return fs.existsSync(join(root, ".kiwi/state/lock"));
    });
    expect((await cliAs("A", root)("claim", "src/a.ts")).status).toBe(0);
    await sleep(process.env.KIWI_TORTURE ? 30_000 : 0);
    const late = server.claim("B", "src/a.ts");
    server.child.kill("SIGCONT");
    expect((await late).status).toBe(409);
    isBusy = false;
    await Promise.all(load);
    const claims = await server.list();
    expect(claims).toMatchObject([{ path: "src/a.ts", claimed_by: "A" }]);
    expect(JSON.parse((await cliAs("A", root)("ls", "--json")).stdout).claims).toEqual(claims);
    expect(Object.values(leaseFiles(root))).toEqual(claims);
  },
);

test.each([
  ["in the middle of its journal entry", "writeSync", 1, 0],
  ["half-way through its lease files", "renameSync", 10, 20],
])("a server killed %s leaves all 20 paths held or none", async (_, call, nth, held) => {
  const root = scratchRepo();
  const die = `const fs = require("fs"), real = fs.${call}; let calls = 0;
    fs.${call} = (...args) => {
      if (!String(args[1]).includes("batch") || ++calls < ${nth}) return real(...args);
      if (typeof args[0] === "number") real(args[0], args[1].slice(0, -100));
      process.kill(process.pid, "SIGKILL");
    };`;
  const preload = join(scratch({ "die.cjs": die }), "die.cjs");
  const server = await served(start(process.execPath, ["-r", preload, KIWI, "serve", "--port", "0"], { cwd: root }));
  const paths = Array.from({ length: 20 }, (_, n) => `batch/${n}`);
  await expect(
    server.request("POST", "/api/kiwi/claims", { actor: "A", body: { paths, create: true } }),
  ).rejects.toThrow();
  ageLock(root);
  expect(JSON.parse((await cliAs("B", root)("ls", "--json")).stdout).claims).toHaveLength(held);
  await cliAs("B", root)("claim", "README.md");
  expect(Object.keys(leaseFiles(root))).toHaveLength(held + 1);
});
