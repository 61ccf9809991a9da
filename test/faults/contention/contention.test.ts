import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Layout } from "../../../src/store/files/layout.js";
import { leaseFiles, scratchRepo } from "../../support/scratch.js";
import { chance, TORTURE } from "../chance.js";
import { type Channel, Fleet } from "./fleet.js";
import { brokenPromises, type Holding, type Listing } from "./history.js";

const KILLS = TORTURE ? 500 : 4;
const FREEZES = TORTURE ? 50 : 1;
/** Longer than the lock's stale time. */
const FREEZE_MS = 2600;
const FOLDERS = ["a/", "b/", "c/", "d/", "e/", "f/"];
const FILES = FOLDERS.flatMap((folder) => [1, 2, 3, 4, 5, 6].map((name) => folder + name));

test.skipIf(process.platform === "win32")("servers and commands contend through kills and freezes", async () => {
  const root = scratchRepo(Object.fromEntries(FILES.map((file) => [file, ""])));
  const { lock } = new Layout(join(root, ".kiwi", "state"));
  const random = chance(3);
  const fleet = new Fleet(root, random);
  await Promise.all([fleet.addServer(), fleet.addServer(), fleet.addServer()]);
  const holdings: Holding[] = [];
  const listings: Listing[] = [];
  const done = { kills: 0, freezes: 0, whileLocked: 0 };
  let isOver = false;
  let rounds = 0;

  async function list(channel: Channel) {
    const from = performance.now();
    const answer = await channel.list();
    if (answer.outcome === "yes") listings.push({ claims: answer.claims, from, to: performance.now() });
  }

  /** Returns whether the claims were gone already. After an unknown outcome, either answer is right. */
  async function release(channel: Channel, actor: string, paths: string[]) {
    const { outcome } = await channel.release(actor, paths);
    if (outcome === "unknown") await release(channel, actor, paths);
    return outcome === "no";
  }

  async function work(channel: Channel) {
    while (!isOver) {
      const actor = `worker-${rounds++}`;
      const paths = random.some(random.oneIn(8) ? FOLDERS : FILES, 4);
      const answer = await channel.claim(actor, paths);
      if (answer.outcome === "no") continue;
      const from = performance.now();
      await list(channel);
      const to = performance.now();
      const wasGone = await release(channel, actor, paths);
      if (answer.outcome === "yes") holdings.push({ actor, paths, fence: answer.claims[0]!.fence, from, to, wasGone });
    }
  }

  /** Stops a process. With `inLock`, it tries for a moment at which that leaves the lock standing. */
  async function stopOne(inLock: boolean) {
    const stamp = () => fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    for (let tries = 0; ; tries++) {
      const isCommand = fleet.commands.size > 0 && random.oneIn(2);
      const child = random.pick(isCommand ? [...fleet.commands] : [...fleet.servers].map(({ child }) => child));
      if (!child.kill("SIGSTOP")) continue;
      await sleep(2);
      const before = stamp();
      await sleep(30);
      const isLocked = before !== undefined && before === stamp();
      if (isLocked) done.whileLocked++;
      if (isLocked || !inLock || tries > 50) return child;
      child.kill("SIGCONT");
    }
  }

  async function kill(child: ChildProcess) {
    const server = [...fleet.servers].find((server) => server.child === child);
    if (!child.kill("SIGKILL")) return;
    if (server) fleet.servers.delete(server);
    const [, signal] = await once(child, "exit");
    if (signal === "SIGKILL") done.kills++;
    if (server) await fleet.addServer();
  }

  /** Waits until someone has had the lock since the last blow. */
  async function progress() {
    const [before, giveUpAt] = [holdings.length, performance.now() + 30_000];
    while (holdings.length === before) {
      expect(performance.now(), "the others are still held up").toBeLessThan(giveUpAt);
      await sleep(5);
    }
  }

  const working = [...Array(6).fill(fleet.http), fleet.cli, fleet.cli].map(work);
  try {
    while (done.kills < KILLS || done.freezes < FREEZES) {
      await progress();
      if (done.freezes / FREEZES <= done.kills / KILLS && done.freezes < FREEZES) {
        const child = await stopOne(true);
        await sleep(FREEZE_MS);
        child.kill("SIGCONT");
        done.freezes++;
      } else {
        await kill(await stopOne(false));
      }
    }
  } finally {
    isOver = true;
  }
  await Promise.all(working);

  if (TORTURE) console.log({ ...done, rounds, grants: holdings.length, listings: listings.length });
  expect([...fleet.failures, ...brokenPromises(holdings, listings)].slice(0, 10)).toEqual([]);
  expect(await fleet.cli.claim("last", FOLDERS)).toMatchObject({ outcome: "yes" });
  expect(Object.keys(leaseFiles(root)).sort()).toEqual(FOLDERS);
});
