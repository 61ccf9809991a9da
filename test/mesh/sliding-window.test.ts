import { expect, test } from "vitest";
import { SlidingWindow } from "../../src/mesh/rate-limits.js";

test("agents that have gone are forgotten, while one that keeps calling stays limited", () => {
  const window = new SlidingWindow(1, 60_000);
  for (const agent of ["gone", "busy"]) window.count(agent, 0);
  for (let n = 0; n < 30_000; n++) {
    window.count(`passer-by ${n}`, 0);
    if (n % 1000 === 0) window.delayFor("busy", 0);
  }
  expect([window.delayFor("gone", 0), window.delayFor("busy", 0)]).toEqual([0, 60_000]);
});

test("a clock set back a day does not lock an agent out for a day", () => {
  const window = new SlidingWindow(1, 60_000);
  window.count("A", 86_400_000);
  expect(window.delayFor("A", 0)).toBe(0);
});
