import fs from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { describe, expect, onTestFinished, test } from "vitest";
import { type ClaimEvent, type ClaimsClient, connect, createApp, openClaims } from "../src/index.js";
import { LIBRARY, PROJECT, start, startScript, until } from "./support/processes.js";
import { git, SHORT_LEASES, SOME_FILES, scratchRepo, writeFiles } from "./support/scratch.js";
import { localServer } from "./support/server.js";

const FORMS: Record<string, (root: string) => Promise<(actor: string) => ClaimsClient>> = {
  openClaims: async (root) => (actor) => openClaims({ root, actor }),
  connect: async (root) => {
    // The server's own checkout has none of the files.
    const { url } = await localServer(scratchRepo(SHORT_LEASES));
    return (actor) => connect({ url, actor, root });
  },
};

describe.each(Object.keys(FORMS))("%s", (form) => {
  async function setUp() {
    const root = scratchRepo({ ...SOME_FILES, ...SHORT_LEASES });
    const open = await FORMS[form]!(root);
    const [a, b, c] = ["A", "Bé 日本", "C"].map(open) as [ClaimsClient, ClaimsClient, ClaimsClient];
    onTestFinished(async () => void (await Promise.all([a, b, c].map((client) => client.close()))));
    return { root, a, b, c };
  }

  test("claims all or none, checks, lists and releases", async () => {
    const { a, b } = await setUp();
    const granted = await a.claim(["src", "./src/"], { note: "why", leaseDuration: "5m" });
    expect(granted).toMatchObject([{ path: "src/", claimed_by: "A", note: "why" }]);
    await expect(b.claim(["README.md", "src/a.ts"])).rejects.toMatchObject({
      code: "conflict",
      facts: { conflicts: granted },
    });
    expect(await b.check(["README.md", "src/new.ts"])).toEqual(granted);
    expect(await a.check("src/a.ts")).toEqual([]);
    await b.claim("src2/a.ts");
    expect(await a.list({ actor: "Bé 日本" })).toMatchObject([{ path: "src2/a.ts" }]);
    expect(await a.list({ under: "src" })).toEqual(granted);
    await expect(a.release(["src", "src2/a.ts"])).rejects.toMatchObject({ code: "not_holder" });
    expect(await a.releaseAll()).toEqual(["src/"]);
    expect(await a.release("src2/a.ts", { force: true })).toEqual(["src2/a.ts"]);
  });

  test("claims a missing file only when told that it is new, and then renews it", async () => {
    const { a } = await setUp();
    await expect(a.claim("new.ts")).rejects.toMatchObject({ code: "not_found" });
    const [{ fence }] = (await a.claim("new.ts", { create: true })) as any;
    expect(await a.claim("new.ts")).toMatchObject([{ fence }]);
    await expect(a.claim("../x")).rejects.toMatchObject({ code: "bad_input" });
  });

  test("serves waiters in order, and reports a deadlock", async () => {
    const { a, b, c } = await setUp();
    await a.claim("src/a.ts");
    await b.claim("src/b.ts");
    const first = b.claim("src/a.ts", { wait: "30s" });
    await until(async () => (await a.waiters()).length === 1);
    const second = c.claim("src/a.ts", { wait: "30s" });
    await until(async () => (await a.waiters()).length === 2);
    await expect(a.claim("src/b.ts", { wait: "30s" })).rejects.toMatchObject({
      code: "deadlock",
      facts: { cycle: ["A", "Bé 日本", "A"] },
    });
    await a.release("src/a.ts");
    const [earlier] = await first;
    await b.releaseAll();
    expect((await second)[0]!.fence).toBeGreaterThan(earlier!.fence);
  });

  test("a wait ends with the expiry, its time-out or its signal", async () => {
    const { a, b } = await setUp();
    await a.claim("src/a.ts");
    await expect(b.claim("src/a.ts", { wait: "100ms" })).rejects.toMatchObject({ code: "conflict" });
    await expect(b.claim("src/a.ts", { wait: "1m", signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    await until(async () => (await a.waiters()).length === 0, 3000);
    const [held] = await a.claim("src/a.ts", { leaseDuration: "1s" });
    const [next] = await b.claim("src/a.ts", { wait: "30s" });
    expect(next!.claimed_at > held!.expires_at).toBe(true);
    await expect(a.claim("src/a.ts", { fence: held!.fence })).rejects.toMatchObject({
      code: "lease_lost",
      facts: { lost: { to: "Bé 日本", at: held!.expires_at } },
    });
  });

  test("transfers with a new fence and the same expiry and note", async () => {
    const { a } = await setUp();
    const [before] = await a.claim("src/a.ts", { note: "why" });
    const [after] = await a.transfer("src/a.ts", "C");
    expect(after).toMatchObject({ claimed_by: "C", note: "why", expires_at: before!.expires_at });
    expect(after!.fence).toBeGreaterThan(before!.fence);
    await expect(a.transfer("src/a.ts", "A")).rejects.toMatchObject({ code: "not_holder" });
  });

  test("a hold renews its lease, signals its loss, and releases only what it took", async () => {
    const { a, b } = await setUp();
    const [kept] = await a.claim("README.md");
    const held = await a.hold(["src/a.ts", "src/b.ts", "README.md"], { leaseDuration: "3s" });
    await until(async () => (await b.history({ path: "src/a.ts" })).some(({ op }) => op === "renew"));
    expect(held.signal.aborted).toBe(false);
    await b.release("src/a.ts", { force: true });
    await until(() => held.signal.aborted);
    expect(held.signal.reason).toMatchObject({ code: "lease_lost", facts: { lost: { how: "forced" } } });
    await held.release();
    expect(await a.list()).toMatchObject([{ path: "README.md", expires_at: kept!.expires_at }]);
  });

  test("two holds under one name take turns, and closing a client ends its waits and holds", async () => {
    const { a, b, c } = await setUp();
    const first = await a.hold("src");
    await expect(a.hold("src/a.ts")).rejects.toMatchObject({ code: "conflict" });
    const second = a.hold("src", { wait: "30s" });
    await until(async () => (await c.waiters()).length === 1);
    await first.release();
    expect((await second).fence).toBeGreaterThan(first.fence);
    const waiting = b.claim("src", { wait: "1m" }).catch((error) => error);
    await until(async () => (await c.waiters()).length === 1);
    await b.close();
    expect(await waiting).toMatchObject({ code: "unavailable" });
    await until(async () => (await c.waiters()).length === 0);
    await a.close();
    expect(await c.list()).toEqual([]);
    await expect(c.claim("src", { leaseDuration: 60 as any })).rejects.toMatchObject({ code: "bad_input" });
  });

  test("a hold leaves an earlier claim's note alone, and a later claim outlasts it", async () => {
    const { a } = await setUp();
    await a.claim("src/a.ts", { note: "mine" });
    const held = await a.hold(["src/a.ts", "src/b.ts"], { note: "held" });
    await a.claim("src/b.ts");
    await held.release();
    expect(await a.list()).toMatchObject([{ note: "mine" }, { path: "src/b.ts" }]);
  });

  test("claims follow a chain of moves that is too long for one request", async () => {
    const { a } = await setUp();
    const name = (n: number) => `${"folder".repeat(30)}/${n}`;
    for (const n of [0, 2400, 2401, 3999]) await a.claim(name(n), { create: true, note: `was ${n}` });
    await a.moved(Array.from({ length: 4000 }, (_, n) => ({ from: name(n), to: name(n + 1) })));
    const notes = Object.fromEntries((await a.list()).map(({ path, note }) => [path.split("/")[1], note]));
    expect(notes).toEqual({ 1: "was 0", 2401: "was 2400", 2402: "was 2401", 4000: "was 3999" });
  });

  test("plans a move, and makes it with the claims attached", async () => {
    const { root, a, b } = await setUp();
    const [mine] = await a.claim("src/a.ts", { note: "why" });
    await b.claim("src/b.ts");
    const moves = [{ from: "src", to: "lib/core" }];
    const plan = await a.plan([...moves, { from: "missing", to: "x" }, { from: "README.md", to: "src2/a.ts" }]);
    expect(plan.errors).toEqual([
      "cannot move missing to x: the source does not exist",
      "cannot move README.md to src2/a.ts: the destination exists",
      expect.stringContaining("src/b.ts is held by Bé 日本"),
    ]);
    await expect(a.move(moves)).rejects.toMatchObject({ code: "conflict" });
    await expect(a.moved(moves)).rejects.toMatchObject({ code: "conflict" });
    await b.releaseAll();
    await a.move(moves);
    expect(await a.list()).toMatchObject([{ path: "lib/core/a.ts", note: "why", expires_at: mine!.expires_at }]);
    expect(git(root, "status", "--porcelain")).toBe("R  src/a.ts -> lib/core/a.ts\nR  src/b.ts -> lib/core/b.ts\n");
  });

  test("tells what happens as it happens, and afterwards", async () => {
    const { a, b, c } = await setUp();
    const events = await c.events();
    await a.claim("src/a.ts");
    await b.claim("src").catch(() => {});
    await a.release("src/a.ts");
    const seen: ClaimEvent[] = [];
    for await (const event of events) if (seen.push(event) === 3) break;
    expect(seen.map(({ op }) => op)).toEqual(["claim", "refuse", "release"]);
    expect(await c.history()).toEqual(seen.toReversed());
    expect(await c.history({ actor: "A", path: "src", limit: 1 })).toEqual([seen[2]]);
    expect(await c.history({ path: "src2" })).toEqual([]);
    const resumed = (await c.events({ after: seen[0]!.id }))[Symbol.asyncIterator]();
    expect((await resumed.next()).value).toEqual(seen[1]);
    await resumed.next();
    const pending = resumed.next();
    await c.close();
    expect((await pending).done).toBe(true);
  });
});

test("connect without a root leaves paths to the server", async () => {
  const { url } = await localServer(scratchRepo());
  const claims = connect({ url, actor: "A" });
  expect(await claims.claim("./src")).toMatchObject([{ path: "src/" }]);
  await expect(claims.claim("missing")).rejects.toMatchObject({ code: "not_found" });
});

test("createApp mounts under a prefix and leaves the host app's routes alone", async () => {
  const app = createApp({ root: scratchRepo() });
  onTestFinished(() => app.close());
  const outer = new Hono().route("/claims", app).get("/mine", (c) => c.text("mine"));
  expect(await (await outer.request("/claims/api/kiwi/claims")).json()).toEqual({ claims: [] });
  expect(await (await outer.request("/mine", { headers: { origin: "https://example.invalid" } })).text()).toBe("mine");
});

test("importing it starts nothing", async () => {
  const root = scratchRepo();
  const script = `console.log(process.listenerCount("SIGINT"), process.getActiveResourcesInfo().filter((name) => /Time|Event|TCP/.test(name)));`;
  expect(await startScript(script, { cwd: root }).done).toMatchObject({ status: 0, stdout: "0 []\n" });
  expect(fs.existsSync(join(root, ".kiwi"))).toBe(false);
});

test("a script that never closes anything still ends", async () => {
  const script = `await kiwi.openClaims({ actor: "A" }).hold("src"); await kiwi.createApp().request("/readyz");`;
  expect(await startScript(script, { cwd: scratchRepo() }).done).toMatchObject({ status: 0, stderr: "" });
});

test("the refactor script in the docs works", async () => {
  const page = fs.readFileSync(join(PROJECT, "docs/library.md"), "utf8");
  const script = page.match(/```js\n(\/\/ rename\.mjs.*?)```/s)![1]!.replace('"kiwi-claims"', JSON.stringify(LIBRARY));
  const root = scratchRepo({
    "src/util.js": "export {};\n",
    "src/main.js": 'import "./util.js";\n',
    "rename.mjs": script,
  });
  const other = openClaims({ root, actor: "agent:other" });
  await other.claim("src/main.js");
  const running = start(process.execPath, ["rename.mjs"], { cwd: root });
  await until(() => running.output.stdout.includes("Waiting for agent:other"));
  writeFiles(root, { "src/main.js": 'import "./util.js";\n// written meanwhile\n' });
  await other.releaseAll();
  expect(await running.done).toMatchObject({ status: 0, stderr: "" });
  expect(fs.readFileSync(join(root, "src/main.js"), "utf8")).toBe('import "./helpers.js";\n// written meanwhile\n');
  expect(git(root, "status", "--porcelain")).toBe("R  src/util.js -> src/helpers.js\n M src/main.js\n");
  expect(await other.list()).toEqual([]);
  await other.close();
});
