import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startScript, until } from "../support/processes.js";
import { SHORT_LEASES, scratchRepo } from "../support/scratch.js";
import { chance, TORTURE } from "./chance.js";

const FREEZES = TORTURE ? 20 : 1;

const WORKER = `
  const claims = kiwi.openClaims();
  for (;;) {
    const [{ fence }] = await claims.claim("count", { leaseDuration: "1s", wait: "1h" });
    const ask = (value = "") => fetch(\`\${process.env.KEEPER}/\${process.pid}/\${fence}/\${value}\`);
    const read = await ask();
    const count = Number(await read.text());
    if (read.ok) await (await ask(count + 1)).text();
    await claims.release("count", { fence }).catch((error) => { if (error.code !== "not_holder") throw error; });
  }`;

/**
 * Workers add one to a file, each under its own lease. A keeper reads and writes it for them, since checking a fence and
 * writing must be one step. It freezes some of them between their read and their write, until another has written.
 */
async function countUp({ checksFences }: { checksFences: boolean }) {
  const root = scratchRepo({ ...SHORT_LEASES, count: "0" });
  const file = join(root, "count");
  const random = chance(4);
  const tally = { written: 0, refused: 0, lateWrites: 0 };
  const resumed = new Set<number>();
  let frozen: number | undefined;
  let highest = 0;

  const keeper = createServer((request, response) => {
    const [, pid = 0, fence = 0, value] = request.url!.split("/").map(Number);
    if (value && resumed.delete(pid)) tally.lateWrites++;
    if (checksFences && fence < highest) {
      tally.refused++;
      return response.writeHead(409).end();
    }
    highest = Math.max(highest, fence);
    if (value) {
      fs.writeFileSync(file, String(value));
      tally.written++;
      if (frozen && process.kill(frozen, "SIGCONT")) resumed.add(frozen);
      frozen = undefined;
    } else if (!frozen && resumed.size === 0 && tally.lateWrites < FREEZES && random.oneIn(10)) {
      frozen = pid;
      process.kill(pid, "SIGSTOP");
    }
    response.end(fs.readFileSync(file));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void keeper.close());
  await once(keeper, "listening");

  const KEEPER = `http://127.0.0.1:${(keeper.address() as AddressInfo).port}`;
  const workers = ["one", "two", "three"].map((KIWI_ACTOR) =>
    startScript(WORKER, { cwd: root, env: { KEEPER, KIWI_ACTOR } }),
  );
  await until(() => tally.lateWrites >= FREEZES && tally.written >= 20, FREEZES * 40_000);
  expect(workers.map(({ output }) => output.stderr).join("")).toBe("");
  const result = { ...tally, lost: tally.written - Number(fs.readFileSync(file, "utf8")) };
  if (TORTURE) console.log({ checksFences, ...result });
  return result;
}

const withSignals = test.skipIf(process.platform === "win32");

withSignals("a frozen worker overwrites the updates of others when fences are ignored", async () => {
  expect((await countUp({ checksFences: false })).lost).toBeGreaterThanOrEqual(FREEZES);
});

withSignals("no update is lost when fences are checked", async () => {
  const { lost, refused } = await countUp({ checksFences: true });
  expect(lost).toBe(0);
  expect(refused).toBeGreaterThanOrEqual(FREEZES);
});
