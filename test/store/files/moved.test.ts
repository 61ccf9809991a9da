import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { until } from "../../support/processes.js";
import { git, leaseFiles, scratch, scratchRepo, writeFiles } from "../../support/scratch.js";
import { testApp } from "../../support/server.js";
import { as, claimAs, filesIn, held, heldBy, mount, runOrSkip, stateOf } from "./support.js";

const withUnixTools = test.skipIf(process.platform === "win32");
const restorations = async (root: string) =>
  (await as("reader", root, (claims) => claims.history())).filter(({ op }) => op === "restore");

async function serving(root: string) {
  const server = testApp(root, { now: Date.now });
  expect((await server.claim("A", "src/a.ts")).status).toBe(200);
  return server;
}

describe.skipIf(process.platform === "win32")("a server", () => {
  const away = (root: string) => fs.renameSync(root, join(scratch(), "moved"));
  const gone = { status: 503, body: { detail: expect.stringContaining("moved, deleted or replaced") } };

  test.for([
    ["renamed", away],
    ["deleted", (root: string) => fs.rmSync(root, { recursive: true })],
  ] as const)("whose repository is %s grants nothing, and does not make it again", async ([, harm]) => {
    const root = scratchRepo();
    const server = await serving(root);
    harm(root);
    expect(await server.claim("B", "new", { create: true })).toMatchObject(gone);
    expect(await server.request("GET", "/readyz")).toMatchObject(gone);
    await server.app.close();
    expect(fs.existsSync(root)).toBe(false);
  });

  test("writes nothing in a clone that has taken its repository's name", async () => {
    const root = scratchRepo();
    const server = await serving(root);
    away(root);
    git(scratchRepo(), "clone", "-q", ".", root);
    expect(await server.claim("B", "src/b.ts")).toMatchObject(gone);
    expect(fs.existsSync(join(root, ".kiwi"))).toBe(false);
  });
});

describe("an older state that is copied over the current one", () => {
  const fill = (root: string) =>
    as("filler", root, async (claims) => {
      const paths = Array.from({ length: 300 }, (_, n) => `filler/${n}`);
      await claims.claim(paths, { create: true });
      await claims.release(paths);
    });

  test.for([
    ["in the same segment", async () => {}],
    ["several segments back", fill],
    ["from before the state was deleted", async (root: string) => fs.rmSync(stateOf(root), { recursive: true })],
  ] as const)("frees nothing, if it is %s", async ([, meanwhile]) => {
    const [root, backup] = [scratch(), scratch()];
    await claimAs("A", root, "a");
    fs.cpSync(stateOf(root), backup, { recursive: true });
    await meanwhile(root);
    await claimAs("B", root, "b");
    fs.cpSync(backup, stateOf(root), { recursive: true });
    expect(await held(root)).toEqual(["a A", "b B"]);
    await expect(claimAs("C", root, "b")).rejects.toMatchObject(heldBy("B"));
    expect(Object.keys(leaseFiles(root)).sort()).toEqual(["a", "b"]);
  });

  test("does not give a path back to its earlier holder, and the repair is on record", async () => {
    const [root, backup] = [scratch(), scratch()];
    await claimAs("A", root, "a");
    fs.cpSync(stateOf(root), backup, { recursive: true });
    await as("A", root, (claims) => claims.release("a"));
    await claimAs("B", root, "b");
    await claimAs("B", root, "./");
    fs.cpSync(backup, stateOf(root), { recursive: true });
    await expect(claimAs("A", root, "a")).rejects.toMatchObject(heldBy("B"));
    expect(await restorations(root)).toHaveLength(1);
  });
});

