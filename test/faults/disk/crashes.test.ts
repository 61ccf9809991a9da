import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { TORTURE } from "../chance.js";
import { type Interceptor, intercepting, unseen } from "./calls.js";
import { afterPowerCut, bytesByInode, type Image, isSame, torn } from "./image.js";
import { type Scenario, STRIDE, scenarios } from "./scenarios.js";
import { Site } from "./site.js";

/** The disk after one call, with the content that each file had when it was last synced. */
interface Moment {
  call: string;
  image: Image;
  synced: Map<number, Buffer>;
  isAnswered: boolean;
}

/** A crash leaves the disk as the last call did, so one run that is watched gives the outcome of every crash. */
async function film(site: Site, { name, prepare, change, mode }: Scenario) {
  await prepare(site);
  const first = site.capture();
  const moments: Moment[] = [{ call: "none", image: first, synced: bytesByInode(first), isAnswered: false }];
  let calls = 0;
  const intercept: Interceptor = ({ name, args, proceed }) => {
    const result = proceed();
    calls++;
    unseen(() => {
      const last = moments.at(-1)!;
      const image = site.capture();
      const present = bytesByInode(image);
      const synced = new Map([...last.synced].filter(([inode]) => present.has(inode)));
      const inode = /^f(data)?sync/.test(name) ? fs.fstatSync(args[0]).ino : 0;
      if (present.has(inode)) synced.set(inode, present.get(inode)!);
      else if (isSame(image, last.image)) return;
      moments.push({ ...last, call: `call ${calls}: ${name} ${args[0]}`, image, synced });
    });
    return result;
  };
  const changeAndMark: Scenario["change"] = async (claims) => {
    await change(claims);
    moments.push({ ...moments.at(-1)!, call: "the answer", isAnswered: true });
  };
  await intercepting(site.folder, intercept, () => site.as("one", changeAndMark, mode));
  const added = [...site.capture().keys()].filter((path) => !first.has(path));
  if (name.includes("rotation")) expect(added).toContainEqual(expect.stringMatching(/^snapshot./));
  return moments;
}

describe.for(scenarios)("$name", (scenario) => {
  const { name, before, after, mode } = scenario;

  async function expectWhole(
    site: Site,
    crashes: { call: string; image: Image; isSafe: boolean }[],
    isPowerCut = false,
  ) {
    expect(crashes.length).toBeGreaterThan(10);
    for (const [position, { call, image, isSafe }] of crashes.entries()) {
      if (isPowerCut && position % STRIDE ** 2 !== 0) continue;
      site.restore(image);
      const holders = await site.holders({ resident: position % 3 === 2 });
      expect(holders, call).toBeOneOf(isSafe ? [after] : [before, after]);
      await site.expectToCarryOn(holders, call, isPowerCut ? after : undefined);
    }
    if (TORTURE) console.log(`${name}: ${crashes.length} states`);
  }

  test("is whole or absent after a crash at any call, also in the middle of a write", async () => {
    const site = new Site();
    const crashes = (await film(site, scenario)).flatMap(({ call, image, isAnswered }, position, moments) =>
      [...torn(moments[position - 1]?.image ?? image, image), image].map((image) => ({
        call,
        image,
        isSafe: isAnswered,
      })),
    );
    await expectWhole(site, crashes);
  });

  test("is whole or absent after a power cut at any call", async () => {
    const site = new Site();
    const crashes = (await film(site, scenario)).flatMap(({ call, image, synced, isAnswered }) =>
      afterPowerCut(image, synced).map((image) => ({ call, image, isSafe: isAnswered && mode.durable === true })),
    );
    await expectWhole(site, crashes, true);
  });
});
