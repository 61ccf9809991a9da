import { describe, expect, test } from "vitest";
import { TORTURE } from "../chance.js";
import { type Interceptor, intercepting, unseen } from "./calls.js";
import { rivalIn } from "./rival.js";
import { LONG_NOTE, STRIDE, scenarios } from "./scenarios.js";
import { Site } from "./site.js";

const RIVALS = [
  { does: "commits", renewals: 0, stride: TORTURE ? 1 : 2 },
  { does: "commits and rotates the journal", renewals: 25, stride: TORTURE ? 1 : 3 * STRIDE },
];

describe.for(scenarios)("$name", ({ name, prepare, change, before, after, mode }) => {
  test.for(RIVALS)("harms nothing when it is frozen at any call while another $does", async (rival) => {
    const site = new Site();
    const claimAsRival = rivalIn(site.root);
    await prepare(site);
    const start = site.capture();
    const padding = Array<[string, object]>(1 + rival.renewals).fill(["padding", LONG_NOTE]);
    let runs = 0;
    for (let nth = 1; ; nth += rival.stride, runs++) {
      site.restore(start);
      let calls = 0;
      let context = "";
      let outcomes: string[] = [];
      const intercept: Interceptor = ({ name, args, proceed }) => {
        if (++calls === nth) {
          context = `call ${nth}: ${name} ${args[0]}`;
          unseen(() => site.ageLock());
          outcomes = claimAsRival([["b"], ...padding]);
        }
        return proceed();
      };
      const error = await intercepting(site.folder, intercept, () => site.as("one", change, mode)).then(
        () => undefined,
        (error) => error,
      );
      if (!context) break;

      // The outcome must be that of one going first and the other second.
      const [contested, ...rest] = outcomes;
      expect(rest, context).toEqual(padding.map(() => "yes"));
      expect([error?.code ?? "yes", contested], `${context}, ${error?.message}`).toBeOneOf([
        ["yes", after.b ? "no" : "yes"],
        before.b ? ["yes", "no"] : ["conflict", "yes"],
      ]);
      const holders = { ...(error ? before : after), ...(contested === "yes" && { b: "rival" }), padding: "rival" };
      expect(site.filed(), `lease files, ${context}`).toEqual(holders);
      expect(await site.holders(), context).toEqual(holders);
      await site.expectToCarryOn(holders, context);
    }
    expect(runs).toBeGreaterThan(1);
    if (TORTURE) console.log(`${name}, while another ${rival.does}: ${runs} calls`);
  });
});
