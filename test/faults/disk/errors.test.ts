import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { TORTURE } from "../chance.js";
import { canFail, fail, type Interceptor, intercepting, unseen } from "./calls.js";
import { STRIDE, scenarios } from "./scenarios.js";
import { Site } from "./site.js";

const FAULTS = (["ENOSPC", "EIO"] as const).flatMap((code) => ["once", "from then on"].map((span) => ({ code, span })));

describe.for(scenarios)("$name", ({ name, prepare, change, before, after, mode }) => {
  test.for(FAULTS)("is whole or absent when a call fails with $code $span", async ({ code, span }) => {
    const site = new Site();
    await prepare(site);
    const start = site.capture();
    let runs = 0;
    for (let nth = 1; ; nth += STRIDE, runs++) {
      site.restore(start);
      let calls = 0;
      let context = "";
      const intercept: Interceptor = (call) => {
        // A lock that could not be removed would otherwise cost each run its stale time.
        if (context && call.name === "mkdirSync") unseen(() => site.ageLock());
        if (!canFail(call.name, code) || ++calls < nth || (calls > nth && span === "once")) return call.proceed();
        context ||= `call ${nth}: ${call.name} ${call.args[0]}`;
        return fail(call, code);
      };
      const { claims, error } = await intercepting(site.folder, intercept, async () => {
        const claims = site.open("one", mode);
        const error = await change(claims).then(
          () => undefined,
          (error) => error,
        );
        if (!error)
          expect(
            unseen(() => site.filed()),
            `lease files at the yes, ${context}`,
          ).toMatchObject(after);
        return { claims, error };
      });
      site.ageLock();

      const holders = await site.holders();
      if (error) expect(error, context).toMatchObject({ code: "unavailable" });
      const allowed = !error ? [after] : /may have been made/.test(error.message) ? [before, after] : [before];
      expect(holders, `${context}, answered ${error?.message ?? "yes"}`).toBeOneOf(allowed);
      // The store that met the fault must work again once the disk does.
      if (!isDeepStrictEqual(holders, after)) await change(claims);
      await claims.close();
      await site.expectToCarryOn(after, context);
      if (!context) break;
    }
    expect(runs).toBeGreaterThan(1);
    if (TORTURE) console.log(`${name}, ${code} ${span}: ${runs} calls`);
  });
});
