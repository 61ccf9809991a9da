import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import durations from "../../fixtures/durations.json";
import { git, leaseFiles, SOME_FILES, scratchRepo } from "../support/scratch.js";
import { testApp } from "../support/server.js";

test("claim, conflict, list and release answer as KiwiFS does", async () => {
  const root = scratchRepo();
  const api = testApp(root);
  const claim = {
    path: "src/a.ts",
    claimed_by: "agent:deployer",
    claimed_at: "2027-01-01T14:00:00Z",
    expires_at: "2027-01-01T14:45:00Z",
    fence: expect.toSatisfy(Number.isSafeInteger),
  };
  expect((await api.claim("agent:deployer", "src/a.ts", { lease_duration: "45m" })).body).toEqual(claim);
  expect(leaseFiles(root)).toEqual({ "src/a.ts": claim });
  expect(git(root, "status", "--porcelain")).toBe("");
  expect(await api.claim("other", "src/a.ts")).toMatchObject({
    status: 409,
    body: { error: "already claimed", active_claim: claim },
  });
  expect(await api.list()).toEqual([claim]);
  expect(await api.release("other", "src/a.ts")).toMatchObject({
    status: 403,
    body: { error: "not the current claim holder" },
  });
  expect((await api.release("agent:deployer", "src/a.ts")).body).toEqual({ status: "released" });
  expect(await api.list()).toEqual([]);
  expect(leaseFiles(root)).toEqual({});
});

test("durations are read as Go reads them", async () => {
  const api = testApp(scratchRepo());
  for (const expected of [...durations, { lease_duration: "", seconds: 1800, status: 200 }]) {
    const { status, body } = await api.claim("A", "src/a.ts", { lease_duration: expected.lease_duration });
    const seconds = status === 200 ? (Date.parse(body.expires_at) - api.clock.now) / 1000 : undefined;
    expect({ lease_duration: expected.lease_duration, status, seconds }).toEqual(expected);
  }
});

test.each([
  [undefined, { path: "src/a.ts" }, 400, "X-Actor header required"],
  ["A", "{", 400, "invalid body"],
  ["A", [], 400, "invalid body"],
  ["A", { path: 5 }, 400, "invalid body"],
  ["A", {}, 400, "path is required"],
  ["A", { path: "" }, 400, "path is required"],
  ["A", { path: null }, 400, "path is required"],
  ["A", { path: "src/a.ts", lease_duration: "soon" }, 400, "invalid lease_duration"],
  ["A", { path: "src/a.ts", lease_duration: "25h" }, 400, "lease_duration must be <= 24h0m0s"],
  ["A", { path: "missing.ts" }, 404, "file not found"],
  ["A", { path: "src/a.ts", note: "x".repeat(1001) }, 400, "note is too long"],
  ["A", { path: "src/a.ts", wait: "61m" }, 400, "wait must be <= 1h0m0s"],
  ["A".repeat(201), { path: "src/a.ts" }, 400, "actor is too long"],
  ["A", { path: "src/a.ts", padding: "x".repeat(2 ** 20) }, 413, "body too large"],
])("%#: a bad claim gets its status and text", async (actor, body, status, error) => {
  const api = testApp(scratchRepo());
  expect(await api.request("POST", "/api/kiwi/claim", { actor, body })).toMatchObject({ status, body: { error } });
});

test("no other spelling gets a held file", async () => {
  const root = scratchRepo();
  fs.symlinkSync("src/a.ts", join(root, "link.ts"));
  const api = testApp(root);
  await api.claim("A", "src/a.ts");
  for (const path of ["./src//a.ts", "src/x/../a.ts", join(root, "src/a.ts"), "link.ts", "/src/a.ts"]) {
    expect((await api.claim("B", path)).body.active_claim).toMatchObject({ path: "src/a.ts", claimed_by: "A" });
  }
  expect((await api.release("A", "link.ts")).status).toBe(200);
});

