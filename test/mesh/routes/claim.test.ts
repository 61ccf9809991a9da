import { describe, expect, test } from "vitest";
import { at, meshApp } from "../../support/mesh.js";
import { leaseFiles } from "../../support/scratch.js";

const numbered = (count: number) => Array.from({ length: count }, (_, n) => `f${n}.ts`);
const flagsOf = ({ body: { data } }: any) =>
  ["idempotent", "renewed", "inherited", "restored"].filter((flag) => data[flag] === true);

describe("fields", () => {
  test("files: 20 at once, each once however it is spelled, and they need not exist", async () => {
    const agent = meshApp().as("A");
    expect((await agent.claim(numbered(20))).body.data.claims).toHaveLength(20);
    expect((await agent.claim(["src/a.ts", "./src//a.ts"])).body.data.claims).toMatchObject([{ file: "src/a.ts" }]);
  });

  test("ticketId, commitSha and allowSubAgents are recorded, and kept by a renewal that leaves them out", async () => {
    const api = meshApp();
    await api.as("A").claim(["a"], { ticketId: "T-1", commitSha: "abc123", allowSubAgents: true });
    await api.as("A").claim(["a"]);
    const recorded = { ticket: "T-1", commit_sha: "abc123", allow_sub_agents: true };
    expect(await api.list()).toMatchObject([recorded]);
    expect(leaseFiles(api.root).a).toMatchObject(recorded);
  });

  test("estimatedSeconds sets the expiry, with no floor", async () => {
    const api = meshApp();
    expect((await api.as("A").claim(["a"], { estimatedSeconds: 1 })).body.data.claims[0].expiresAt).toBe(
      at("14:00:01"),
    );
    expect((await api.as("A").claim(["b"], { estimatedSeconds: 86_400 })).status).toBe(200);
    api.pass(0, 2);
    expect(await api.held()).toEqual(["b A"]);
  });

  test.each([
    [{ files: [] }, "expected 1 to 20 paths"],
    [{ files: numbered(21) }, "expected 1 to 20 paths"],
    [{}, "files is required"],
    [{ files: "a" }, "files"],
    [{ files: ["a", 1] }, "files.1"],
    [{ files: ["a", ""] }, "path is required"],
    [{ files: ["a", "../out"] }, "outside the workspace"],
    [{ files: ["a"], estimatedSeconds: 0 }, "estimatedSeconds"],
    [{ files: ["a"], estimatedSeconds: 1.5 }, "estimatedSeconds"],
    [{ files: ["a"], estimatedSeconds: "60" }, "estimatedSeconds"],
    [{ files: ["a"], estimatedSeconds: 86_401 }, "86400"],
    [{ files: ["a"], allowSubAgents: "yes" }, "allowSubAgents"],
    [{ files: ["a"], ticketId: 7 }, "ticketId"],
    [{ files: ["a"], commitSha: "f".repeat(201) }, "the limit is 200"],
    ["{", "invalid body"],
    [[], "got a list"],
  ])("400 VALIDATION_ERROR for %j", async (body, cause) => {
    const api = meshApp();
    expect(await api.as("A").post("claim", body)).toMatchObject({
      status: 400,
      body: { error: { code: "VALIDATION_ERROR", message: expect.stringContaining(cause), details: {} } },
    });
    expect(await api.held()).toEqual([]);
  });
});

