import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { meshApp } from "../../support/mesh.js";

const INVALID = { status: 400, body: { error: { code: "VALIDATION_ERROR" } } };
const listOf = (count: number) => Array.from({ length: count }, (_, n) => `f${n}`).join(",");

describe("check", () => {
  test("tells of claimant, isSelf and isStale, and locks nothing", async () => {
    const api = meshApp();
    await api.as("lead/one").claim(["a"]);
    expect(await api.as("lead/one").check("a")).toMatchObject({ available: false, isSelf: true, isStale: false });
    api.pass(10, 1);
    expect(await api.as("lead").check("a")).toMatchObject({ claimant: "lead/one", isSelf: false, isStale: true });
    expect(await api.as("lead").check("b")).toEqual({ file: "b", available: true });
    expect(await api.held()).toEqual(["a lead/one"]);
  });

  test("takes 20 files, with spaces, a last comma or a repeated parameter", async () => {
    const agent = meshApp().as("A");
    expect((await agent.get(`claim/check?files=${listOf(20)}`)).body.data.files).toHaveLength(20);
    const { files } = (await agent.get("claim/check?files=a,%20b,&files=c")).body.data;
    expect(files.map(({ file }: any) => file)).toEqual(["a", "b", "c"]);
  });

  test.each(["", "?files=", "?files=,", `?files=${listOf(21)}`, "?files=../out"])("400 for %j", async (query) => {
    expect(await meshApp().as("A").get(`claim/check${query}`)).toMatchObject(INVALID);
  });
});

describe("release", () => {
  async function withClaims() {
    const api = meshApp();
    for (const files of [["a", "b"], ["c", "d"], ["e"]]) await api.as("A").claim(files);
    await api.as("A/sub").claim(["s"]);
    await api.as("B").claim(["theirs"]);
    return api;
  }

  test("files frees every claim that includes any of them", async () => {
    const api = await withClaims();
    expect((await api.as("A").release(["b", "c", "unheld"])).body.data.released.sort()).toEqual(["a", "b", "c", "d"]);
    expect(await api.held()).toEqual(["e A", "s A/sub", "theirs B"]);
  });

  test("all frees every claim of the caller, however it was made", async () => {
    const api = await withClaims();
    await api.claim("A", "README.md");
    expect((await api.as("A").post("release", { all: true })).body.data.released).toHaveLength(6);
    expect(await api.held()).toEqual(["s A/sub", "theirs B"]);
  });

  test("another's claim stays, and the empty list comes with the reason", async () => {
    const api = await withClaims();
    expect((await api.as("A").post("release", { files: ["theirs", "s"], force: true })).body.data).toEqual({
      released: [],
      reason: expect.stringContaining("theirs is held by B"),
    });
    expect(await api.held()).toHaveLength(7);
  });

  test("by /api/kiwi, only the one path goes", async () => {
    const api = await withClaims();
    await api.release("A", "a");
    expect((await api.as("A").release(["a"])).body.data.released).toEqual([]);
    expect((await api.as("A").release(["b"])).body.data.released).toEqual(["b"]);
  });

  test("a file that was moved stays in its claim", async () => {
    const api = await withClaims();
    await api.request("POST", "/api/kiwi/refactor/moved", { actor: "A", body: { moves: [{ from: "b", to: "z" }] } });
    expect((await api.as("A").release(["a"])).body.data.released).toEqual(["a", "z"]);
  });

  test.skipIf(process.platform === "win32").each(["src/a.ts", "../outside"])(
    "a file that has become a link to %s is still released",
    async (destination) => {
      const api = meshApp();
      await api.as("A").claim(["link", "b"]);
      await api.as("A").claim(["src/a.ts"]);
      fs.symlinkSync(destination, join(api.root, "link"));
      expect((await api.as("A").release(["link"])).body.data.released).toEqual(["link", "b"]);
    },
  );

  test("a waiter gets a file that went with its claim", async () => {
    const api = meshApp();
    await api.as("A").claim(["README.md", "x"]);
    const waiting = api.claim("B", "README.md", { wait: "1m" });
    await expect.poll(async () => (await api.request("GET", "/api/kiwi/waiters")).body.waiters).toHaveLength(1);
    await api.as("A").release(["x"]);
    expect((await waiting).body.claimed_by).toBe("B");
  });

  test.each([{}, { files: [] }, { all: false }, { files: ["a"], all: true }, { files: "a" }])(
    "400 for %j",
    async (body) => {
      expect(await meshApp().as("A").post("release", body)).toMatchObject(INVALID);
    },
  );
});
