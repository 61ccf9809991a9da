import fs from "node:fs";
import type { Claims } from "../../../src/index.js";
import { decodeFrames, encodeFrame } from "../../../src/store/files/frames.js";
import { readMirroredSeq } from "../../../src/store/files/mirrored-seq.js";
import { FORMAT } from "../../../src/store/store.js";
import { TORTURE } from "../chance.js";
import type { Holders, Site, StoreMode } from "./site.js";

/** One change of three paths by the actor `one`, from a prepared state. */
export interface Scenario {
  name: string;
  prepare(site: Site): Promise<unknown>;
  change(claims: Claims): Promise<unknown>;
  before: Holders;
  after: Holders;
  mode: StoreMode;
}

const BATCH = ["a", "b", "c"];
export const LONG_NOTE = { note: "n".repeat(1000) };
const KEPT = { kept: "keeper" };
const batchOf = (actor: string) => ({ ...KEPT, a: actor, b: actor, c: actor });

const keep = (site: Site) => site.as("keeper", (claims) => claims.claim("kept", LONG_NOTE));
const claimBatch = (claims: Claims) => claims.claim(BATCH, LONG_NOTE);
const claiming = { change: claimBatch, before: KEPT, after: batchOf("one") };

async function holdBatch(site: Site) {
  await keep(site);
  await site.as("one", claimBatch);
}

/** Renews a claim until the journal rotates. Returns the state just before that. */
export async function rotate(site: Site) {
  await keep(site);
  for (const newest = site.segments().at(-1); ; ) {
    const image = site.capture();
    await keep(site);
    if (site.segments().at(-1) !== newest) return image;
  }
}

/** A state in format 1, with a record that the migration must change: an automatic claim that has no scope. */
async function keepInFormat1(site: Site) {
  await keep(site);
  const file = site.layout.journal + site.segments()[0];
  const asFormat1 = (text: string) =>
    text.replace(`"format":${FORMAT}`, '"format":1').replaceAll('"claimed_by"', '"auto":true,"claimed_by"');
  const frames = [...decodeFrames(fs.readFileSync(file))].map(({ value }) => asFormat1(JSON.stringify(value)));
  fs.writeFileSync(file, frames.map((text) => encodeFrame(JSON.parse(text))).join(""));
  const { seq, file: mirrored } = readMirroredSeq(site.layout);
  fs.rmSync(mirrored!);
  fs.rmdirSync(site.layout.revoked);
  fs.writeFileSync(`${site.layout.state}mirrored`, `${seq}\n`);
}

const SCENARIOS: Omit<Scenario, "mode">[] = [
  { name: "a claim", prepare: keep, ...claiming },
  {
    name: "a rotation",
    async prepare(site) {
      await rotate(site);
      site.restore(await rotate(site));
    },
    ...claiming,
  },
  {
    name: "a recovery from a damaged journal",
    async prepare(site) {
      await rotate(site);
      await keep(site);
      const file = site.layout.journal + site.segments().at(-1);
      fs.writeFileSync(file, fs.readFileSync(file, "latin1").replace("keeper", "kipper"), "latin1");
    },
    ...claiming,
  },
  { name: "a migration from format 1", prepare: keepInFormat1, ...claiming },
  {
    name: "the first claim",
    prepare: async () => {},
    change: claimBatch,
    before: {},
    after: { a: "one", b: "one", c: "one" },
  },
  { name: "a release", prepare: holdBatch, change: (it) => it.release(BATCH), before: batchOf("one"), after: KEPT },
  {
    name: "a transfer",
    prepare: holdBatch,
    change: (claims) => claims.transfer(BATCH, "two"),
    before: batchOf("one"),
    after: batchOf("two"),
  },
  {
    name: "a rotation that another writer began",
    async prepare(site) {
      const image = await rotate(site);
      const sealed = [...site.capture()].filter(([path]) => path.startsWith("journal") && image.has(path));
      site.restore(new Map([...image, ...sealed]));
    },
    ...claiming,
  },
  {
    name: "a recovery from a deleted journal",
    async prepare(site) {
      await keep(site);
      fs.rmSync(site.layout.journal, { recursive: true });
    },
    ...claiming,
  },
  {
    name: "a recovery from a writer that died before its lease files",
    async prepare(site) {
      await holdBatch(site);
      const image = site.capture();
      await site.as("one", (claims) => claims.release(BATCH));
      const journal = [...site.capture()].filter(([path]) => path.startsWith("journal"));
      site.restore(new Map([...image, ...journal]));
    },
    ...claiming,
  },
];

const asCommand = (scenario: Omit<Scenario, "mode">) => ({ ...scenario, mode: {} });
const inServer = (scenario: Omit<Scenario, "mode">) => ({
  ...scenario,
  name: `${scenario.name}, in a server`,
  mode: { resident: true, durable: true },
});

/** A busy server lets the journal grow much longer before it begins a rotation of its own. */
const FOR_SERVERS = SCENARIOS.filter(({ name }) => name !== "a rotation");

export const scenarios: Scenario[] = TORTURE
  ? [...SCENARIOS.map(asCommand), ...FOR_SERVERS.map(inServer)]
  : [...SCENARIOS.slice(0, 4).map(asCommand), inServer(SCENARIOS[0]!)];

/** The quick form takes one in so many calls. */
export const STRIDE = TORTURE ? 1 : 5;