describe("git stash --all", () => {
  async function stashAndPop(root: string, meanwhile: () => Promise<unknown>) {
    writeFiles(root, { "src/a.ts": "changed\n", "untracked.txt": "new\n" });
    git(root, "stash", "--all");
    await meanwhile();
    expect(git(root, "status", "--porcelain")).toBe("");
    git(root, "stash", "pop");
    expect(git(root, "stash", "list")).toBe("");
    expect(git(root, "status", "--porcelain")).toBe(" M src/a.ts\n?? untracked.txt\n");
  }

  test("pops after kiwi has written, time and again, and claims from before and after it hold", async () => {
    const root = scratchRepo();
    await as("A", root, (claims) => claims.claim(["src/a.ts", "README.md"]));
    const names = filesIn(root, "leases");
    await stashAndPop(root, () => claimAs("A", root, "src/a.ts"));
    expect(await held(root)).toEqual(["README.md A", "src/a.ts A"]);
    expect(filesIn(root, "leases")).toEqual(names);
    await stashAndPop(root, () => claimAs("B", root, "src/b.ts"));
    expect(await held(root)).toEqual(["README.md A", "src/a.ts A", "src/b.ts B"]);
  });

  test("pops after a server has restored its claims", async () => {
    const root = scratchRepo();
    const server = await serving(root);
    await stashAndPop(root, async () => expect((await server.claim("B", "src/a.ts")).status).toBe(409));
    expect((await server.claim("B", "src/b.ts")).status).toBe(200);
    expect(await held(root)).toEqual(["src/a.ts A", "src/b.ts B"]);
    await until(() => filesIn(root, "leases").length === 2);
  });

  test("that is dropped leaves the state with its usual names", async () => {
    const root = scratchRepo();
    await claimAs("A", root, "src/a.ts");
    const names = filesIn(root, "leases");
    git(root, "stash", "--all");
    await claimAs("B", root, "src/a.ts");
    git(root, "stash", "drop");
    await claimAs("B", root, "src/a.ts");
    expect(filesIn(root, "leases")).toEqual(names);
  });
});

withUnixTools.for(["copy", "original"])("a hard-linked copy is separate, if the %s is used first", async (first) => {
  const root = scratchRepo();
  const server = await serving(root);
  const copy = join(scratch(), "copy");
  await as("A", root, (claims) => claims.claim("README.md"));
  execFileSync("cp", ["-al", root, copy]);
  const steps = [
    () => claimAs("C", copy, "src/b.ts"),
    async () => expect((await server.claim("B", "src/b.ts")).status).toBe(200),
  ];
  for (const step of first === "copy" ? steps : steps.toReversed()) await step();
  await as("A", copy, (claims) => claims.release("src/a.ts"));
  expect(await held(copy)).toEqual(["README.md A", "src/b.ts C"]);
  expect(await held(root)).toEqual(["README.md A", "src/a.ts A", "src/b.ts B"]);
  expect(leaseFiles(root)["src/b.ts"].claimed_by).toBe("B");
});

test("whoever has a lease file open reads that lease, whole, whatever has happened since", async () => {
  const root = scratchRepo();
  const server = await serving(root);
  const [file] = filesIn(root, "leases");
  const [fd, content] = [fs.openSync(file!, "r"), fs.readFileSync(file!, "utf8")];
  onTestFinished(() => fs.closeSync(fd));
  await server.claim("A", "src/a.ts", { note: "renewed" });
  await server.release("A", "src/a.ts");
  for (const path of ["src/b.ts", "README.md", "src/a.ts"]) await server.claim("B", path);
  expect(fs.readFileSync(fd, "utf8")).toBe(content);
});

test("on exFAT through FUSE, two spellings of a name have one holder", async (context) => {
  const [image, disk] = [join(scratch(), "image"), scratch()];
  fs.writeFileSync(image, "");
  fs.truncateSync(image, 16 * 1024 * 1024);
  runOrSkip(context, "mkfs.exfat", image);
  mount(context, disk, "-t", "exfat-fuse", "-o", "loop", image);
  const root = join(disk, "project");
  writeFiles(root, { "a.txt": "", "src/b.txt": "" });
  git(root, "init", "-q");
  for (const path of ["a.txt", "src/b.txt", "new.txt"]) {
    await claimAs("A", root, path);
    await expect(claimAs("B", root, path.toUpperCase())).rejects.toMatchObject(heldBy("A"));
  }
});
