import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { mount } from "../store/files/support.js";
import { cliAs, kiwi, startKiwi } from "../support/processes.js";
import { git, SHORT_LEASES, SOME_FILES, scratch, scratchRepo } from "../support/scratch.js";
import { served, startServer } from "../support/server.js";
import { claimOnPage, containing, eventually, ME, openBoard, openPage, rows, signIn, texts } from "./support.js";

test("the empty page says what to run, and that command's claim appears", async () => {
  const { root, page } = await openBoard({});
  await texts(page, ".command").toEqual(["kiwi init", containing("kiwi claim")]);
  const [, ...words] = (await page.locator(".command").last().innerText()).match(/"[^"]*"|\S+/g) ?? [];
  const args = words.map((word) => word.replaceAll('"', ""));
  expect(await kiwi(args, { cwd: root })).toMatchObject({ status: 0 });
  await texts(page, ".claim").toEqual([containing(`hello.txt trying kiwi ${ME}`)]);
});

test("it follows claims, transfers, moves, releases and expiries", async () => {
  const { root, server, page } = await openBoard({ ...SOME_FILES, ...SHORT_LEASES });
  await server.claim("A", "src/a.ts");
  await server.claim("A/tests", "src/a.ts");
  await rows(page).toEqual(["src/a.ts A", "src/a.ts A/tests"]);
  await texts(page, ".claim .tag").toEqual(["sub-agent"]);
  await server.release("A/tests", "src/a.ts");
  await rows(page).toEqual(["src/a.ts A"]);
  await cliAs("A", root)("transfer", "src/a.ts", "--to", "B");
  await rows(page).toEqual(["src/a.ts B"]);
  await cliAs("B", root)("mv", "src/a.ts", "src/c.ts");
  await rows(page).toEqual(["src/c.ts B"]);
  await cliAs("B/tests", root)("mv", "src/c.ts", "src/d.ts");
  await rows(page).toEqual(["src/d.ts B"]);
  await server.claim("B", "src/d.ts", { lease_duration: "1s" });
  await rows(page).toEqual([]);
  await texts(page, "#events li").toContainEqual(containing("B ran out of time on src/d.ts"));
});

test("two claims that swap places both stay", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts", { note: "first" });
  await server.claim("A", "src/b.ts", { note: "second" });
  await texts(page, ".claim .note").toEqual(["first", "second"]);
  const moves = [
    { from: "src/a.ts", to: "src/b.ts" },
    { from: "src/b.ts", to: "src/a.ts" },
  ];
  await server.request("POST", "/api/kiwi/refactor/moved", { actor: "A", body: { moves } });
  await texts(page, ".claim .note").toEqual(["second", "first"]);
});

