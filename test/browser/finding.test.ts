import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliAs, kiwi } from "../support/processes.js";
import { git, scratchRepo, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import {
  accessibilityFindings,
  addWorktree,
  agentAt,
  claimOnPage,
  containing,
  eventually,
  ME,
  openBoard,
  openPage,
  rows,
  texts,
} from "./support.js";

const filesOf = (amount: number, content: string) =>
  Object.fromEntries(Array.from({ length: amount }, (_, n) => [`src/f${n}.ts`, content]));

test("a person's work is shown beside the welcome, with the kind of each change", async () => {
  const { root, page } = await openBoard({ "gone.txt": "gone\n", "old.txt": "some\nlines\n", "picture.bin": "\0a" });
  git(root, "mv", "old.txt", "moved.txt");
  writeFiles(root, { "picture.bin": "\0b", "made.txt": "made\n" });
  fs.rmSync(join(root, "gone.txt"));
  await texts(page, "h2").toEqual(["Who is here", "Nothing is claimed yet"]);
  for (const [kind, path] of Object.entries({
    new: "made.txt",
    deleted: "gone.txt",
    renamed: "moved.txt",
    binary: "picture.bin",
  })) {
    await page.getByLabel("Filter").fill(kind);
    await texts(page, ".file .what").toContain(`${path} ${kind}`);
  }
});

test("a move of a claimed file is one event", async () => {
  const { root, page } = await openBoard();
  await cliAs("A", root)("claim", "src/a.ts");
  await cliAs("A", root)("mv", "src/a.ts", "src/c.ts");
  await rows(page).toEqual(["src/c.ts A"]);
  await texts(page, "#events li p").toEqual(["A moved src/a.ts to src/c.ts", "A claimed src/a.ts"]);
});

test("the filter finds a full path in a worktree, a worktree's conflicts, and tags", async () => {
  const { root, server, page } = await openBoard();
  const linked = addWorktree(root);
  git(linked, "switch", "-qc", "other");
  const [one, two] = [await agentAt(root, "one"), await agentAt(linked, "two")];
  await one.write("src/a.ts", "one\n");
  await two.write("src/a.ts", "two\n");
  await server.claim("A", "README.md");
  const [first, second] = [`src/a.ts ${one.name}`, `src/a.ts ${two.name}`];
  for (const [query, found, conflicts] of [
    [join(linked, "src/a.ts"), [first, second], 1],
    ["feature", [second], 1],
    ["automatic", [first, second], 0],
    ["main checkout", [first], 0],
  ] as const) {
    await page.getByLabel("Filter").fill(query);
    await rows(page).toEqual(found);
    await texts(page, "#conflicts li").toHaveLength(conflicts);
  }
});

test("a new claim among 300 is in sight", async () => {
  const { server, page } = await openBoard({ "zone/z.ts": "z\n" });
  const paths = Array.from({ length: 300 }, (_, n) => (n < 280 ? `f${n % 20}/${n}.ts` : `zone/${n}.ts`));
  await server.request("POST", "/api/kiwi/claims", { actor: "A", body: { paths, create: true } });
  await claimOnPage(page, { "File or folder": "zone/z.ts" });
  await rows(page).toContain(`zone/z.ts ${ME}`);
  const isOnTop = (row: Element) => {
    const { x, y, height } = row.getBoundingClientRect();
    return row.contains(row.ownerDocument.elementFromPoint(x + 5, y + height / 2));
  };
  await eventually(() => page.locator(".claim", { hasText: ME }).evaluate(isOnTop)).toBe(true);
});

test("a resource is contested in any letter case and apart from a file, and Back takes back a pick", async () => {
  const { server, page } = await openBoard({ db: "a file\n" });
  const ask = (actor, body) => server.request("POST", "/api/kiwi/claims", { actor, body });
  await ask("A", { paths: ["db"], resources: ["db"] });
  for (const body of [{ resources: ["db"] }, { resources: ["DB"] }, { paths: ["db"] }]) await ask("B", body);
  await texts(page, "#contested li").toEqual(["db resource 2", "db 1"]);
  for (const line of ["db resource 2", "db 1"]) {
    await page.locator("#contested button", { hasText: line.slice(-1) }).click();
    await texts(page, "#contested li").toEqual([line]);
    await page.goBack();
    await texts(page, "#contested li").toHaveLength(2);
  }
});

test("33 files that were lost at once come first on a phone, with one command that works", async () => {
  const root = scratchRepo(filesOf(33, "a\n"));
  const one = await agentAt(root, "one");
  for (const [path, content] of Object.entries(filesOf(33, "a\nmine\n"))) await one.write(path, content);
  git(root, "reset", "-q", "--hard");
  const page = await openPage((await startServer(root)).url, { viewport: { width: 390, height: 844 } });
  await texts(page, "#lost .trouble").toEqual([
    expect.stringMatching(`^33 files .*${one.name} .* 30 more files kiwi restore .$`),
  ]);
  const top = async (id: string) => (await page.locator(id).boundingBox())?.y ?? Number.NaN;
  expect(await top("#lost")).toBeLessThan(await top("#here"));
  const heights = await page
    .locator("button:not(.skip, .link)")
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().height));
  expect(Math.min(...heights)).toBeGreaterThanOrEqual(44);
  expect(await accessibilityFindings(page)).toEqual([]);

  await page.getByLabel("Filter").fill("f7.ts");
  await texts(page, "#lost .command").toEqual(["kiwi restore src/f7.ts", "kiwi restore ."]);
  await page.getByLabel("Filter").fill("");
  writeFiles(root, { "src/f0.ts": "a\nsomething else\n" });
  const { stdout } = await kiwi(["status", "--json"], { cwd: root });
  const { restore_all } = JSON.parse(stdout).lost[0];
  await texts(page, "#lost .command").toContain(restore_all);
  expect(await kiwi(restore_all.split(" ").slice(1), { cwd: root })).toMatchObject({ status: 0 });
  expect(fs.readFileSync(join(root, "src/f32.ts"), "utf8")).toBe("a\nmine\n");
  await texts(page, "#lost strong").toEqual([]);
});

test("a lost file that no longer merges has its own command, and a removed worktree is named", async () => {
  const { root, page } = await openBoard(filesOf(3, "a\n"));
  const linked = addWorktree(root);
  const one = await agentAt(linked, "one");
  for (const [path, content] of Object.entries(filesOf(3, "mine\n"))) await one.write(path, content);
  writeFiles(root, { "src/f2.ts": "upstream\n" });
  git(root, "commit", "-qam", "other");
  git(root, "worktree", "remove", "--force", linked);
  await texts(page, "#lost .command").toEqual(["kiwi restore src/f2.ts --show", "kiwi restore src/f0.ts src/f1.ts"]);
  await texts(page, "#lost .trouble").toEqual([containing("removed with worktree feature")]);
});

test("an old look at the files is not called live", async () => {
  const { page } = await openBoard();
  await page.route(/kiwi\/status/, async (route) => {
    const status = await (await route.fetch()).json();
    await route.fulfill({ json: { ...status, age_ms: status.age_ms + 120_000 } });
  });
  await texts(page, "[role=status], .lag").toEqual(["Lagging", containing("as of 2m")]);
  await page.unrouteAll({ behavior: "wait" });
  await texts(page, "[role=status], .lag").toEqual(["Live"]);
});