test("paths are literal", async () => {
  const api = testApp(scratchRepo({ "app/[id]/page.tsx": "", "app/i/page.tsx": "" }));
  await api.claim("A", "app/[id]/page.tsx");
  expect((await api.claim("B", "app/[id]/page.tsx")).status).toBe(409);
  expect((await api.claim("B", "app/i/page.tsx")).status).toBe(200);
});

test.each([
  ["src", "src/a.ts"],
  ["src/a.ts", "src/"],
])("%s keeps another off %s, but not off a neighbour with a like name", async (held, wanted) => {
  const api = testApp(scratchRepo());
  await api.claim("A", held);
  expect((await api.claim("B", wanted)).status).toBe(409);
  expect((await api.claim("B", "src2/a.ts")).status).toBe(200);
});

test("names that could collide get a lease file each", async () => {
  const long = `${"d".repeat(199)}/${"e".repeat(199)}/${"f".repeat(199)}`;
  const paths = ["a/b.ts", "a_b.ts", "a%2Fb.ts", `${long}1`, `x${long}1`, "日本/語.ts", "__proto__"];
  const root = scratchRepo(Object.fromEntries(paths.map((path) => [path, ""])));
  const api = testApp(root);
  for (const [n, path] of paths.entries()) expect((await api.claim(`actor ${n}`, path)).status).toBe(200);
  expect(Object.keys(leaseFiles(root)).sort()).toEqual(paths.toSorted());
});

test("a claim outlives its file being replaced or deleted, and can still be released", async () => {
  const root = scratchRepo({ ...SOME_FILES, copy: "new" });
  const api = testApp(root);
  await api.claim("A", "src/a.ts");
  fs.renameSync(join(root, "copy"), join(root, "src/a.ts"));
  expect((await api.claim("B", "src/a.ts")).status).toBe(409);
  fs.rmSync(join(root, "src"), { recursive: true });
  expect((await api.release("A", "/src/a.ts")).status).toBe(200);
});

test("the list is oldest first, and leaves out what has expired", async () => {
  const api = testApp(scratchRepo());
  await api.claim("A", "src/b.ts");
  await api.claim("B", "src/a.ts");
  await api.claim("C", "README.md", { lease_duration: "1m" });
  api.clock.now += 61_000;
  expect((await api.list()).map(({ path }) => path)).toEqual(["src/b.ts", "src/a.ts"]);
});

test("a key that is not of kiwi's form is ignored, and a missing file is 404 however it is spelled", async () => {
  const api = testApp(scratchRepo());
  const claim = (path: string, key: string) =>
    api.request("POST", "/api/kiwi/claim", { actor: "A", body: { path }, headers: { Authorization: `Bearer ${key}` } });
  expect((await claim("/README.md", "sk-of-another-server")).status).toBe(200);
  expect((await claim("/README.md", `kiwi_${"0".repeat(64)}`)).status).toBe(401);
  expect((await api.claim("A", "/nope.md")).status).toBe(404);
  expect(await api.claim("A", "src/*.ts")).toMatchObject({
    status: 404,
    body: { detail: expect.stringContaining("folder src/") },
  });
  expect((await api.claim("A", "src/*.ts", { create: true })).status).toBe(400);
});

test("resources are in the batch routes, and not in KiwiFS's", async () => {
  const api = testApp(scratchRepo());
  const send = async (method: string, route: string, actor: string, body?: object) =>
    (await api.request(method, `/api/kiwi/${route}`, { actor, body })).body;
  const resources = ["db:test"];
  const granted = await send("POST", "claims", "A", { resources });
  expect(granted).toMatchObject({ claims: [], resources: [{ resource: "db:test", claimed_by: "A" }] });
  expect(await send("GET", "claims", "B")).toEqual({ claims: [] });
  expect(await send("GET", "resources", "B")).toEqual({ resources: granted.resources });
  expect((await send("POST", "check", "B", { resources })).resources).toEqual(granted.resources);
  expect(await send("DELETE", "claims", "A", { resources })).toEqual({ released: [], resources });
});
