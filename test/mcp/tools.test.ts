import { describe, expect, onTestFinished, test } from "vitest";
import { openClaims } from "../../src/index.js";
import { claimsIn, holders } from "../support/agents.js";
import { authorIn } from "../support/authors.js";
import { mcpOverHttp, mcpOverStdio } from "../support/mcp.js";
import { cliAs, until } from "../support/processes.js";
import { addWorktree, scratchRepo, writeFiles } from "../support/scratch.js";
import { localServer } from "../support/server.js";

const WAYS = {
  "stdio, 2025": (root) => mcpOverStdio(root),
  "stdio, newest": (root) => mcpOverStdio(root, {}, { modern: true }),
  "stdio through a server": async (root) => mcpOverStdio(scratchRepo(), { KIWI_URL: (await localServer(root)).url }),
  "HTTP, 2025": async (root) => mcpOverHttp((await localServer(root)).url),
  "HTTP, newest": async (root) => mcpOverHttp((await localServer(root)).url, {}, { modern: true }),
};

describe.each(Object.entries(WAYS))("%s", (way, connect) => {
  test("lists tools that say what they are", async () => {
    const { tools } = await (await connect(scratchRepo())).client.listTools();
    expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
      ["kiwi_claim", false],
      ["kiwi_release", false],
      ["kiwi_claims_list", true],
      ["kiwi_check", true],
      ["kiwi_status", true],
      ["mesh_ticket_begin", false],
    ]);
    for (const tool of tools) {
      expect(tool.description.length).toBeLessThan(200);
      expect(tool.outputSchema.type).toBe("object");
    }
  });

  test("claims, refuses, checks, lists and releases", async () => {
    const root = scratchRepo();
    const { client, call } = await connect(root);
    // From here on the client checks results against their schemas.
    await client.listTools();
    const one = await call("kiwi_claim", { path: "./src/a.ts", actor: "a", note: "parser", lease_duration: "5m" });
    expect(JSON.parse(one.text)).toEqual((await claimsIn(root))[0]);
    expect(one.data).toMatchObject({ path: "src/a.ts", claimed_by: "a", note: "parser" });

    const refused = await call("kiwi_claim", { paths: ["src/b.ts", "src/a.ts"], actor: "b" });
    expect(refused).toMatchObject({ isError: true, data: { code: "conflict", conflicts: [one.data] } });
    expect(refused.text).toMatch(/src\/a.ts is held by a until .*note: "parser".*Work on something else/);
    expect((await call("kiwi_release", { path: "src/a.ts", actor: "b" })).text).toContain(
      "not the current claim holder",
    );
    expect((await call("kiwi_check", { paths: ["src"], actor: "b" })).data).toEqual({ conflicts: [one.data] });
    expect((await call("kiwi_check", { paths: ["src"], actor: "a" })).data).toEqual({ conflicts: [] });
    expect((await call("kiwi_claims_list")).data).toEqual({ claims: [one.data], resources: [] });

    const two = await call("kiwi_claim", { paths: ["src/b.ts", "new.ts"], create: true, actor: "a" });
    expect(two.data.claims).toHaveLength(2);
    expect((await call("kiwi_release", { path: "src/a.ts", actor: "a" })).data).toEqual({ released: ["src/a.ts"] });
    expect((await call("kiwi_release", { all: true, actor: "a" })).data.released).toHaveLength(2);
  });

  test("tells whose each change is, and none of its content", async () => {
    const root = scratchRepo();
    authorIn(root, "claude:aaaaaa").write("src/a.ts", "secret\n");
    const { data, text } = await (await connect(root)).call("kiwi_status");
    const change = { path: "src/a.ts", authors: [{ actor: "claude:aaaaaa", certain: true }] };
    // There the tool runs in a checkout of its own, and the server has only the claims.
    expect(data.changes).toMatchObject(way === "stdio through a server" ? [] : [change]);
    expect(text).not.toContain("secret");
  });

  test("begins a ticket with all of its files, or not at all", async () => {
    const root = scratchRepo();
    const { call } = await connect(root);
    const begun = await call("mesh_ticket_begin", { ticketId: "T-1", files: ["src/a.ts", "new.ts"], actor: "a" });
    expect(begun.data).toMatchObject({ ticketId: "T-1", claims: [{ ticket: "T-1" }, { path: "new.ts" }] });
    const refused = await call("mesh_ticket_begin", { ticketId: "T-2", files: ["src/b.ts", "new.ts"], actor: "b" });
    expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("new.ts is held by a") });
    expect(await holders(root)).toEqual(["new.ts a", "src/a.ts a"]);
  });

  test("names the cause of bad input", async () => {
    const { call } = await connect(scratchRepo());
    for (const [tool, args, cause] of [
      ["kiwi_claim", { path: "src/a.ts" }, /actor is required: give your name as "actor"/],
      ["kiwi_claim", { actor: "a" }, /path is required/],
      ["kiwi_claim", { actor: "a", path: "gone.ts" }, /file not found/],
      ["kiwi_claim", { actor: "a", path: "../x" }, /outside the workspace/],
      ["kiwi_claim", { actor: "a", path: 7 }, /path/],
      ["kiwi_claim", { actor: "a", path: "src/a.ts", lease_duration: "soon" }, /invalid lease_duration/],
      ["kiwi_release", { actor: "a", path: "src/a.ts", all: true }, /not both/],
      ["mesh_ticket_begin", { actor: "a", ticketId: "T", files: Array(21).fill("a") }, /limit is 20/],
    ] as const) {
      expect(await call(tool, args)).toMatchObject({ isError: true, text: expect.stringMatching(cause) });
    }
  });

  test("a wait ends when the path is freed, the call is cancelled or the client goes", async () => {
    const root = scratchRepo();
    const { client, call } = await connect(root);
    const holder = openClaims({ root, actor: "a" });
    const waiting = (count: number) => until(async () => (await holder.waiters()).length === count, 8000);
    await holder.claim(["src/a.ts", "src/b.ts"]);

    const cancel = new AbortController();
    const cancelled = call("kiwi_claim", { path: "src/a.ts", actor: "b", wait: "5m" }, cancel).catch(() => "ended");
    await waiting(1);
    const granted = call("kiwi_claim", { path: "src/a.ts", actor: "c", wait: "5m" });
    await waiting(2);
    cancel.abort();
    expect(await cancelled).toBe("ended");
    await waiting(1);
    await cliAs("a", root)("release", "src/a.ts");
    expect((await granted).data.claimed_by).toBe("c");

    call("kiwi_claim", { path: "src/b.ts", actor: "b", wait: "5m" }).catch(() => {});
    await waiting(1);
    await client.close();
    await waiting(0);
    await holder.close();
  });
});