describe("claiming again", () => {
  test("renewed: the expiry is 30 minutes ahead unless it is given, and claimedAt stays", async () => {
    const api = meshApp();
    await api.as("A").claim(["a", "b"], { estimatedSeconds: 7200 });
    api.pass(5);
    const again = await api.as("A").claim(["a", "b"]);
    expect(flagsOf(again)).toEqual(["idempotent", "renewed"]);
    expect(again.body.data.claims[1]).toMatchObject({ claimedAt: at("14:00:00"), expiresAt: at("14:35:00") });
  });

  test("one file renews its whole claim, which stays one", async () => {
    const api = meshApp();
    await api.as("A").claim(["a", "b"]);
    api.pass(20);
    await api.as("A").claim(["a"]);
    api.pass(20);
    expect((await api.as("A").release(["a"])).body.data.released).toEqual(["a", "b"]);
  });

  test("the options of a renewal by one file are those of its whole claim", async () => {
    const api = meshApp();
    await api.as("A").claim(["a", "b"], { ticketId: "T", commitSha: "old", allowSubAgents: true });
    await api.as("A/sub").claim(["a"], { ticketId: "other", commitSha: "new", allowSubAgents: false });
    expect(await api.list()).toMatchObject(Array(2).fill({ ticket: "T", commit_sha: "new", allow_sub_agents: true }));
    await api.as("A").claim(["a"], { ticketId: "U", allowSubAgents: false });
    expect((await api.as("A/sub").claim(["b"])).status).toBe(409);
    expect((await api.as("A").post("handoff", { ticketId: "U" })).body.data.released).toEqual(["a", "b"]);
  });

  test("a call with new files leaves the options of the files that it does not name", async () => {
    const api = meshApp();
    await api.as("A").claim(["a", "b"], { ticketId: "T" });
    await api.as("A").claim(["b", "c"], { ticketId: "U" });
    expect((await api.as("A").post("handoff", { ticketId: "U" })).body.data.released).toEqual(["b", "c"]);
  });

  test("held and new files together have no flag, and become one claim", async () => {
    const api = meshApp();
    await api.as("A").claim(["a", "b"]);
    api.pass(1);
    const mixed = await api.as("A").claim(["b", "c"]);
    expect(flagsOf(mixed)).toEqual([]);
    expect(mixed.body.data.claims).toMatchObject([
      { file: "b", claimedAt: at("14:00:00"), expiresAt: at("14:31:00") },
      { file: "c", claimedAt: at("14:01:00"), expiresAt: at("14:31:00") },
    ]);
    expect((await api.as("A").release(["c"])).body.data.released).toEqual(["c", "b"]);
    expect(await api.held()).toEqual(["a A"]);
  });

  test("inherited: sub-agents extend their parent's claim, and never shorten it", async () => {
    const api = meshApp();
    const parent = api.as(await api.tokens.create("lead"));
    await parent.claim(["src/"], { allowSubAgents: true });
    api.pass(5);
    const first = await api.as(await parent.session("one")).claim(["src/a.ts"]);
    expect(flagsOf(first)).toEqual(["idempotent", "inherited"]);
    expect(first.body.data.claims).toMatchObject([{ file: "src/a.ts", expiresAt: at("14:35:00") }]);
    const second = await api.as(await parent.session("two")).claim(["src/a.ts"], { estimatedSeconds: 5 });
    expect(second.body.data).toMatchObject({ inherited: true, claims: [{ expiresAt: at("14:35:00") }] });
    expect(await api.held()).toEqual(["src/ lead"]);
    expect((await api.as("leader").claim(["src/a.ts"])).status).toBe(409);
  });

  test("restored: within the grace period, with its whole claim and 30 minutes", async () => {
    const api = meshApp();
    await api.as("A").claim(["a", "b"]);
    await api.as("A").post("disconnect");
    api.pass(2);
    const back = await api.as("A").claim(["a"]);
    expect(flagsOf(back)).toEqual(["idempotent", "restored"]);
    expect(back.body.data.claims).toMatchObject([{ claimedAt: at("14:00:00"), expiresAt: at("14:32:00") }]);
    expect(await api.as("B").check("b")).toMatchObject({ status: "active", expiresAt: at("14:32:00") });
  });

  test("a renewal that races a release comes wholly before it or wholly after", async () => {
    const api = meshApp();
    const agent = api.as("A");
    for (const isReleaseFirst of [true, false]) {
      await agent.claim(["a", "b"]);
      const calls = [() => agent.claim(["a", "b"]), () => agent.release(["a"])];
      const replies = await Promise.all((isReleaseFirst ? calls.reverse() : calls).map((call) => call()));
      const wasRenewed = replies.some(({ body }) => body.data.renewed);
      expect(await api.held()).toEqual(wasRenewed ? [] : ["a A", "b A"]);
    }
  });
});

