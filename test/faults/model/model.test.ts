import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Engine } from "../../../src/client/engine.js";
import { Layout } from "../../../src/store/files/layout.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { leaseFiles, scratch } from "../../support/scratch.js";
import { memoryStore } from "../../support/world.js";
import { chance, TORTURE } from "../chance.js";
import { commandsFor } from "./commands.js";
import { Comparison } from "./comparison.js";

const OUTCOMES = [
  ...["ok", "conflict", "lease_lost"].map((outcome) => `claim ${outcome}`),
  ...["ok", "conflict", "waiting", "deadlock"].map((outcome) => `claimOrWait ${outcome}`),
  ...["ok", "conflict", "not_holder"].map((outcome) => `transfer ${outcome}`),
  ...["release ok", "release not_holder", "moved ok", "moved conflict", "stopWaiting ok", "sweep ok"],
  ...["handed over", "revived"],
];

async function play(both: Comparison, seed: number, commands: number, beforeStep?: () => Promise<void>) {
  const step = commandsFor(both, chance(seed));
  try {
    while (both.commands < commands) {
      await beforeStep?.();
      await step();
    }
  } catch (error) {
    const recent = both.recent.map((command) => JSON.stringify(command)).join("\n");
    (error as Error).message += `\nat command ${both.commands}, after:\n${recent}`;
    throw error;
  }
  if (TORTURE) console.log(both.commands, both.outcomes);
}

test("the rules agree with the model", async () => {
  const both = new Comparison();
  both.engine = new Engine(memoryStore(), () => both.model.now);
  await play(both, 1, TORTURE ? 1_000_000 : 20_000);
  expect(Object.keys(both.outcomes).sort()).toEqual(OUTCOMES.toSorted());
});

test("so does the file store, resident and not, across checkpoints and reopenings", async () => {
  const both = new Comparison();
  const random = chance(2);
  const workspace = findWorkspace({ root: scratch() });
  const open = (resident: boolean) => Engine.onFiles(workspace, { resident, now: () => both.model.now });
  const engines = [open(true), open(true), open(false), open(false)];
  onTestFinished(async () => void (await Promise.all(engines.map(({ store }) => store.close()))));
  both.engine = engines[0]!;

  await play(both, 2, TORTURE ? 50_000 : 2000, async () => {
    if (!random.oneIn(15)) return;
    const filed = Object.keys(both.commands > 0 ? leaseFiles(workspace.root) : {});
    expect(filed).toEqual(expect.arrayContaining(both.model.leases.map(({ path }) => (path === "." ? "./" : path))));
    const next = random.below(engines.length);
    if (random.oneIn(3)) {
      await engines[next]!.store.close();
      engines[next] = open(next < 2);
    }
    both.engine = engines[next]!;
  });
  expect(fs.readdirSync(new Layout(workspace.stateFolder).journal).length).toBeGreaterThan(5);
});
