import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import format1 from "../../../fixtures/format-1/expected.json";
import format2 from "../../../fixtures/format-2/expected.json";
import { migrate } from "../../../src/core/migrate.js";
import { listClaims } from "../../../src/core/queries.js";
import { Batch } from "../../../src/store/batch.js";
import { decodeFrames, encodeFrame } from "../../../src/store/files/frames.js";
import { FORMAT } from "../../../src/store/store.js";
import { TORTURE } from "../../faults/chance.js";
import { intercepting, unseen } from "../../faults/disk/calls.js";
import { capture, type Image, isSame, restore, torn } from "../../faults/disk/image.js";
import { cliAs, PROJECT } from "../../support/processes.js";
import { scratch } from "../../support/scratch.js";
import { testApp } from "../../support/server.js";
import { MINUTE, World } from "../../support/world.js";
import { ageLock, filesIn, openEngine, stateOf } from "./support.js";

const SAMPLES = [
  { format: 1, ...format1, now: () => Date.parse(format1.now) },
  { format: 2, ...format2, now: () => Date.parse(format2.now) },
] as const;

function folderInFormat(format: number) {
  const root = scratch();
  fs.cpSync(join(PROJECT, `fixtures/format-${format}/state`), stateOf(root), { recursive: true });
  return root;
}

const framesOfNewestSegment = (root: string) =>
  [...decodeFrames(fs.readFileSync(filesIn(root, "journal").at(-1)!))].map(({ value }) => value as any);

/** Claims with their fences, history, tokens and the ledger are there, and the rules go on from them. */
async function expectWhole(root: string, { now, token, claims, events, ledger }: (typeof SAMPLES)[number]) {
  const api = testApp(root, { now });
  const headers = { authorization: `Bearer ${token}` };
  expect(await api.list()).toEqual(claims);
  expect((await api.request("GET", "/api/kiwi/history?limit=10000")).body.events).toHaveLength(events);
  expect((await api.request("GET", "/api/mesh/ledger", { headers })).body.data.entries).toEqual(ledger);
  expect((await api.release("agent:late", "src/lost.ts")).body.lost).toMatchObject({ how: expect.any(String) });
  const released = await api.request("POST", "/api/mesh/release", { headers, body: { files: ["lib/a.ts"] } });
  expect(released.body.data.released).toEqual(["lib/a.ts", "lib/b.ts"]);
  const { body } = await api.claim("new", "lib/a.ts", { create: true });
  expect(body.fence).toBeGreaterThan(Math.max(...claims.map(({ fence }) => fence)));
  await api.app.close();
  expect(framesOfNewestSegment(root)[0].format).toBe(FORMAT);
}

describe.for(SAMPLES)("the sample of format $format", (sample) => {
  const { format, now, claims } = sample;

  test("opens whole in a server", () => expectWhole(folderInFormat(format), sample));

  test.for([
    ["from its snapshot and journal", []],
    ["from its lease files alone", ["journal", "snapshot"]],
  ] as const)("is read by a command %s", async ([, removed]) => {
    const root = folderInFormat(format);
    for (const name of removed) fs.rmSync(stateOf(root, name), { recursive: true });
    const engine = openEngine(root, { now });
    expect(await engine.look((view) => listClaims(view, {}, now()))).toEqual(claims);
    expect(await engine.look((view) => listClaims(view, { actor: "agent:two" }, now()))).toHaveLength(3);
  });
});

test("the sample of format 2 keeps its resources and its revocation", async () => {
  const root = folderInFormat(2);
  const api = testApp(root, { now: SAMPLES[1].now });
  const headers = { authorization: `Bearer ${format2.revoked}` };
  expect((await api.request("GET", "/api/kiwi/claims", { headers })).status).toBe(401);
  const refusal = await api.request("POST", "/api/kiwi/claims", { actor: "B", body: { resources: ["db:test"] } });
  expect(refusal.body.conflicts).toEqual(format2.resources);
});

test("a read leaves format 1 as it is", async () => {
  const root = folderInFormat(1);
  const before = capture(stateOf(root));
  await openEngine(root).look((view) => view.scan(""));
  expect(isSame(capture(stateOf(root)), before)).toBe(true);
});

test("format 1 opens whole wherever its migration is killed", async () => {
  const root = folderInFormat(1);
  const images: Image[] = [capture(stateOf(root))];
  const engine = openEngine(root, { now: SAMPLES[0].now });
  const filming = ({ proceed }: { proceed(): unknown }) => {
    const result = proceed();
    const [last, image] = [images.at(-1)!, unseen(() => capture(stateOf(root)))];
    if (!isSame(last, image)) images.push(...(TORTURE ? torn(last, image) : []), image);
    return result;
  };
  await intercepting(root, filming, () => engine.store.commit(() => {}).then(() => engine.store.close()));
  expect(images.length).toBeGreaterThan(10);
  for (const image of images) {
    restore(stateOf(root), image);
    ageLock(root);
    await expectWhole(root, SAMPLES[0]);
  }
});

test("a kiwi that knows only format 1 cannot write after the migration: its segment is sealed", async () => {
  const root = folderInFormat(1);
  const old = filesIn(root, "journal").at(-1)!;
  await openEngine(root).store.commit(() => {});
  expect([...decodeFrames(fs.readFileSync(old))].at(-1)!.value).toMatchObject({ seal: true });
  expect(framesOfNewestSegment(root)[0].format).toBe(2);
});

test("an automatic claim that format 1 kept apart for a second worktree becomes a lease in that worktree", () => {
  const world = new World();
  const [main] = world.claim("A", "a.ts");
  world.table.put("lease/a.ts", { ...main, auto: true });
  const standIn = { ...main, key: "a.ts", claimed_by: "C", fence: 0, worktree: "feature", auto: true };
  world.table.put("memo/stand-in/a.ts", { until: world.now + 30 * MINUTE, claims: [standIn] });
  migrate(new Batch(world.table), world.now);
  expect(world.claim("D", "a.ts", { auto: true, copy: "clone/feature" }).conflicts).toMatchObject([
    { claimed_by: "C" },
  ]);
  expect(world.claim("D", "a.ts", { auto: true, copy: "clone" }).conflicts).toMatchObject([{ claimed_by: "A" }]);
  expect(world.table.scan("memo/stand-in/")).toEqual([]);
});

test("a newer format is refused, and left as it is", async () => {
  const root = folderInFormat(1);
  const newest = stateOf(root, "journal/9000000000000000.segment");
  fs.writeFileSync(newest, encodeFrame({ format: FORMAT + 1 }));
  const { status, stderr } = await cliAs("A", root)("claim", "--new", "x");
  expect({ status, stderr }).toEqual({ status: 3, stderr: expect.stringMatching(/format 3.*upgrade kiwi/) });
  expect(fs.existsSync(newest)).toBe(true);
});
