/** Two real programs ship two features that meet in one file, from one checkout with a bare remote. */
import { expect, test } from "vitest";
import { newSite } from "../setup/site.js";
import { remoteFor } from "../support/remote.js";
import { numbered } from "../support/stage.js";
import { UNSANDBOXED_CODEX } from "./drivers.js";
import { startAgent } from "./session.js";

test("each feature is tried, put on its branch and pushed; one is squashed upstream, and the other goes on", async () => {
  const site = newSite({ "app.ts": numbered("line") });
  await site.init("--agent", "claude,codex");
  await site.commitAll();
  await site.git("config", "user.name", "test");
  await site.git("config", "user.email", "test@example.invalid");
  const up = remoteFor(site.root);
  // Codex's sandbox keeps every command out of .git.
  const [a, b] = [await startAgent("claude", site), await startAgent("codex", site, { args: UNSANDBOXED_CODEX })];
  await a.edit("app.ts", "line12", "login");
  await b.edit("app.ts", "line13", "search");
  const added = async (from: string, to: string) => (await site.git("diff", "-U0", from, to)).stdout.match(/^\+\w.*/gm);

  for (const [agent, own, other] of [
    [a, "login", "search"],
    [b, "search", "login"],
  ] as const) {
    const tried = `kiwi try -- sh -c 'grep -q ${own} app.ts && ! grep -q ${other} app.ts'`;
    const { result } = await agent.shell(
      `${tried} && kiwi commit --branch ${own} -m ${own} && git push -q origin ${own}`,
    );
    expect(await added("HEAD", `origin/${own}`), result).toEqual([`+${own}`]);
  }
  const squashed = up.squash("login");
  const { result } = await b.shell("kiwi pull");
  expect((await site.git("rev-parse", "HEAD")).stdout.trim(), result).toBe(squashed);
  expect((await a.shell("ls")).request).not.toMatch(/kiwi restore|Refused/);

  await b.edit("app.ts", "search", "results");
  await b.shell("kiwi commit --branch search -m more && git push -q origin search");
  expect(await added("origin/search^", "origin/search")).toEqual(["+results"]);
  await Promise.all([a.finish(), b.finish()]);
  expect(site.read("app.ts")).toBe(numbered("line").replace("line12\nline13", "login\nresults"));
  const { changes, lost } = JSON.parse((await site.kiwi("status", "--json")).stdout);
  expect([changes, lost]).toMatchObject([
    [{ authors: [{ actor: expect.stringMatching(/^codex:/), branches: ["search"] }] }],
    [],
  ]);
});
