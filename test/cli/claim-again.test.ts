import { expect, test } from "vitest";
import { cliAs } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { testApp } from "../support/server.js";

const HOUR_MS = 3_600_000;

test("without --for, claiming again never shortens, also when it widens a claim", async () => {
  const run = cliAs("A", scratchRepo());
  const endOf = async (...args) =>
    Date.parse(JSON.parse((await run("claim", "src/a.ts", "--json", ...args)).stdout).claims[0].expires_at);
  const end = await endOf("--here", "--for", "24h");
  expect([await endOf("--here"), await endOf()]).toEqual([end, end]);
  expect(await endOf("--for", "1h")).toBeLessThan(end - 22 * HOUR_MS);
});

test("without a duration a short claim grows, and only KiwiFS's route cuts a long one to its default", async () => {
  const { claim, request } = testApp(scratchRepo());
  const again = async () =>
    (await request("POST", "/api/kiwi/claims", { actor: "A", body: { paths: ["src/a.ts"] } })).body.claims[0];
  await claim("A", "src/a.ts", { lease_duration: "1m" });
  expect((await again()).expires_at).toBe("2027-01-01T14:30:00Z");
  await claim("A", "src/a.ts", { lease_duration: "2h" });
  expect((await again()).expires_at).toBe("2027-01-01T16:00:00Z");
  expect((await claim("A", "src/a.ts")).body.expires_at).toBe("2027-01-01T14:30:00Z");
});

test("the log shows the move of a claimed file as a move alone", async () => {
  const run = cliAs("A", scratchRepo());
  await run("claim", "src/a.ts");
  await run("mv", "src/a.ts", "src/c.ts");
  const { events } = JSON.parse((await run("log", "--json")).stdout);
  expect(events.map(({ op, path }) => `${op} ${path}`)).toEqual(["move src/c.ts", "claim src/a.ts"]);
});
