import { expect, test } from "vitest";
import { cliAs } from "../support/processes.js";
import { SOME_FILES } from "../support/scratch.js";
import { button, containing, eventually, holdBack, openBoard, rows, texts } from "./support.js";

test("a path in the filter finds the folder's claim in every panel, however it is spelled", async () => {
  const { root, server, page } = await openBoard();
  await server.claim("A", "src");
  await server.claim("A", "src2");
  await server.claim("B", "src");
  server.claim("C", "src", { wait: "1m" }).catch(() => {});
  for (const query of ["src/a.ts", "./src", "./SRC/", "src\\a.ts", `"${root}/src/a.ts"`, "src2/../src/new.ts"]) {
    await page.getByLabel("Filter").fill("no such thing");
    await texts(page, ".claim, .lanes .actor").toEqual([]);
    await page.getByLabel("Filter").fill(query);
    await rows(page).toEqual(["src/ A"]);
    await texts(page, ".lanes .actor").toEqual(["A", "B", "C"]);
    await texts(page, ":is(.wait > p, #contested, #events) .path").toEqual(Array(5).fill("src/"));
  }
  await cliAs("A", root)("release", "src");
  await texts(page, "#events li p").toContain("A released src/");
});

test("a path with a space is found without quotes", async () => {
  const { server, page } = await openBoard({ "my notes/a.md": "x", "my/b.md": "x" });
  await server.claim("A", "my notes");
  await server.claim("B", "my");
  await rows(page).toHaveLength(2);
  await page.getByLabel("Filter").fill("./my notes/a.md");
  await rows(page).toEqual(["my notes/ A"]);
});

test("picking a contested path shows that file alone", async () => {
  const paths = ["README.md", "docs/README.md", "my notes.md", "docs/my notes.md"];
  const { server, page } = await openBoard(Object.fromEntries(paths.map((path) => [path, "x"])));
  for (const actor of ["A", "B"]) for (const path of paths) await server.claim(actor, path);
  for (const path of ["README.md", "my notes.md"]) {
    await page.getByLabel("Filter").fill("");
    await button(page, `${path} 1`).click();
    await rows(page).toEqual([`${path} A`]);
    await texts(page, "#contested li").toEqual([`${path} 1`]);
  }
});

test("a lane opens to name each file and who was in the way", async () => {
  const { root, server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await cliAs("A", root)("mv", "src/a.ts", "src/c.ts");
  const body = { paths: ["README.md", "src/c.ts"], wait: "1m" };
  const waiting = server.request("POST", "/api/kiwi/claims", { actor: "B", body });
  await texts(page, ".wait > p").toEqual(["B wants src/c.ts and 1 more"]);
  await page.locator(".lanes summary", { hasText: "B" }).press("Enter");
  await texts(page, ".stretches li").toEqual([expect.stringMatching(/^src\/c.ts waited .*, behind A$/)]);
  await server.claim("C", "src/b.ts");
  await server.claim("B", "src/b.ts", { wait: "1s" });
  await server.release("A", "src/c.ts");
  await waiting;
  await texts(page, ".stretches li:has-text('waited')").toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^src\/b.ts waited .*, behind C$/),
      expect.stringMatching(/^src\/c.ts waited (?![01]s).*, behind A$/),
    ]),
  );

  await page.getByLabel("Filter").fill("./src/a.ts");
  await texts(page, ".lanes .actor").toEqual(["A"]);
  await page.locator(".lanes summary").click();
  await texts(page, ".stretches li").toContainEqual(containing("src/a.ts held"));
});

test("while the history loads the panels say so, and the claims are live", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await server.claim("B", "src/a.ts");
  const letThrough = await holdBack(page, /kiwi\/history/);
  await page.reload();
  await texts(page, ":is(#timeline, #contested, #events) .nothing").toEqual(Array(3).fill("Loading…"));
  await server.claim("C", "src/b.ts");
  await rows(page).toEqual(["src/a.ts A", "src/b.ts C"]);
  letThrough();
  await texts(page, "#events li .verb").toEqual(["claimed", "was refused", "claimed"]);
});

test("renewals are folded, and events beyond the latest 10,000 can be reached", async () => {
  const { server, page } = await openBoard(SOME_FILES);
  await server.claim("A", "src/a.ts");
  await server.claim("B", "src/a.ts");
  for (let round = 0; round < 200; round++) await server.claim("A", "src/a.ts");
  await texts(page, "#events li p").toEqual([
    "A renewed src/a.ts 200 times",
    "B was refused src/a.ts held by A",
    "A claimed src/a.ts",
  ]);

  const body = { paths: Array.from({ length: 1000 }, (_, n) => `many/${n}`), create: true };
  for (let round = 0; round < 10; round++) await server.request("POST", "/api/kiwi/claims", { actor: "C", body });
  await page.goto(`${server.url}/?q=a.ts`);
  await texts(page, ":is(#timeline, #contested, #events) .footnote").toEqual(Array(3).fill(containing("not loaded")));
  await page.locator("#events").getByRole("button", { name: "Load older events" }).press("Enter");
  await texts(page, "#contested li").toEqual(["src/a.ts 1"]);
  await texts(page, "#events li .verb").toEqual(["renewed", "was refused", "claimed"]);
  await texts(page, ".footnote").toEqual([]);
  await eventually(() => page.evaluate("document.activeElement.id")).toBe("events");
});
