// Several servers on one store, here the files of one checkout, behind one list of URLs.
import { once } from "node:events";
import type { Socket } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/index.js";
import { sleep } from "../../src/sleep.js";
import { mcpOverStdio } from "../support/mcp.js";
import { cliAs, kiwi, until } from "../support/processes.js";
import { type Passing, startProxy } from "../support/proxy.js";
import { scratchRepo } from "../support/scratch.js";
import { startServer } from "../support/server.js";

async function twoServers() {
  const root = scratchRepo();
  const [first, second] = await Promise.all([startServer(root), startServer(root)]);
  return { root, first, second, both: `${first.url},${second.url}` };
}

function client(url: string, actor = "agent:one") {
  const claims = connect({ url, actor });
  onTestFinished(() => claims.close());
  return claims;
}

const portOf = ({ url }: { url: string }) => Number(new URL(url).port);

async function kill({ child }: Awaited<ReturnType<typeof startServer>>) {
  child.kill("SIGKILL");
  await once(child, "exit");
}

const loseReply = async ({ forward, hangUp }: Passing) => {
  await forward(false);
  hangUp();
};

test("commands go on to the next server, and name every one when none answers", async () => {
  const { first, second } = await twoServers();
  const run = cliAs("agent:é中", scratchRepo(), { KIWI_URL: ` ${first.url}/ , ${second.url},` });
  await kill(first);
  expect(await run("claim", "src/a.ts")).toMatchObject({ status: 0 });
  expect(await second.list()).toMatchObject([{ path: "src/a.ts", claimed_by: "agent:é中" }]);
  expect(await run("release", "src/a.ts")).toMatchObject({ status: 0 });

  await kill(second);
  const { status, stderr } = await run("release", "src/a.ts");
  expect(status).toBe(3);
  for (const { url } of [first, second]) expect(stderr).toContain(url);
  expect(stderr).not.toContain("may have been made");
});

test("kiwi mcp goes on to the next server", async () => {
  const { first, second, both } = await twoServers();
  const { call } = await mcpOverStdio(scratchRepo(), { KIWI_URL: both, KIWI_ACTOR: "agent:one" });
  expect(await call("kiwi_claim", { path: "src/a.ts" })).toMatchObject({ isError: false });
  await kill(first);
  expect(await call("kiwi_release", { path: "src/a.ts" })).toMatchObject({ isError: false });
  expect(await second.list()).toEqual([]);
});

test("a bad URL in the list is named, without its password", () => {
  expect(() => connect({ url: "http://localhost:1,localhost:2", actor: "a" })).toThrow('got "localhost:2"');
  expect(() => connect({ url: "htp://me:hunter2@localhost:2", actor: "a" })).toThrow('got "htp://***@localhost:2"');
});

test.each(["kiwi_…", "kiwi_a\nb"])("the token %j, which no header can hold, is refused as bad input", (token) => {
  expect(() => connect({ url: "http://localhost:1", token })).toThrow("invalid token: it holds a character");
});

test("a refusal is final, and is not taken to the next server", async () => {
  const { first, second, both } = await twoServers();
  await second.claim("agent:two", "src/a.ts");
  await expect(client(both).claim("src/a.ts")).rejects.toMatchObject({ code: "conflict" });
  expect((await client(first.url).history()).map(({ op }) => op)).toEqual(["refuse", "claim"]);
});

test("a server whose store is down is passed over", async () => {
  const broken = await startServer(scratchRepo({ "src/a.ts": "", ".kiwi/state": "not a folder" }));
  const working = await startServer(scratchRepo());
  await working.claim("agent:one", "src/a.ts");
  expect(await client(`${broken.url},${working.url}`).release("src/a.ts")).toEqual(["src/a.ts"]);
});

test.skipIf(process.platform === "win32")(
  "a frozen server is passed over, and does not carry out the release that it missed when it wakes",
  async () => {
    const { first, both } = await twoServers();
    const claims = client(both);
    await claims.claim("src/a.ts");
    first.child.kill("SIGSTOP");
    expect(await client(both).list()).toHaveLength(1);
    expect(await claims.release("src/a.ts")).toEqual(["src/a.ts"]);
    const again = await claims.claim("src/a.ts");
    first.child.kill("SIGCONT");
    await first.claim("agent:two", "src/b.ts");
    expect(await claims.list({ actor: "agent:one" })).toEqual(again);
  },
);

test.skipIf(process.platform === "win32")("a server that was only slow is tried again last", async () => {
  const { first, second, both } = await twoServers();
  await kill(second);
  first.child.kill("SIGSTOP");
  setTimeout(() => first.child.kill("SIGCONT"), 1500);
  expect(await client(both).claim("src/a.ts")).toHaveLength(1);
});

test.each([
  ["never answers", () => {}],
  ["loses its reply", loseReply],
])("a hook still guards a file when the first server %s", async (_, meddle) => {
  const { root, first, second } = await twoServers();
  const faulty = await startProxy(portOf(first), meddle);
  await second.claim("agent:two", "src/a.ts");
  const edit = { tool_name: "Edit", tool_input: { file_path: `${root}/src/a.ts` } };
  const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "one", cwd: root, ...edit });
  const env = { KIWI_URL: `${faulty.url},${second.url}` };
  const { stdout } = await kiwi(["hook", "claude"], { cwd: root, env, input });
  expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({ permissionDecision: "deny" });
});