test("it shows who waits for whom, and marks refusals", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src");
  await server.claim("C", "README.md");
  for (const path of ["src/b.ts", "src/b.ts", "README.md"]) await server.claim("B", path);
  const waiting = server.claim("C", "src/b.ts", { wait: "1m" });
  await texts(page, ".wait").toEqual([expect.stringMatching(/^C wants src\/b.ts \d+s behind A on src\//)]);
  await texts(page, ".claim .tag").toEqual(["1 waiting"]);
  await texts(page, "#contested li").toEqual(["src/b.ts 3", "README.md 1"]);
  await texts(page, ".lanes .actor").toEqual(["A", "B", "C"]);
  await page.getByRole("img", { name: "0 claims, 0 waits, 3 refusals" }).locator(".refused").first().waitFor();

  await server.release("A", "src");
  await waiting;
  await rows(page).toEqual(["README.md C", "src/b.ts C"]);
  await texts(page, ".wait").toEqual([]);
  await page.getByRole("img", { name: "2 claims, 1 wait, 0 refusals" }).waitFor();
});

test("it shows worktrees, tickets, the grace period and the ledger", async () => {
  const { root, server, page } = await openBoard();
  const mesh = (path, body) => server.request("POST", `/api/mesh/${path}`, { actor: "M", body });
  const linked = join(scratch(), "feature");
  git(root, "worktree", "add", "-q", linked);
  await cliAs("W", linked)("claim", "README.md");
  await mesh("claim", { files: ["src/a.ts"], ticketId: "T-1" });
  await mesh("ledger", { type: "PROGRESS", content: "half done" });
  await mesh("disconnect", {});
  for (const _ of ["from the stream", "from the listings"]) {
    await texts(page, ".claim .tag").toEqual([
      expect.stringMatching(/^from worktree .*feature/),
      "grace period",
      "T-1",
    ]);
    await texts(page, "#ledger li").toEqual([containing("M progress half done"), containing("M claim T-1")]);
    await page.reload();
  }
});

test("it says when the server has gone, and catches up when it is back", async () => {
  const { root, server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await rows(page).toEqual(["src/a.ts A"]);
  server.child.kill("SIGKILL");
  await texts(page, "[role=alert]").toEqual([containing("Disconnected from the server")]);
  await rows(page).toEqual(["src/a.ts A"]);

  await cliAs("A", root)("release", "src/a.ts");
  await cliAs("B", root)("claim", "src/b.ts");
  const again = await served(startKiwi(["serve", "--port", new URL(server.url).port], { cwd: root }));
  await rows(page).toEqual(["src/b.ts B"]);
  await again.claim("C", "README.md");
  await texts(page, "#events li p").toEqual([
    "C claimed README.md",
    "B claimed src/b.ts",
    "A released src/a.ts",
    "A claimed src/a.ts",
  ]);
  await texts(page, "[role=status], [role=alert]").toEqual(["Live"]);
});

test("a hidden tab gives its connection back, and is not live again until it has caught up", async () => {
  const { server, page } = await openBoard();
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await server.claim("A", "src/a.ts");
  await rows(page).toEqual(["src/a.ts A"]);
  await Promise.all([
    page.waitForEvent("requestfailed", (request) => request.url().endsWith("/events")),
    setHidden(true),
  ]);
  await server.release("A", "src/a.ts");
  await server.claim("B", "src/b.ts");
  await texts(page, "[role=status]").toEqual(["Connecting"]);
  await rows(page).toEqual(["src/a.ts A"]);

  await setHidden(false);
  await rows(page).toEqual(["src/b.ts B"]);
  await server.claim("C", "README.md");
  await rows(page).toEqual(["README.md C", "src/b.ts B"]);
  await texts(page, "[role=status]").toEqual(["Live"]);
});

test("when the server goes, time stands still no earlier than the last event", async () => {
  const { server, page } = await openBoard();
  await sleep(1100);
  await server.claim("A", "src/a.ts");
  await rows(page).toEqual(["src/a.ts A"]);
  server.child.kill("SIGKILL");
  await texts(page, "[role=status]").toEqual(["Disconnected"]);
  await texts(page, ".claim .left").toEqual([expect.stringMatching(/^(30m 00s|29m)/)]);
});

test.skipIf(process.platform === "win32")("a server that hangs counts as gone", async () => {
  const { server, page } = await openBoard();
  server.child.kill("SIGSTOP");
  await texts(page, "[role=status]").toEqual(["Disconnected"]);
  server.child.kill("SIGCONT");
  await texts(page, "[role=status]").toEqual(["Live"]);
});

test("it says when the store is down, and recovers", async () => {
  const { root, server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await rows(page).toEqual(["src/a.ts A"]);
  const state = join(root, ".kiwi/state");
  // The server puts a missing folder back, and may get there first.
  await eventually(() => {
    fs.rmSync(state, { recursive: true, force: true });
    return fs.writeFileSync(state, "in the way") ?? "blocked";
  }).toBe("blocked");
  await texts(page, "[role=alert]").toEqual([containing("The store is down")]);
  fs.rmSync(state);
  await texts(page, "[role=status]").toEqual(["Live"]);
  await server.claim("B", "src/b.ts");
  await rows(page).toEqual(["src/a.ts A", "src/b.ts B"]);
});

test("a disk that is full is named as the cause, and the claims stay in sight", async (context) => {
  const root = scratchRepo();
  const disk = join(root, ".kiwi");
  mount(context, disk, "-t", "tmpfs", "-o", "size=256k", "tmpfs");
  await cliAs("A", root)("claim", "src/a.ts");
  const token = (await cliAs("A", root)("token", "create", "B")).stdout.trim();
  expect(() => fs.writeFileSync(join(disk, "filler"), Buffer.alloc(256 * 1024))).toThrow("ENOSPC");
  const page = await openPage((await startServer(root, ["--auth"])).url);
  await signIn(page, token);
  await texts(page, "[role=status], [role=alert]").toEqual(["Read-only", containing("disk is full")]);
  await rows(page).toEqual(["src/a.ts A"]);
  await claimOnPage(page, { "File or folder": "src/b.ts" });
  await texts(page, "dialog [role=alert]").toEqual([containing("disk is full")]);

  fs.rmSync(join(disk, "filler"));
  await texts(page, "[role=status]").toEqual(["Live"]);
  await claimOnPage(page, {});
  await rows(page).toEqual(["src/a.ts A", "src/b.ts B"]);
});

test("time left goes by the server's clock", async () => {
  const { server, page } = await openBoard();
  await page.clock.setSystemTime(Date.now() + 5 * 3_600_000);
  await server.claim("A", "src/a.ts");
  await texts(page, ".claim .left").toEqual([expect.stringMatching(/^(30m|29m)/)]);
});