describe("409 CONFLICT", () => {
  const conflictsOf = (reply: any) => {
    expect(reply).toMatchObject({ status: 409, body: { error: { code: "CONFLICT" } } });
    return reply.body.error.details.conflicts;
  };

  test("lists each file that is held, and claims or renews none", async () => {
    const api = meshApp();
    await api.claim("B", "src", { note: "moving things" });
    await api.as("A").claim(["mine"]);
    api.pass(3, 59);
    const conflicts = conflictsOf(await api.as("A").claim(["mine", "src/a.ts", "free", "src/b.ts"]));
    expect(conflicts).toMatchObject(
      ["src/a.ts", "src/b.ts"].map((file) => ({
        file,
        claimantName: "B",
        claimedAt: at("14:00:00"),
        claimAgeMinutes: 3,
        isStale: false,
        status: "active",
        warning: expect.stringMatching(/src\/ is held by B until 2027-01-01T14:30:00Z.*moving things/),
        recovery: { action: "wait" },
      })),
    );
    expect(await api.held()).toEqual(["mine A", "src/ B"]);
    expect((await api.as("A").check("mine")).expiresAt).toBe(at("14:30:00"));
  });

  test("a claim is stale after 10 minutes, and still cannot be taken until it expires", async () => {
    const api = meshApp();
    await api.as("B").claim(["a"]);
    api.pass(10);
    expect(conflictsOf(await api.as("A").claim(["a"]))).toMatchObject([
      { isStale: false, recovery: { action: "wait" } },
    ]);
    api.pass(0, 1);
    const [stale] = conflictsOf(await api.as("A").claim(["a"]));
    expect(stale).toMatchObject({ isStale: true, claimAgeMinutes: 10, recovery: { action: "wait_or_contact" } });
    expect(stale.recovery.message).toMatch(/Ask B .* or wait/);
    api.pass(0, stale.recovery.retryAfterSeconds);
    expect((await api.as("A").claim(["a"])).status).toBe(200);
  });

  test("the action is release between a parent and its sub-agent, and wait between siblings", async () => {
    const api = meshApp();
    await api.as("lead").claim(["a"]);
    await api.as("lead/one").claim(["b"]);
    const actionFor = async (who: string, file: string) =>
      conflictsOf(await api.as(who).claim([file]))[0].recovery.action;
    expect(await actionFor("lead/one", "a")).toBe("release");
    expect(await actionFor("lead", "b")).toBe("release");
    expect(await actionFor("lead/two", "b")).toBe("wait");
  });

  test("grace_period for 2 minutes after a disconnect, which a second one does not prolong", async () => {
    const api = meshApp();
    await api.as("B").claim(["a"]);
    await api.as("B").post("disconnect");
    api.pass(2);
    await api.as("B").post("disconnect");
    expect(conflictsOf(await api.as("A").claim(["a"]))).toMatchObject([{ status: "grace_period", claimantName: "B" }]);
    api.pass(0, 1);
    expect((await api.as("A").claim(["a"])).status).toBe(200);
  });
});

describe("403 FORBIDDEN", () => {
  test.each(["claim", "begin"])(
    "an orchestrator's %s gets the roles and how to delegate, which works",
    async (route) => {
      const api = meshApp({ auth: true });
      const boss = api.as(await api.tokens.create("boss", { role: "orchestrator" }));
      const body = { files: ["a"], ticketId: "T" };
      const { status, body: reply } = await boss.post(route, body);
      expect([status, reply.error.code]).toEqual([403, "FORBIDDEN"]);
      expect(reply.error.details).toMatchObject({
        guidance: expect.stringContaining("/api/mesh/session"),
        requiredRole: "generator",
        actualRole: "orchestrator",
        delegationPattern: expect.any(Array),
        recovery: { endpoint: "POST /api/mesh/session" },
      });
      expect((await api.as(await boss.session("worker")).post(route, body)).status).toBe(200);
      expect(await boss.check("a")).toMatchObject({ claimant: "boss/worker", isSelf: false });
    },
  );

  test("a missing scope is named", async () => {
    const api = meshApp();
    const reader = api.as(await api.tokens.create("reader", { scopes: ["read:board"] }));
    const writer = api.as(await api.tokens.create("writer", { scopes: ["write:claim"] }));
    const lacking = (requiredScope: string) => ({
      status: 403,
      body: { error: { code: "FORBIDDEN", details: { requiredScope } } },
    });
    expect(await reader.claim(["a"])).toMatchObject(lacking("write:claim"));
    expect(await reader.release(["a"])).toMatchObject(lacking("write:claim"));
    expect(await writer.get("claim/check?files=a")).toMatchObject(lacking("read:board"));
  });
});

test("401 UNAUTHORIZED with neither a token nor a name", async () => {
  expect(await meshApp().request("POST", "/api/mesh/claim", { body: { files: ["a"] } })).toMatchObject({
    status: 401,
    body: { error: { code: "UNAUTHORIZED" } },
  });
});

test("a Mesh route that kiwi lacks is refused in Mesh's shape", async () => {
  expect(await meshApp().as("A").get("tickets")).toMatchObject({ status: 404, body: { error: { code: "NOT_FOUND" } } });
});
