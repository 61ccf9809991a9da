import { expect, test } from "vitest";
import { cliAs } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import {
  accessibilityFindings,
  button,
  containing,
  eventually,
  holdBack,
  ME,
  openBoard,
  openPage,
  rows,
  signIn,
  texts,
} from "./support.js";

test("a person claims a path, is told why not, and releases their own", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts", { note: "mine" });
  await button(page, "Claim a path").click();
  await page.getByLabel("File or folder").fill("src/a.ts");
  await page.getByLabel("Your name").fill("user:名前");
  await button(page, "Claim").click();
  await texts(page, "dialog [role=alert]").toEqual([containing("src/a.ts is held by A")]);

  await page.getByLabel("File or folder").fill("src/new.ts");
  await page.getByLabel("It does not exist yet").check();
  await page.getByLabel("Note", { exact: true }).fill("starting");
  await page.getByLabel("For how long").fill("2h");
  await button(page, "Claim").click();
  await texts(page, ".claim").toContainEqual(expect.stringMatching(/^new.ts starting user:名前 (2h 00m|1h 59m) left/));

  await button(page, /^Release src\/new.ts/).click();
  await button(page, "Release").click();
  await rows(page).toEqual(["src/a.ts A"]);
});

test("a release is forced only once it is confirmed, and goes on record", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await button(page, "Release src/a.ts, held by A").click();
  await button(page, "Cancel").click();
  expect(await server.list()).toHaveLength(1);

  await button(page, "Release src/a.ts, held by A").click();
  await button(page, "Force release").click();
  await rows(page).toEqual([]);
  await texts(page, "#events li").toContainEqual(containing(`${ME} forced free src/a.ts from A`));
  expect((await server.release("A", "src/a.ts")).body.detail).toContain(`${ME} forced its release`);
});

test("a claim that changes hands while the person decides is left alone", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await button(page, "Release src/a.ts, held by A").click();
  await server.release("A", "src/a.ts");
  await server.claim("B", "src/a.ts");
  await rows(page).toEqual(["src/a.ts B"]);
  await texts(page, "dialog :is(h2, .actor, button)").toEqual(["That claim has ended", "B", "Close"]);
  await page.keyboard.press("Enter");
  await texts(page, "dialog").toEqual([]);
  expect(await server.list()).toMatchObject([{ claimed_by: "B" }]);
});

test("the keyboard reaches the filter, the grouping and a release", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await server.claim("B", "src/b.ts");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await rows(page).toHaveLength(2);
  await press("/", "b", ".", "Tab", "]", "]", "Tab", "Tab", "ArrowRight");
  await texts(page, ".group h3").toEqual(["B 1"]);
  await press("Tab", "Enter");
  await texts(page, "dialog :focus").toEqual(["Cancel"]);
  await press("Escape");
  await eventually(() => page.locator("dialog").count()).toBe(0);
  await press("Enter");
  await texts(page, "dialog :focus").toEqual(["Cancel"]);
  await press("Tab", "Enter");
  await rows(page).toEqual([]);
  await press("/", "Escape");
  await rows(page).toEqual(["src/a.ts A"]);
});

test("the filter and the grouping live in the URL", async () => {
  const { server, page } = await openBoard();
  await server.request("POST", "/api/mesh/claim", { actor: "A", body: { files: ["src/a.ts"], ticketId: "T-1" } });
  await server.claim("B", "src/b.ts", { note: "Café & co" });
  await server.claim("B", "README.md");
  await page.getByLabel("ticket", { exact: true }).check();
  await texts(page, ".group h3").toEqual(["T-1 1", "No ticket 2"]);
  await page.getByLabel("Filter").fill("CAFE\u0301 & src");
  await eventually(() => new URL(page.url()).search).toBe("?q=CAFE%CC%81+%26+src&by=ticket");

  const shared = await openPage(page.url());
  await rows(shared).toEqual(["src/b.ts B"]);
  await texts(shared, ".group h3, .lanes .actor, #events li p").toEqual(["No ticket 1", "B", "B claimed src/b.ts"]);
  await texts(shared, "#waiting .nothing").toEqual(["Nothing matches the filter."]);
  await shared.getByLabel("Filter").fill("");
  await texts(shared, "#waiting .nothing").toEqual(["Nobody is waiting."]);
});

test("under --auth it asks for a token, and forcing takes an admin's", async () => {
  const root = scratchRepo();
  const token = async (...args) => (await cliAs("A", root)("token", ...args)).stdout.trim();
  const [plain, admin] = [await token("create", "plain"), await token("create", "boss", "--scope", "admin")];
  await cliAs("A", root)("claim", "src/a.ts");
  const server = await startServer(root, ["--auth"]);
  const page = await openPage(server.url);
  await signIn(page, "wrong ✓");
  await texts(page, "[role=alert]").toEqual([containing("That token was refused")]);
  expect(await accessibilityFindings(page)).toEqual([]);
  for (const impossible of ["kiwi_\u0001", "k".repeat(18_000)]) {
    await signIn(page, impossible);
    await texts(page, "[role=status], [role=alert]").toEqual(["Locked", containing("too long, or has a control")]);
    expect(await page.getByLabel("Token", { exact: true }).inputValue()).toBe("");
  }

  await signIn(page, ` ${plain} `);
  await texts(page, ".you .actor").toEqual(["plain"]);
  await button(page, "Claim a path").click();
  await page.getByLabel("File or folder").fill("src/b.ts");
  await button(page, "Claim").click();
  await rows(page).toEqual(["src/a.ts A", "src/b.ts plain"]);
  await page.reload();
  await button(page, /^Release src\/b.ts/).click();
  await button(page, "Release").click();
  await rows(page).toEqual(["src/a.ts A"]);
  await button(page, /^Release src\/a.ts/).click();
  await button(page, "Force release").click();
  await texts(page, "dialog [role=alert]").toEqual([containing("admin")]);
  await button(page, "Cancel").click();

  await token("revoke", "plain");
  await rows(page).toEqual([]);
  await signIn(page, admin);
  await button(page, /^Release src\/a.ts/).click();
  await button(page, "Force release").click();
  await texts(page, "#events li").toContainEqual(containing("boss forced free src/a.ts from A"));
  expect(page.url()).not.toContain(admin);
  await holdBack(page, /./);
  await button(page, "Sign out").click();
  expect(await page.locator("body").innerText()).not.toMatch(/src\/a.ts|boss/);
  await texts(page, "h2").toEqual(["This server asks for a token"]);
});
