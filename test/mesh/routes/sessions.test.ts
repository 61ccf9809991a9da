import { describe, expect, test } from "vitest";
import { at, meshApp } from "../../support/mesh.js";
import { bearer } from "../../support/tokens.js";

type Api = ReturnType<typeof meshApp>;

describe("a session", () => {
  test("is a generator with no scope that its parent lacks, and never an admin", async () => {
    const api = meshApp({ auth: true });
    const mint = async (token: string) => (await api.as(token).post("session", { subAgentName: "sub" })).body.data;
    const narrow = await mint(await api.tokens.create("boss", { role: "orchestrator", scopes: ["write:claim"] }));
    expect(narrow).toMatchObject({ agentName: "boss/sub", role: "generator", scopes: ["write:claim"] });
    expect((await api.as(narrow.token).get("claim/check?files=a")).status).toBe(403);
    expect((await mint(await api.tokens.create("root", { scopes: ["admin"] }))).scopes).toEqual([
      "write:claim",
      "read:board",
    ]);
  });

  test("lapses after a day, as does one that it minted, and frees its name", async () => {
    const api = meshApp();
    const child = await api.as("lead").session("child");
    expect((await api.as("lead").claim(["a"])).status).toBe(200);
    expect((await api.as("lead/child").claim(["b"])).status).toBe(401);
    api.pass(23 * 60);
    const grandchild = await api.as(child).session("grandchild");
    api.pass(60);
    for (const token of [child, grandchild]) expect((await api.as(token).claim(["b"])).status).toBe(401);
    expect((await api.as("lead/child").claim(["b"])).status).toBe(200);
  });

  test("that a bare name minted is no way into a server that requires tokens", async () => {
    const open = meshApp();
    const child = await open.as("anyone").session("child");
    const grandchild = await open.as(child).session("grandchild");
    const vouchedFor = await open.as(await open.tokens.create("lead")).session("child");
    const guarded = meshApp({ auth: true }, open.root);
    for (const token of [child, grandchild]) {
      expect((await open.as(token).get("ledger")).status).toBe(200);
      expect((await guarded.as(token).get("ledger")).status).toBe(401);
    }
    expect((await guarded.as(vouchedFor).get("ledger")).status).toBe(200);
  });

  test("cannot take the name of a lasting token", async () => {
    const api = meshApp();
    await api.tokens.create("lead/ci");
    expect((await api.as("lead").post("session", { subAgentName: "ci" })).status).toBe(409);
  });

  test.each(["", " ", "a/b", "a\nb", "x".repeat(200), undefined])("the name %j is refused", async (subAgentName) => {
    expect((await meshApp().as("lead").post("session", { subAgentName })).status).toBe(400);
  });
});

test("a disconnect never lengthens a claim, and leaves sub-agents and self-renewing holds alone", async () => {
  const api = meshApp();
  await api.as("A").claim(["long"]);
  await api.as("A").claim(["short"], { estimatedSeconds: 30 });
  await api.as("A/sub").claim(["sub"]);
  await api.claim("A", "README.md", { hold: "h" });
  expect((await api.as("A").post("disconnect")).body.data.claims).toEqual([
    { file: "long", status: "grace_period", expiresAt: at("14:02:00") },
    { file: "short", status: "grace_period", expiresAt: at("14:00:30") },
  ]);
  api.pass(2, 1);
  expect(await api.held()).toEqual(["README.md A", "sub A/sub"]);
});

describe("presence", () => {
  /** Opens a stream, and returns what closes it. */
  async function attend(api: Api, headers: Record<string, string> = { "X-Actor": "A" }) {
    const response = await api.app.request("/api/mesh/presence", { headers });
    expect(response.headers.get("content-type")).toBe("text/event-stream");
    return async () => {
      await response.body!.cancel();
      // A commit is answered only after those asked for before it.
      await api.request("GET", "/readyz");
    };
  }
  const statusIn = async (api: Api) => (await api.as("watcher").check("a")).status;

  test("the last stream to close disconnects, on whichever server it is", async () => {
    const one = meshApp();
    const two = meshApp({}, one.root);
    await one.as("A").claim(["a"]);
    const closers = [await attend(one), await attend(one), await attend(two)];
    const statuses = [];
    for (const close of closers) statuses.push(await close().then(() => statusIn(one)));
    expect(statuses).toEqual(["active", "active", "grace_period"]);
  });

  test("a server that has fallen silent no longer vouches for its agents", async () => {
    const silent = meshApp();
    const live = meshApp({}, silent.root);
    await live.as("A").claim(["a"]);
    await attend(silent);
    live.pass(0, 30);
    await (await attend(live))();
    expect(await statusIn(live)).toBe("grace_period");
  });

  test("a server that shuts down disconnects nobody, and stops vouching at once", async () => {
    const first = meshApp();
    await first.as("A").claim(["a"]);
    await attend(first);
    await first.app.close();
    const second = meshApp({}, first.root);
    expect(await statusIn(second)).toBe("active");
    await (await attend(second))();
    expect(await statusIn(second)).toBe("grace_period");
  });

  test("an agent whose token is revoked has disconnected", async () => {
    const api = meshApp();
    const token = await api.tokens.create("A");
    await api.as(token).claim(["a"]);
    await attend(api, bearer(token));
    await api.tokens.revoke("A");
    await expect.poll(() => statusIn(api), { timeout: 20_000 }).toBe("grace_period");
  });
});