test("a long list is cut, and so are others' notes", async () => {
  const root = scratchRepo();
  const paths = Array.from({ length: 205 }, (_, n) => `f${n}`);
  await cliAs("a", root)("claim", "--new", "--note", "x".repeat(1000), ...paths);
  const { data } = await (await mcpOverStdio(root)).call("kiwi_claims_list");
  expect([data.claims.length, data.omitted, data.claims[0].note.length]).toEqual([200, 5, 201]);
});

test("in a checkout that is set up for a server, a call says that KIWI_URL is missing", async () => {
  const { call } = await mcpOverStdio(scratchRepo({ ".kiwi/config.json": '{"remote":true}' }));
  expect(await call("kiwi_claims_list")).toMatchObject({ isError: true, text: expect.stringContaining("KIWI_URL") });
});

test("resources and claims in one copy", async () => {
  const root = scratchRepo();
  const [main, tree] = await Promise.all([mcpOverStdio(root), mcpOverStdio(addWorktree(root))]);
  await main.client.listTools();
  const resources = ["db:test"];
  expect((await main.call("kiwi_claim", { path: "src", here: true, resources, actor: "a" })).data).toMatchObject({
    claims: [{ path: "src/" }],
    resources: [{ resource: "db:test" }],
  });
  expect((await tree.call("kiwi_claim", { path: "src", here: true, actor: "b" })).isError).toBe(false);
  expect((await tree.call("kiwi_claim", { resources, actor: "b" })).text).toContain("db:test is held by a");
  expect((await main.call("kiwi_check", { resources, actor: "b" })).data.resources).toHaveLength(1);
  expect((await main.call("kiwi_claims_list")).data.resources).toHaveLength(1);
  expect((await main.call("kiwi_release", { resources, actor: "a" })).data).toEqual({ released: [], resources });
});

test("a wait is shorter than the client's time-out, keeps its place when repeated, and says what changed", async () => {
  const root = scratchRepo();
  const { call } = await mcpOverStdio(root);
  const holder = openClaims({ root, actor: "a" });
  onTestFinished(() => holder.close());
  const inLine = (count: number) =>
    until(async () => {
      const waiters = await holder.waiters();
      return waiters.length === count && waiters;
    });
  await holder.claim("src/a.ts");
  const claim = (actor: string, wait: string) => call("kiwi_claim", { path: "src/a.ts", actor, wait });
  expect((await claim("b", "200ms")).text).toMatch(/wait ran out.*you keep your place/);
  claim("c", "10m").catch(() => {});
  const [{ since, until: end }] = await inLine(1);
  expect(Date.parse(end) - Date.parse(since)).toBeLessThan(60_000);
  const again = claim("b", "10m");
  await inLine(2);
  writeFiles(root, { "src/a.ts": "changed\n" });
  await holder.releaseAll();
  expect((await again).data).toMatchObject({ claimed_by: "b", changed: ["src/a.ts"] });
});

test("the server does not ask a model to claim the files that it edits", async () => {
  const { client } = await mcpOverStdio(scratchRepo());
  const claim = (await client.listTools()).tools.find(({ name }) => name === "kiwi_claim");
  for (const text of [client.getInstructions(), claim?.description]) expect(text).toContain("edits need no claim");
});
