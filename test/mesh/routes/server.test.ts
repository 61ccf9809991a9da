// Mesh on a real server, beside other processes.
import { expect, test } from "vitest";
import { meshClient } from "../../support/mesh.js";
import { cliAs, startScript, until } from "../../support/processes.js";
import { scratchRepo } from "../../support/scratch.js";
import { startServer } from "../../support/server.js";
import { bearer, tokensOf } from "../../support/tokens.js";

test.each(["SIGTERM", "SIGKILL"] as const)(
  "groups, sessions, grace and the ledger outlive %s, which disconnects nobody",
  async (signal) => {
    const root = scratchRepo();
    const lead = await tokensOf(root).create("lead");
    const before = await startServer(root, ["--auth"]);
    const sub = await meshClient(before, lead).session("sub");
    await meshClient(before, lead).claim(["a", "b"], { allowSubAgents: true, ticketId: "T" });
    await meshClient(before, sub).claim(["c"]);
    await meshClient(before, sub).post("disconnect");
    const presence = await fetch(`${before.url}/api/mesh/presence`, { headers: bearer(lead) });
    before.child.kill(signal);
    await Promise.all([before.done, presence.text().catch(() => {})]);

    const after = await startServer(root, ["--auth"]);
    expect((await meshClient(after, lead).check("a")).status).toBe("active");
    expect((await meshClient(after, sub).claim(["c"])).body.data.restored).toBe(true);
    expect((await meshClient(after, sub).claim(["a"])).body.data.inherited).toBe(true);
    expect((await meshClient(after, lead).release(["a"])).body.data.released).toEqual(["a", "b"]);
    expect((await meshClient(after, lead).get("ledger")).body.data.entries).toMatchObject([{ ticketId: "T" }]);
  },
);

test("a presence stream whose socket drops is a disconnect", async () => {
  const server = await startServer(scratchRepo());
  const agent = meshClient(server, "A");
  await agent.claim(["a"]);
  const client = new AbortController();
  await fetch(`${server.url}/api/mesh/presence`, { headers: { "X-Actor": "A" }, signal: client.signal });
  client.abort();
  await until(async () => (await agent.check("a")).status === "grace_period");
});

test("Mesh, KiwiFS, the command and the library block each other", async () => {
  const root = scratchRepo();
  const server = await startServer(root);
  const library = async (path: string) => {
    const script = `await kiwi.openClaims({ actor: "library" }).claim("${path}").catch((error) => console.log(error.code))`;
    return (await startScript(script, { cwd: root }).done).stdout;
  };
  await meshClient(server, "mesh").claim(["README.md"]);
  expect((await server.claim("kiwifs", "README.md")).status).toBe(409);
  expect((await cliAs("command", root)("claim", "README.md")).status).toBe(1);
  expect(await library("README.md")).toBe("conflict\n");

  await server.claim("kiwifs", "src/a.ts");
  await cliAs("command", root)("claim", "src/b.ts");
  await library("src2/a.ts");
  const { conflicts } = (await meshClient(server, "mesh").claim(["src/a.ts", "src/b.ts", "src2/a.ts"])).body.error
    .details;
  expect(conflicts.map(({ claimantName }: any) => claimantName)).toEqual(["kiwifs", "command", "library"]);
});