test("a claim whose reply is lost is made again, as a renewal of the same grant", async () => {
  const { first, second } = await twoServers();
  const lossy = await startProxy(portOf(first), loseReply);
  const claims = client(`${lossy.url},${second.url}`);
  const [granted] = await claims.claim("src/a.ts");
  expect((await claims.history()).map(({ op, claim }) => [op, claim?.fence])).toEqual([
    ["renew", granted!.fence],
    ["claim", granted!.fence],
  ]);
});

test.each([
  ["release", (claims: ReturnType<typeof client>) => claims.release("src/a.ts")],
  ["release of everything", (claims: ReturnType<typeof client>) => claims.releaseAll()],
  ["transfer", (claims: ReturnType<typeof client>) => claims.transfer("src/a.ts", "agent:two")],
])("a %s whose reply is lost is reported as in doubt, never as refused", async (_, change) => {
  const { first, second } = await twoServers();
  await first.claim("agent:one", "src/a.ts");
  const lossy = await startProxy(portOf(first), loseReply);
  const claims = client(`${lossy.url},${second.url}`);
  await expect(change(claims)).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("the change may have been made"),
  });
  expect(await claims.list({ actor: "agent:one" })).toEqual([]);
});

test("a kept-alive socket that was closed unnoticed fails no call, even with one server", async () => {
  const server = await startServer(scratchRepo());
  const proxy = await startProxy(portOf(server), ({ forward }) => forward());
  const sockets: Socket[] = [];
  proxy.server.on("connection", (socket) => sockets.push(socket));
  const claims = client(proxy.url);
  const closeIdle = async () => {
    await claims.list();
    for (const socket of sockets) socket.destroy();
  };
  await closeIdle();
  expect(await claims.claim("src/a.ts")).toHaveLength(1);
  await closeIdle();
  expect(await claims.release("src/a.ts")).toEqual(["src/a.ts"]);
});

test("a wait moves to the next server with the time that it has left", async () => {
  const { first, second } = await twoServers();
  const bodies: any[] = [];
  const watched = await startProxy(portOf(second), ({ body, forward }) => bodies.push(JSON.parse(body)) && forward());
  await second.claim("agent:two", "src/a.ts");
  const waiting = client(`${first.url},${watched.url}`).claim("src/a.ts", { wait: "50s" });
  await until(async () => (await client(second.url).waiters()).length > 0);
  await kill(first);
  await until(() => bodies.length > 0);
  await second.release("agent:two", "src/a.ts");
  expect(await waiting).toMatchObject([{ claimed_by: "agent:one" }]);
  expect(Number(/^(\d+)ms$/.exec(bodies.find(({ request }) => request.wait).request.wait)![1])).toBeLessThan(50_000);
});

test.skipIf(process.platform === "win32")("a wait and an event stream leave a server that freezes", async () => {
  const { first, second, both } = await twoServers();
  await second.claim("agent:two", "src/a.ts");
  const waiting = client(both).claim("src/a.ts", { wait: "1h" });
  await until(async () => (await client(second.url).waiters()).length > 0);
  const events = (await client(both).events())[Symbol.asyncIterator]();
  first.child.kill("SIGSTOP");
  onTestFinished(() => void first.child.kill("SIGCONT"));
  await second.release("agent:two", "src/a.ts");
  expect((await events.next()).value).toMatchObject({ op: "release", path: "src/a.ts" });
  expect(await waiting).toMatchObject([{ claimed_by: "agent:one" }]);

  await second.release("agent:one", "src/a.ts");
  first.child.kill("SIGCONT");
  await sleep(500);
  expect(await first.list()).toEqual([]);
});

test("a long wait goes back to a server that had failed, as when all are restarted in turn", async () => {
  const { first, second } = await twoServers();
  let isBack = false;
  const restarting = await startProxy(portOf(first), ({ forward, hangUp }) => (isBack ? forward() : hangUp()));
  await first.claim("agent:two", "src/a.ts");
  const waiting = client(`${restarting.url},${second.url}`).claim("src/a.ts", { wait: "1h" });
  await until(async () => (await client(first.url).waiters()).length > 0);
  const now = performance.now.bind(performance);
  const later = vi.spyOn(performance, "now").mockImplementation(() => now() + 10 * 60_000);
  onTestFinished(() => later.mockRestore());
  isBack = true;
  await kill(second);
  await first.release("agent:two", "src/a.ts");
  expect(await waiting).toMatchObject([{ claimed_by: "agent:one" }]);
});

test("a wait stays with a server that is alive", async () => {
  const { first, second } = await twoServers();
  const methods: string[] = [];
  const watched = await startProxy(portOf(first), ({ method, forward }) => methods.push(method) && forward());
  await second.claim("agent:two", "src/a.ts");
  const waiting = client(`${watched.url},${second.url}`).claim("src/a.ts", { wait: "1h" });
  await until(() => methods.includes("GET"));
  await second.release("agent:two", "src/a.ts");
  await waiting;
  expect((await client(second.url).history()).filter(({ op }) => op === "wait")).toHaveLength(1);
});

test("events resume on the next server, with none missed or repeated", async () => {
  const { first, second, both } = await twoServers();
  const events = (await client(both).events())[Symbol.asyncIterator]();
  await first.claim("agent:one", "src/a.ts");
  expect((await events.next()).value).toMatchObject({ op: "claim", path: "src/a.ts" });
  await kill(first);
  await second.release("agent:one", "src/a.ts");
  await second.claim("agent:one", "src/b.ts");
  expect((await events.next()).value).toMatchObject({ op: "release", path: "src/a.ts" });
  expect((await events.next()).value).toMatchObject({ op: "claim", path: "src/b.ts" });
});
