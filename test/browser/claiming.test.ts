import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliAs } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import {
  accessibilityFindings,
  addWorktree,
  button,
  claimOnPage,
  containing,
  holdBack,
  ME,
  openBoard,
  openPage,
  rows,
  signIn,
  texts,
} from "./support.js";

const PATH = "File or folder";
const ALERT = "dialog [role=alert]";

test("the first tick after an error counts", async () => {
  const { page } = await openBoard();
  await claimOnPage(page, { [PATH]: "src/c.ts" });
  await texts(page, ALERT).toEqual([containing("There is no src/c.ts")]);
  await page.getByLabel("It does not exist yet").click();
  await button(page, "Claim").click();
  await rows(page).toEqual([`src/c.ts ${ME}`]);
});

test("a folder is not taken for the file that one holds in it, however it is named", async () => {
  const { root, server, page } = await openBoard();
  fs.symlinkSync(join(root, "src"), join(root, "link"), "junction");
  await server.claim(ME, "src/a.ts");
  for (const path of [join(root, "src"), "link"]) {
    await claimOnPage(page, { [PATH]: path });
    await rows(page).toEqual([`src/ ${ME}`, `src/a.ts ${ME}`]);
    await server.release(ME, "src");
    await rows(page).toHaveLength(1);
  }
  await claimOnPage(page, { [PATH]: "link/a.ts" });
  await texts(page, ALERT).toEqual([containing("You already hold it")]);
});

test("a name that is held as a resource means that resource, and another can be claimed as one", async () => {
  const { server, page } = await openBoard();
  await server.request("POST", "/api/kiwi/claims", { actor: "A", body: { resources: ["db:test"] } });
  await rows(page).toHaveLength(1);
  await button(page, "Claim a path").click();
  await page.getByLabel("It does not exist yet").check();
  await claimOnPage(page, { [PATH]: "DB:test" });
  await texts(page, ALERT).toEqual([containing("db:test is held by A")]);
  await page.getByLabel(PATH).fill("port:80");
  await page.getByLabel("It is a resource").check();
  expect(await accessibilityFindings(page)).toEqual([]);
  await button(page, "Claim").click();
  await texts(page, "#resources .path").toEqual(["db:test", "port:80"]);
  expect(await server.list()).toEqual([]);
});

test("dialogs and waiters say which copy a claim is in", async () => {
  const { root, server, page } = await openBoard();
  await cliAs("A", root)("claim", "--here", "src/a.ts");
  await texts(page, ".claim .tag").toEqual(["main checkout"]);
  await cliAs("A", addWorktree(root))("claim", "--here", "src/a.ts");
  void server.claim("B", "src/a.ts", { wait: "1m" }).catch(() => {});
  await texts(page, ".obstacle .tag").toEqual(["main checkout", "worktree feature"]);
  await page.locator(".obstacle button").last().click();
  await texts(page, "dialog .tag").toEqual(["worktree feature"]);
});

test("a claim in one copy stays there when it is extended, unless it is widened", async () => {
  const { server, page } = await openBoard();
  await server.claim(ME, "src/a.ts", { here: true, lease_duration: "2h", note: "kept" });
  await button(page, "Extend src/a.ts").click();
  await button(page, "Extend").click();
  await texts(page, ".claim").toEqual([expect.stringMatching(/^a.ts main checkout kept .* 2h (29|30)m/)]);
  await button(page, "Extend src/a.ts").click();
  await page.getByLabel("Hold it in every worktree").check();
  await button(page, "Extend").click();
  await texts(page, ".claim").toEqual([expect.stringMatching(/^a.ts kept .* (2h 59|3h 00)m/)]);
});

