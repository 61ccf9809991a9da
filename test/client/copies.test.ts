// Claims in several working copies, on one store and through a server.
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openClient } from "../../src/hooks/checkout-client.js";
import { connect, openClaims } from "../../src/index.js";
import { beginTicket } from "../../src/mesh/begin.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { kiwi, until } from "../support/processes.js";
import { addWorktree, git, leaseFiles, SOME_FILES, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { localServer } from "../support/server.js";

function clientIn(root: string, actor: string, url?: string) {
  const client = openClient(findWorkspace({ root }), { actor }, { url });
  onTestFinished(() => client.close());
  /** Takes the claim that a hook would. */
  const edit = (path: string, wait?: string) => client.requestClaim({ paths: [path], auto: true, wait });
  return Object.assign(client, { edit });
}

const CONFLICT = { code: "conflict" };

describe.each(["on the store", "through a server"])("%s", (way) => {
  async function setUp(files: Record<string, string> = SOME_FILES) {
    const root = scratchRepo(files);
    const home = way === "on the store" ? root : scratch();
    const url = home === root ? undefined : (await localServer(home)).url;
    return { root, home, tree: addWorktree(root), as: (actor: string, copy = root) => clientIn(copy, actor, url) };
  }

  test("each copy has its own holder, and a waiter waits for the one in its copy", async () => {
    const { home, tree, as } = await setUp();
    const [a, c, d] = [as("A"), as("C", tree), as("D", tree)];
    await a.edit("src/a.ts");
    await c.edit("src/a.ts");
    expect(await a.list()).toMatchObject([{ claimed_by: "A" }, { claimed_by: "C", worktree: "tree" }]);
    expect(leaseFiles(home)["src/a.ts"]).toMatchObject({ claimed_by: "A", other_copies: [{ claimed_by: "C" }] });
    expect(await a.check("src/a.ts")).toEqual([]);
    expect(await a.check(join(tree, "src/a.ts"))).toMatchObject([{ claimed_by: "C" }]);

    await a.releaseAll();
    const waiting = d.edit("src/a.ts", "1m");
    await until(async () => (await a.waiters()).length === 1);
    expect(await a.waiters()).toMatchObject([{ blocked_by: [{ claimed_by: "C" }] }]);
    await c.releaseAll();
    expect((await waiting).claims).toMatchObject([{ claimed_by: "D", auto: true }]);
  });

  test("an explicit claim spans all copies, unless it is for here", async () => {
    const { tree, as } = await setUp();
    const [a, b] = [as("A"), as("B", tree)];
    await b.edit("src/a.ts");
    await expect(a.claim("src")).rejects.toMatchObject(CONFLICT);
    const held = await a.hold("src", { here: true });
    await b.edit("src/b.ts");
    await expect(as("C").edit("src/b.ts")).rejects.toMatchObject(CONFLICT);
    await expect(a.claim(join(tree, "README.md"), { here: true })).rejects.toThrow("another working copy");
    await held.release();
    await a.claim("README.md");
    await expect(b.edit("README.md")).rejects.toMatchObject(CONFLICT);
  });

  test("a move is refused by claims in its copy and by those that span, and by no others", async () => {
    const { root, tree, as } = await setUp();
    const [mover, other] = [as("A", tree), as("B")];
    await other.edit("src/a.ts");
    await other.claim("README.md");
    await as("C", tree).edit("src2/a.ts");
    for (const from of ["README.md", "src2"])
      await expect(mover.move([{ from, to: "x" }])).rejects.toMatchObject(CONFLICT);
    await expect(mover.move([{ from: join(root, "src/b.ts"), to: "x" }])).rejects.toThrow("another working copy");
    await mover.move([{ from: "src", to: "lib" }]);
    expect(await other.list({ actor: "B" })).toMatchObject([{ path: "src/a.ts" }, { path: "README.md" }]);
  });

  test("a transferred claim stays in its copy", async () => {
    const { tree, as } = await setUp();
    const [before] = await as("A", tree).claim("src/a.ts", { here: true });
    expect(await as("A", tree).transfer("src/a.ts", "B")).toMatchObject([{ copy: before!.copy, worktree: "tree" }]);
  });

  test("a claim on a file that is not yet made is renewed after a transfer or a ticket's start", async () => {
    const { as } = await setUp();
    await as("A").claim("new.ts", { create: true });
    const [given] = await as("A").transfer("new.ts", "B");
    expect(await as("B").claim("new.ts")).toMatchObject([{ fence: given!.fence }]);
    const { claims } = await as("B").run(beginTicket, { ticketId: "T", paths: ["next.ts"] });
    expect(await as("B").claim("next.ts")).toMatchObject([{ fence: claims[0]!.fence }]);
  });

  test.each(["b.ts", "../../outside"])(
    "a claim whose file became a link to %s is released, however it is spelled",
    async (to) => {
      const { root, as } = await setUp();
      const file = join(root, "src/a.ts");
      for (const spelling of ["src/a.ts", "./src/a.ts", "src/../src/a.ts", file]) {
        await as("A").claim("src/a.ts");
        fs.rmSync(file);
        fs.symlinkSync(to, file);
        expect(await as("A").release(spelling)).toEqual(["src/a.ts"]);
        fs.rmSync(file);
        fs.writeFileSync(file, "");
      }
    },
  );

  test("a claim that was made through a link is released through it", async () => {
    const { root, as } = await setUp();
    fs.symlinkSync("src/a.ts", join(root, "link.ts"));
    await as("A").claim("./link.ts");
    expect(await as("A").release("./link.ts")).toEqual(["src/a.ts"]);
  });

  test("a resource has its own history, and one that is released as a path is pointed out", async () => {
    const { as } = await setUp();
    await as("A").claim("src/a.ts", { resources: ["db:test", "port:80"] });
    await expect(as("B").claim([], { resources: ["DB:test"] })).rejects.toMatchObject({ code: "conflict" });
    expect(await as("B").history({ resource: "Db:Test" })).toMatchObject([{ op: "refuse" }, { op: "claim" }]);
    await expect(as("A").release("db:test")).rejects.toThrow("name it with --resource");
  });

  test("a resource spans all copies, overlaps no path, and is waited for and held like one", async () => {
    const { tree, as } = await setUp({ "db:test": "" });
    const [a, b] = [as("A"), as("B", tree)];
    const held = await a.hold([], { resources: ["db:test"], here: true });
    await b.claim(["./", "db:test"]);
    expect(await b.check([], { resources: [" DB:Test "] })).toEqual(held.claims);
    expect(await b.list({ actor: "A" })).toEqual([]);
    const waiting = b.hold([], { resources: ["db:test"], wait: "1m" });
    await until(async () => (await a.waiters()).length === 1);
    await held.release();
    const next = await waiting;
    expect(next.fence).toBeGreaterThan(held.fence);
    await a.release([], { resources: ["db:test"], force: true });
    await until(() => next.signal.aborted);
    expect(await a.list()).toHaveLength(2);
    expect((await a.history({ actor: "A" })).map(({ op, resource }) => `${op} ${resource}`)).toContain("claim db:test");
  });

  test("one actor is cleared out of every copy, with its sub-agents", async () => {
    const { tree, as } = await setUp();
    await as("A").claim("README.md", { resources: ["port:3000"] });
    await as("A/sub", tree).edit("src/a.ts");
    await as("AB").edit("src/a.ts");
    expect((await as("me").releaseAll({ by: "A", force: true })).sort()).toEqual([
      "README.md",
      "port:3000",
      "src/a.ts",
    ]);
    expect(await as("me").list()).toMatchObject([{ claimed_by: "AB" }]);
    await expect(as("A").release("README.md")).rejects.toThrow("me forced its release");
  });

  test("a hold tells which of its files were changed, made or deleted while it waited", async () => {
    const { root, as } = await setUp({ ...SOME_FILES, "src/same.ts": "", ".gitignore": "*.log\n" });
    await as("A").claim("src/a.ts");
    const holding = as("B").hold(["src", "README.md"], { wait: "1m" });
    await until(async () => (await as("A").waiters()).length === 1);
    writeFiles(root, { "src/a.ts": "A\n", "src/deep/new.ts": "", "src/build.log": "", "src2/a.ts": "not held\n" });
    fs.rmSync(join(root, "src/b.ts"));
    await as("A").releaseAll();
    expect((await holding).changed).toEqual(["src/a.ts", "src/b.ts", "src/deep/new.ts"]);
    expect((await as("B").hold("src2", { wait: "1m" })).changed).toEqual([]);
  });
});

test("clones and other repositories on one server are copies of their own, and an unplaced caller sees them all", async () => {
  const root = scratchRepo();
  const { url } = await localServer(root);
  const clone = scratch();
  git(clone, "clone", "-q", root, ".");
  for (const [n, copy] of [clone, scratchRepo()].entries()) await clientIn(copy, `agent${n}`, url).edit("src/a.ts");
  expect(await clientIn(root, "A", url).check("src/a.ts")).toEqual([]);
  expect(await connect({ url, actor: "A" }).check("src/a.ts")).toHaveLength(2);
});

test("doctor warns of a server for another repository, but not of one for a clone, however shallow", async () => {
  const root = scratchRepo();
  git(root, "commit", "-q", "--allow-empty", "-m", "second");
  const { url } = await localServer(root);
  const shallow = scratch();
  git(shallow, "clone", "-q", "--depth", "1", `file://${root}`, ".");
  const isWarned = async (cwd: string) =>
    (await kiwi(["doctor"], { cwd, env: { KIWI_URL: url } })).stdout.includes("serves a different repository");
  expect(await Promise.all([root, shallow, scratchRepo({ other: "" })].map(isWarned))).toEqual([false, false, true]);
});

test("a coding agent cannot force a release through the library", async () => {
  const root = scratchRepo();
  const { url } = await localServer(root);
  await clientIn(root, "A").claim("src/a.ts");
  vi.stubEnv("CODEX_THREAD_ID", "one");
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const agent of [openClaims({ root }), connect({ url, actor: "named" })]) {
    await expect(agent.release("src/a.ts", { force: true })).rejects.toMatchObject({ code: "forbidden" });
    await expect(agent.releaseAll({ by: "A", force: true })).rejects.toMatchObject({ code: "forbidden" });
    await agent.close();
  }
});
