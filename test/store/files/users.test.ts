import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import { agentIn } from "../../support/agents.js";
import { KIWI, kiwi, until } from "../../support/processes.js";
import { cleanEnv, leaseFiles, scratch, scratchRepo } from "../../support/scratch.js";
import { startServer } from "../../support/server.js";
import { ageLock, claimAs, held, mount, stateOf } from "./support.js";

const GROUP = 61_000;
const [ONE, TWO] = [61_001, 61_002];

/** A checkout of user one, and a way to run kiwi in it as any user of the group, with umask 022. */
function checkout({ skip }: TestContext, { isShared = false } = {}) {
  const root = scratchRepo();
  const kiwiAs = (uid: number, ...args: string[]) =>
    spawnSync("sh", ["-c", 'umask 022; exec "$@"', "sh", process.execPath, KIWI, "--actor", `user${uid}`, ...args], {
      cwd: root,
      env: cleanEnv(),
      encoding: "utf8",
      uid,
      gid: GROUP,
    });
  if (process.geteuid?.() !== 0) skip("needs root");
  execFileSync("chown", ["-R", `${ONE}:${GROUP}`, root]);
  execFileSync("chmod", ["-R", isShared ? "a+rX,g+w" : "a+rX", root]);
  if (kiwiAs(ONE, "--version").status !== 0) skip("other users cannot read this copy of kiwi");
  return { root, kiwiAs };
}

const ownersBelow = (folder: string) =>
  new Set(
    ["", ...fs.readdirSync(folder, { recursive: true, encoding: "utf8" })].map(
      (name) => fs.statSync(join(folder, name)).uid,
    ),
  );

test("after root has used a checkout, all of the state is its owner's", async (context) => {
  const { root, kiwiAs } = checkout(context);
  const many = Array.from({ length: 300 }, (_, n) => `new/${n}`);
  expect(kiwiAs(0, "claim", "--new", ...many).status).toBe(0);
  expect(fs.readdirSync(stateOf(root, "snapshot"))).not.toEqual([]);
  expect(ownersBelow(join(root, ".kiwi"))).toEqual(new Set([ONE]));
  expect(kiwiAs(ONE, "claim", "new/1", "--new").status).toBe(1);
  expect(kiwiAs(ONE, "claim", "src/a.ts")).toMatchObject({ status: 0, stderr: "" });
});

test("after an agent of root's has edited in a checkout, the record of changes is its owner's too", async (context) => {
  const { root, kiwiAs } = checkout(context);
  const trusting = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: "*" };
  const agent = agentIn(root, "claude", "session", { env: { ...trusting, HOME: scratch(), TMPDIR: scratch() } });
  const path = join(root, "src/a.ts");
  await agent.use({ kind: "write", path, content: "new\n" }, () => fs.writeFileSync(path, "new\n"));
  expect(ownersBelow(join(root, ".git/kiwi"))).toEqual(new Set([ONE]));
  expect(ownersBelow(root)).toEqual(new Set([ONE]));
  expect(kiwiAs(ONE, "status")).toMatchObject({ status: 0, stdout: expect.stringMatching(/claude:.*src\/a.ts/s) });
});

test("the owner carries on after a server of root's was killed", async (context) => {
  const { root, kiwiAs } = checkout(context);
  const server = await startServer(root);
  await server.claim("A", "src/a.ts");
  server.child.kill("SIGKILL");
  await server.done;
  expect(ownersBelow(join(root, ".kiwi"))).toEqual(new Set([ONE]));
  ageLock(root);
  expect(kiwiAs(ONE, "claim", "src/b.ts")).toMatchObject({ status: 0, stderr: "" });
});

test("what an older kiwi of root's left in staging does not stop the owner", async (context) => {
  const { root, kiwiAs } = checkout(context);
  kiwiAs(ONE, "claim", "src/a.ts");
  for (const name of ["0123456789", "abcdefghij.idle"]) {
    fs.mkdirSync(stateOf(root, "staging", name));
    fs.writeFileSync(stateOf(root, "staging", name, "0"), "");
  }
  for (const path of ["src/b.ts", "README.md"]) expect(kiwiAs(ONE, "claim", path)).toMatchObject({ status: 0 });
});

test("two users of a group-writable checkout share its claims", async (context) => {
  const { kiwiAs } = checkout(context, { isShared: true });
  expect(kiwiAs(TWO, "claim", "src/a.ts").status).toBe(0);
  expect(kiwiAs(ONE, "claim", "src/a.ts").status).toBe(1);
  expect(kiwiAs(ONE, "claim", "src/b.ts")).toMatchObject({ status: 0, stderr: "" });
  expect(kiwiAs(ONE, "release", "--force", "src/a.ts")).toMatchObject({ status: 0 });
  expect(kiwiAs(TWO, "claim", "src/a.ts")).toMatchObject({ status: 0, stderr: "" });
});

test("a user can move a file that root has moved", async (context) => {
  const { root, kiwiAs } = checkout(context);
  fs.writeFileSync(join(root, "new.ts"), "");
  const env = { SUDO_UID: String(ONE) };
  expect(await kiwi(["mv", "new.ts", "made/new.ts"], { cwd: root, env })).toMatchObject({ status: 0 });
  expect(kiwiAs(ONE, "mv", "made/new.ts", "new.ts")).toMatchObject({ status: 0, stderr: "" });
});

test("a user who may only read the checkout is told who holds a path", async (context) => {
  const { kiwiAs } = checkout(context);
  kiwiAs(ONE, "claim", "src/a.ts");
  const { status, stdout, stderr } = kiwiAs(TWO, "claim", "src/a.ts");
  expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(`user${ONE}`)]);
  expect(kiwiAs(TWO, "claim", "src/b.ts")).toMatchObject({ status: 3, stderr: expect.stringContaining("permissions") });
});

test("a file manager's file in a stale lock, or in any folder of the state, stops nothing", async () => {
  const root = scratch();
  await claimAs("A", root, "a");
  for (const folder of ["", "lock", "staging", "staging/0123456789", "journal", "leases", "snapshot", "revoked"]) {
    fs.mkdirSync(stateOf(root, folder), { recursive: true });
    fs.writeFileSync(stateOf(root, folder, ".DS_Store"), "x");
  }
  ageLock(root);
  await claimAs("B", root, "b");
  expect(await held(root)).toEqual(["a A", "b B"]);
});

test("a dead writer's folders in a lower layer of overlayfs stop nothing", async (context) => {
  const disk = scratch();
  mount(context, disk, "-t", "tmpfs", "tmpfs");
  const [lower, upper, work, root] = ["lower", "upper", "work", "root"].map((name) => join(disk, name)) as string[];
  for (const folder of [lower, upper, work]) fs.mkdirSync(folder!);
  await claimAs("A", lower!, "a");
  fs.mkdirSync(stateOf(lower!, "staging/0123456789"));
  fs.writeFileSync(stateOf(lower!, "staging/0123456789/0"), "");
  fs.mkdirSync(stateOf(lower!, "lock"));
  ageLock(lower!);
  mount(context, root!, "-t", "overlay", "-o", `lowerdir=${lower},upperdir=${upper},workdir=${work}`, "overlay");

  const server = await startServer(root!);
  await claimAs("B", root!, "b");
  expect((await server.claim("C", "c", { create: true })).status).toBe(200);
  expect((await server.claim("C", "b", { create: true })).status).toBe(409);
  expect(await held(root!)).toEqual(["a A", "b B", "c C"]);
  await until(() => Object.keys(leaseFiles(root!)).length === 3);
});