test("a dialog follows a claim that is forced, and a folder that is then taken above it", async () => {
  const { root, server, page } = await openBoard();
  for (const opener of [/^Extend src/, /^Release src/]) {
    await server.claim(ME, "src/a.ts");
    await rows(page).toEqual([`src/a.ts ${ME}`]);
    await button(page, opener).click();
    await cliAs("A", root)("release", "--force", "src/a.ts");
    await texts(page, `dialog :is(h2, button), ${ALERT}`).toEqual([
      "That claim has ended",
      containing("free now"),
      "Close",
    ]);
    await server.claim("A", "src");
    await texts(page, `dialog :is(.path, .actor), ${ALERT}`).toEqual(["src/", "A", containing("overlaps")]);
    await button(page, "Close").click();
    await server.release("A", "src");
  }
});

test("extending adds to the time that the server has, though the page has not heard of it", async () => {
  const root = scratchRepo();
  const server = await startServer(root);
  await server.claim(ME, "src/a.ts");
  const page = await openPage(server.url);
  await page.addInitScript(`{
    const real = fetch;
    window.fetch = async (url, init) => url.endsWith("/events") ? new Response(new ReadableStream()) : real(url, init);
  }`);
  await page.reload();
  await rows(page).toHaveLength(1);
  const { body } = await server.claim(ME, "src/a.ts", { lease_duration: "10h" });
  await button(page, "Extend src/a.ts").click();
  await texts(page, ALERT).toEqual([expect.stringMatching(/\((29|30)m/)]);
  await button(page, "Extend").click();
  await texts(page, ".notice p").toEqual([containing("You hold")]);
  const [claim] = await server.list();
  expect(Math.round((Date.parse(claim.expires_at) - Date.parse(body.expires_at)) / 60_000)).toBe(30);
});

test("only a new claim changes who the page is", async () => {
  const { server, page } = await openBoard();
  await server.claim(ME, "src/a.ts");
  await server.claim("A", "src/b.ts");
  await button(page, "Extend src/a.ts").click();
  await texts(page, "dialog label").toEqual([containing(PATH), "Note", "Time to add"]);
  await button(page, "Cancel").click();
  await button(page, /^Release src\/b.ts/).click();
  await page.getByLabel("Your name").fill("A");
  await button(page, "Release").click();
  await texts(page, ".notice p, .you .actor").toEqual([ME, "Released src/b.ts."]);
  await claimOnPage(page, { [PATH]: "src/b.ts", "Your name": "user:other" });
  await texts(page, ".you .actor").toEqual(["user:other"]);
});

test("odd paths, long texts and too short a time are answered in the page's words", async () => {
  const { page } = await openBoard();
  await button(page, "Claim a path").click();
  await page.getByLabel("It does not exist yet").check();
  for (const [fields, problem] of [
    [{ [PATH]: "../x" }, "That path is outside this project."],
    [{ [PATH]: ".git/config" }, "Nothing in .git or .kiwi/state can be claimed."],
    [{ [PATH]: "src/*.ts" }, containing("Patterns such as *")],
    [{ [PATH]: "x/".repeat(3000) }, "That path is too long."],
    [{ [PATH]: "x".repeat(20_000) }, "That path is too long."],
    [{ [PATH]: "src/a.ts", Note: "n".repeat(1001) }, "A note can have 1,000 characters at most."],
    [{ Note: "", "Your name": "n".repeat(201) }, "Your name can have 200 characters at most."],
  ] as const) {
    await claimOnPage(page, fields);
    await texts(page, ALERT).toEqual([problem]);
  }
  await claimOnPage(page, { "Your name": ME, "For how long": "10s" });
  await texts(page, ".notice p").toEqual([containing("No claim here can be shorter.")]);
});

test("signing in to a server that does not answer shows that the page is waiting", async () => {
  const root = scratchRepo();
  const token = (await cliAs("A", root)("token", "create", "plain")).stdout.trim();
  const page = await openPage((await startServer(root, ["--auth"])).url);
  await texts(page, "[role=status]").toEqual(["Locked"]);
  const letThrough = await holdBack(page, /./);
  await signIn(page, token);
  await texts(page, "[role=status], main").toEqual(["Connecting", "Waiting for the server to answer…"]);
  letThrough();
  await texts(page, ".you .actor").toEqual(["plain"]);
});
