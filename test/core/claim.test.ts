import { describe, expect, test } from "vitest";
import { updateCounters } from "../../src/core/counters.js";
import { MINUTE, World } from "../support/world.js";

test("a batch with one held path grants nothing, and the refusal says who, until when, why and what next", () => {
  const world = new World();
  world.claim("A", "b", { details: { note: "splitting the parser" } });
  expect(world.claim("B", "a b c")).toMatchObject({
    error: "already claimed",
    detail:
      'b is held by A until 2027-01-01T14:30:00Z (30m 00s left, note: "splitting the parser"). ' +
      "Work on something else, or claim again with a wait to join the queue.",
  });
  expect(world.held()).toEqual(["b A"]);
  expect(world.events.at(-1)).toMatchObject({ op: "refuse", path: "b", actor: "B", holder: "A" });
});

test("claiming again sets the expiry from now and keeps the rest", () => {
  const world = new World();
  const [first] = world.claim("A", "a", { details: { note: "why" } });
  world.now += MINUTE;
  expect(world.claim("A", "a", { durationMs: MINUTE })).toEqual([{ ...first, expires_at: "2027-01-01T14:02:00Z" }]);
});

test("a lease lasts through the second that it shows, and no longer", () => {
  const world = new World();
  const [{ expires_at }] = world.claim("A", "a");
  world.now = Date.parse(expires_at) + 999;
  expect(world.claim("B", "a").code).toBe("conflict");
  world.now += 1;
  expect(world.claim("B", "a")[0].claimed_by).toBe("B");
});

test("a clock that is set back neither revives a lease beside a newer one nor lowers a fence", () => {
  const world = new World();
  world.claim("A", "src/");
  world.now += 31 * MINUTE;
  const [inside] = world.claim("B", "src/a");
  world.now -= 31 * MINUTE;
  expect(world.held()).toEqual(["src/a B"]);
  world.release("B", "src/a");
  expect(world.claim("C", "src/a")[0].fence).toBeGreaterThan(inside.fence);
});

test("the root covers everything", () => {
  const world = new World();
  world.claim("A", "deep/down/a");
  expect(world.claim("B", "./").code).toBe("conflict");
  world.claim("A", "./");
  expect(world.claim("B", "other").conflicts).toMatchObject([{ path: "./" }]);
});

test("past the limit on leases, new claims are refused and renewals are not", () => {
  const world = new World();
  world.claim("A", "a");
  world.run((draft) => updateCounters(draft, { leases: 250_000 }), {});
  expect(world.claim("A", "b")).toMatchObject({ code: "at_capacity", detail: expect.stringContaining("250000") });
  expect(world.claim("A", "a")).toHaveLength(1);
});

describe("a former holder", () => {
  test("is told to whom and when it lost the lease, even after the taker has left", () => {
    const world = new World();
    const [{ fence }] = world.claim("A", "a");
    world.now += 31 * MINUTE;
    world.claim("B", "a");
    const lost = { how: "expired", at: "2027-01-01T14:30:00Z", to: "B" };
    expect(world.claim("A", "a")).toMatchObject({ error: "already claimed", lost });
    world.release("B", "a");
    expect(world.claim("A", "a", { fence })).toMatchObject({ error: "lease lost", lost });
    expect(world.release("A", "a").detail).toContain(
      "You lost your lease on a to B: it expired at 2027-01-01T14:30:00Z",
    );
  });

  test("is told who forced it out, which is on record", () => {
    const world = new World();
    world.claim("A", "a");
    expect(world.release("admin", "a", { force: true })).toEqual(["a"]);
    expect(world.events.at(-1)).toMatchObject({ op: "release", actor: "admin", holder: "A", forced: true });
    expect(world.release("A", "a").lost).toMatchObject({ how: "forced", by: "admin" });
  });

  test("cannot renew a later grant of its own with the old fence", () => {
    const world = new World();
    const [{ fence }] = world.claim("A", "a");
    world.release("A", "a");
    world.claim("A", "a");
    expect(world.claim("A", "a", { fence }).code).toBe("lease_lost");
  });
});

describe("sub-agents", () => {
  test("work under their parent's claim, keep siblings off, and leave the parent's claim as it was", () => {
    const world = new World();
    world.claim("P", "a");
    expect(world.claim("P/one", "a")).toHaveLength(1);
    expect(world.claim("P/two", "a").conflicts).toMatchObject([{ claimed_by: "P/one" }]);
    expect(world.claim("P", "a")).toHaveLength(1);
    world.release("P/one", "a");
    expect(world.held()).toEqual(["a P"]);
  });

  test("keep their claim when the parent releases", () => {
    const world = new World();
    world.claim("P", "a");
    world.claim("P/one", "a");
    world.release("P", "a");
    expect(world.held()).toEqual(["a P/one"]);
  });

  test("keep their parent off, unless it may be one of them", () => {
    const world = new World();
    world.claim("P/one", "a");
    expect(world.claim("P", "a").code).toBe("conflict");
    expect(world.claim("P", "a", { asFamily: true })).toHaveLength(1);
    expect(world.claim("Peter", "a", { asFamily: true }).code).toBe("conflict");
  });
});

test("an automatic claim never shortens one that was asked for, and asking makes it explicit", () => {
  const world = new World();
  const [asked] = world.claim("A", "a");
  expect(world.claim("A", "a", { auto: true, durationMs: MINUTE })).toEqual([asked]);
  expect(world.claim("A", "b", { auto: true })[0].auto).toBe(true);
  expect(world.claim("A", "b")[0].auto).toBeUndefined();
});
