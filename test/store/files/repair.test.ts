import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openClaims } from "../../../src/index.js";
import { cliAs, until } from "../../support/processes.js";
import { git, leaseFiles, scratchRepo } from "../../support/scratch.js";
import { startServer } from "../../support/server.js";

const filesIn = (root: string, folder: string) =>
  fs.readdirSync(join(root, ".kiwi/state", folder)).map((name) => join(root, ".kiwi/state", folder, name));
const eachIn = (folder: string, harm: (file: string) => void) => (root: string) => filesIn(root, folder).forEach(harm);
const garble = (file: string) => fs.writeFileSync(file, "garbled\n");
const rename = (file: string) =>
  fs.writeFileSync(file, fs.readFileSync(file, "latin1").replaceAll("src/a.ts", "src/x.ts"), "latin1");

const DAMAGE: Record<string, (root: string) => void> = {
  "garbled lease files": eachIn("leases", garble),
  "deleted lease files": eachIn("leases", (file) => fs.rmSync(file)),
  "a garbled journal": eachIn("journal", garble),
  "an emptied journal": eachIn("journal", (file) => fs.truncateSync(file)),
  "a journal cut short": eachIn("journal", (file) => fs.truncateSync(file, fs.statSync(file).size - 20)),
  "a changed letter in the journal": eachIn("journal", rename),
  "a deleted journal": eachIn("journal", (file) => fs.rmSync(file)),
  "a changed letter in the snapshot": eachIn("snapshot", rename),
  "a deleted snapshot": eachIn("snapshot", (file) => fs.rmSync(file)),
};

/** Claims both in the snapshot and after it. */
async function repoWithClaims() {
  const root = scratchRepo();
  const claims = openClaims({ root, actor: "A" });
  await claims.claim(["src/a.ts", ...Array.from({ length: 200 }, (_, n) => `new/${n}`)], { create: true });
  await claims.release(Array.from({ length: 198 }, (_, n) => `new/${n}`));
  await claims.claim("src/b.ts");
  const before = await claims.list();
  await claims.close();
  expect(filesIn(root, "snapshot")).not.toEqual([]);
  return { root, before };
}

describe("with no server", () => {
  test.each(Object.keys(DAMAGE))("%s frees nothing", async (damage) => {
    const { root, before } = await repoWithClaims();
    DAMAGE[damage]!(root);
    expect((await cliAs("B", root)("check", "src/a.ts")).status).toBe(1);
    expect((await cliAs("B", root)("claim", "src/b.ts")).status).toBe(1);
    expect(JSON.parse((await cliAs("B", root)("ls", "--json")).stdout).claims).toEqual(expect.arrayContaining(before));
  });

  test("damage to every copy of a claim is reported, with the way out", async () => {
    const root = scratchRepo();
    await cliAs("A", root)("claim", "src/a.ts");
    for (const folder of ["leases", "journal"]) eachIn(folder, garble)(root);
    expect(await cliAs("B", root)("claim", "src/a.ts")).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("Delete that file"),
    });
    eachIn("leases", (file) => fs.rmSync(file))(root);
    expect((await cliAs("B", root)("claim", "src/a.ts")).status).toBe(0);
  });

  test("fences keep rising after the state folder is deleted", async () => {
    const { root, before } = await repoWithClaims();
    git(root, "clean", "-fdxq");
    const { claims } = JSON.parse((await cliAs("B", root)("claim", "src/b.ts", "--json")).stdout);
    expect(claims[0].fence).toBeGreaterThan(before.at(-1)!.fence);
  });
});

describe("a running server", () => {
  const harms = { ...DAMAGE, "git clean": (root: string) => git(root, "clean", "-fdxq") };
  test.each(Object.entries(harms))("restores the live claims after %s, and carries on", async (_, harm) => {
    const { root, before } = await repoWithClaims();
    const server = await startServer(root);
    harm(root);
    await until(() => before.every((claim) => leaseFiles(root)[claim.path]?.fence === claim.fence));
    expect((await cliAs("B", root)("claim", "src/a.ts")).status).toBe(1);
    expect((await server.claim("B", "README.md")).status).toBe(200);
    expect((await server.list()).slice(-before.length - 1, -1)).toEqual(before);
    expect(git(root, "status", "--porcelain")).toBe("");
  });

  test.skipIf(process.platform === "win32")("lets a newer grant win, and tells the old holder", async () => {
    const { root } = await repoWithClaims();
    const server = await startServer(root);
    server.child.kill("SIGSTOP");
    git(root, "clean", "-fdxq");
    await cliAs("B", root)("claim", "src/a.ts");
    server.child.kill("SIGCONT");
    expect((await server.release("A", "src/a.ts")).body.lost).toMatchObject({ how: "superseded", to: "B" });
    expect((await server.claim("B", "src/b.ts")).status).toBe(409);
  });
});

test("a full disk gives an error and no claim, and works again once there is room", async ({ skip }) => {
  const root = scratchRepo();
  const disk = join(root, ".kiwi");
  fs.mkdirSync(disk);
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=128k", "tmpfs", disk]).status !== 0)
    skip("cannot mount a small disk");
  onTestFinished(() => void spawnSync("umount", ["--lazy", disk]));
  const server = await startServer(root);
  await server.claim("A", "src/a.ts");
  expect(() => fs.writeFileSync(join(disk, "filler"), Buffer.alloc(128 * 1024))).toThrow("ENOSPC");
  expect(await server.claim("A", "src/b.ts")).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining("no space") },
  });
  expect(await server.list()).toMatchObject([{ path: "src/a.ts" }]);
  fs.rmSync(join(disk, "filler"));
  expect((await server.claim("B", "src/b.ts")).status).toBe(200);
});
