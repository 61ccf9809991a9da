import { expect, test } from "vitest";
import { kiwi } from "../support/processes.js";
import { git, SOME_FILES, writeFiles } from "../support/scratch.js";
import { button, claimOnPage, containing, eventually, holdBack, ME, openBoard, rows, texts } from "./support.js";

const PATH = "File or folder";

test("the page and the command line are one person", async () => {
  const { root, page } = await openBoard();
  const run = (...args) => kiwi(args, { cwd: root });
  await texts(page, ".you .actor").toEqual([ME]);
  await claimOnPage(page, { [PATH]: "src/a.ts" });
  await rows(page).toEqual([`src/a.ts ${ME}`]);
  writeFiles(root, { "src/a.ts": "changed\n" });
  git(root, "add", "-A");
  expect(await run("check", "--staged")).toMatchObject({ status: 0 });
  expect(await run("release", "src/a.ts")).toMatchObject({ status: 0 });
  await rows(page).toEqual([]);

  await run("claim", "src/b.ts");
  await button(page, /^Release src\/b.ts/).click();
  await texts(page, "dialog h2").toEqual(["Release your claim?"]);
  await button(page, "Release").click();
  await texts(page, "#events li p").toContain(`${ME} released src/b.ts`);
});

test("claiming one's own path again adds time, under any spelling, and says so first", async () => {
  const { server, page } = await openBoard();
  const { body: first } = await server.claim(ME, "src/a.ts", { lease_duration: "2h", note: "the first note" });
  await claimOnPage(page, { [PATH]: "./src//a.ts" });
  await texts(page, "dialog .subject").toEqual([expect.stringMatching(/already hold it .* stays: the first note$/)]);
  expect(await server.list()).toEqual([first]);
  await button(page, "Extend").click();
  await texts(page, ".claim").toEqual([expect.stringMatching(/the first note .* 2h (29|30)m left/)]);

  await button(page, "Extend src/a.ts").click();
  await page.getByLabel("Note", { exact: true }).fill("the second");
  await texts(page, "dialog .note").toEqual(["This note will be replaced: the first note"]);
  await claimOnPage(page, { "Time to add": "24h" });
  await texts(page, ".claim").toEqual([expect.stringMatching(/the second .* (24h 00|23h 59)m left/)]);

  await claimOnPage(page, { [PATH]: "src" });
  await rows(page).toEqual([`src/ ${ME}`, `src/a.ts ${ME}`]);
});

test("the second half of a double click does not confirm a release", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await button(page, /^Release/).click();
  for (const name of ["Force release", "Cancel"]) {
    await button(page, name).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  }
  await texts(page, "dialog button").toEqual(["Cancel", "Force release"]);
  expect(await server.list()).toHaveLength(1);
  await button(page, "Force release").click();
  await rows(page).toEqual([]);
});

test("the release dialog says what will happen under the name that it has now", async () => {
  const { server, page } = await openBoard();
  await server.claim(ME, "src/a.ts");
  await server.claim("A", "src/b.ts");
  await button(page, /^Release src\/a.ts/).click();
  await page.getByLabel("Your name").fill("other");
  await texts(page, "dialog :is(h2, [type=submit])").toEqual(["Force this release?", "Force release"]);
  await button(page, "Cancel").click();

  await button(page, /^Release src\/b.ts/).click();
  await page.getByLabel("Your name").fill("A ");
  await texts(page, "dialog :is(h2, .consequence)").toEqual(["Release as A?", containing("as its own release")]);
  await server.release("A", "src/b.ts");
  await texts(page, "dialog :is(h2, .consequence)").toEqual(["That claim has ended", containing("It is free now")]);
  await texts(page, ".you .actor").toEqual([ME]);
});

test("what cannot be claimed is explained in the page's words and local time", async () => {
  const files = { ...SOME_FILES, ...(process.platform !== "win32" && { "README.md ": "with a space\n" }) };
  const { server, page } = await openBoard(files, { timezoneId: "Asia/Kolkata", locale: "en-GB" });
  const { body: held } = await server.claim("A", "src/b.ts", { note: "busy" });
  const localEnd = new Date(held.expires_at).toLocaleTimeString("en-GB", {
    timeZone: "Asia/Kolkata",
    timeStyle: "short",
  });
  for (const [path, time, problem] of [
    ["src/a.ts", "-2h", /more than zero/],
    ["src/a.ts", "0", /more than zero/],
    ["src/a.ts", "1 30m", /such as 45m/],
    ["src/a.ts", "45", /such as 45m/],
    ["src/a.ts", "25h", /24 hours at most/],
    ["src/c.ts", "1h", /^There is no src\/c.ts. .* “It does not exist yet”.$/],
    ["src/a.ts ", "1h", /with a space at its start or end/],
    ["src/b.ts", "1h", new RegExp(`^src/b.ts is held by A until .*${localEnd} \\(.* left\\): “busy”.$`)],
  ] as const) {
    await claimOnPage(page, { [PATH]: path, "For how long": time });
    await texts(page, "dialog [role=alert]").toEqual([expect.stringMatching(problem)]);
  }
  expect(await server.list()).toEqual([held]);

  const name = Object.keys(files).at(-1) as string;
  await claimOnPage(page, { [PATH]: name, "For how long": " 1H 30 m" });
  await texts(page, ".claim").toContainEqual(expect.stringMatching(`^${name.replace(" ", "␣")} .* 1h (29|30)m left`));
  await texts(page, ".notice p").toEqual([containing(`Claimed ${name.replace(" ", "␣")} until`)]);

  await claimOnPage(page, { [PATH]: "src/a.ts", "Your name": " " });
  await texts(page, "dialog [role=alert]").toEqual(["Give your name."]);
});

test("a claim of one's own that holds in one copy only is not taken for one that spans", async () => {
  const { server, page } = await openBoard();
  await server.claim(ME, "src/a.ts", { here: true });
  await claimOnPage(page, { [PATH]: "src/a.ts" });
  await texts(page, "dialog .subject").toEqual([containing("You already hold it only in the main checkout, until")]);
});

test("a slow claim shows that it is busy, and its outcome is told after the dialog has gone", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/b.ts");
  await page.getByLabel("Filter").fill("b.ts");
  for (const [path, word] of [
    ["src/b.ts", /^src\/b.ts is held by A/],
    ["src/a.ts", /^Claimed src\/a.ts until .* The filter hides it.$/],
  ] as const) {
    const letThrough = await holdBack(page, /kiwi\/claims$/);
    await claimOnPage(page, { [PATH]: path });
    await texts(page, "dialog button").toEqual(["Close", "Working…"]);
    await page.keyboard.press("Escape");
    await eventually(() => page.locator("dialog").count()).toBe(0);
    letThrough();
    await texts(page, ".notice p").toEqual([expect.stringMatching(word)]);
  }
  await button(page, "Clear the filter").click();
  await rows(page).toEqual([`src/a.ts ${ME}`, "src/b.ts A"]);
});
