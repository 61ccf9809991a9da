import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { LIBRARY } from "../support/processes.js";
import { scratch, scratchRepo } from "../support/scratch.js";
import { openStage } from "./stage.js";
import { accessibilityFindings, button, eventually, ME, openBoard, openPage, rows, texts } from "./support.js";

test("its policy admits no other script, and no frame around it", async () => {
  const { server, page } = await openBoard();
  const policy = (await server.request("GET", "/")).headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; .*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|http/);
  expect(await page.locator("script").count()).toBe(1);
});

test("markup in a path, an actor, a note, a ticket or the ledger is shown as text", async () => {
  const { server, page } = await openBoard();
  const markup = (name) => `<img src=x onerror=alert('${name}')>`;
  const [path, actor] = [markup("path"), markup("actor")];
  await server.claim(actor, path, { create: true, note: `${markup("note")}\u202egnp` });
  const body = { type: "PROGRESS", content: markup("entry"), ticketId: "<b>T</b>" };
  await server.request("POST", "/api/mesh/ledger", { actor, body });
  server.claim("<i>B", path, { create: true, wait: "1m" }).catch(() => {});

  await texts(page, ".claim :is(.path, .note, .actor)").toEqual([path, `${markup("note")}\\u202egnp`, actor]);
  await texts(page, "#ledger :is(.note, .tag)").toEqual(["progress", "<b>T</b>", markup("entry")]);
  await texts(page, ".wait .actor, #contested .path").toEqual(["<i>B", actor, path]);
  await button(page, /^Release/)
    .first()
    .click();
  await texts(page, "dialog .path").toEqual([path]);
  expect(await page.locator("main img, main b, dialog img").count()).toBe(0);
});

test.each([
  ["light", 1280],
  ["dark", 1280],
  ["light", 320],
] as const)("axe-core finds nothing, and nothing overflows: %s, %i pixels wide", async (colorScheme, width) => {
  const stage = await openStage(scratch());
  onTestFinished(stage.close);
  const page = await openPage(stage.url, { colorScheme, viewport: { width, height: 900 } });
  const check = async (selector) => {
    await page.locator(selector).first().waitFor();
    expect(await accessibilityFindings(page)).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
  };
  await check("#welcome");
  await stage.play();
  const body = JSON.stringify({ path: "w".repeat(200), note: "n".repeat(1000), create: true });
  await fetch(`${stage.url}/api/kiwi/claim`, { method: "POST", headers: { "x-actor": "a".repeat(200) }, body });
  await check("text=nnnn");
  await texts(page, ".claim .tag").toContain("stale");
  for (const opener of ["Claim a path", /^Release/]) {
    await button(page, opener).first().click();
    await check("dialog");
    await page.keyboard.press("Escape");
  }
  await stage.close();
  await check("text=Disconnected from the server");
});

test("it works from the library, mounted under a prefix", async () => {
  const kiwi = (await import(LIBRARY)).createApp({ root: scratchRepo() });
  const server = serve({
    fetch: new Hono().route("/tools/kiwi", kiwi).fetch,
    hostname: "127.0.0.1",
    port: 0,
  }) as Server;
  onTestFinished(async () => {
    await kiwi.close();
    server.close().closeAllConnections();
  });
  await once(server, "listening");
  const page = await openPage(`http://127.0.0.1:${(server.address() as AddressInfo).port}/tools/kiwi`);
  await button(page, "Claim a path").click();
  await page.getByLabel("File or folder").fill("src");
  await page.keyboard.press("Enter");
  await rows(page).toEqual([`src/ ${ME}`]);
});

test("of 10,000 claims it draws a few, and the filter finds any", async () => {
  const { server, page } = await openBoard();
  for (let actor = 0; actor < 10; actor++) {
    const paths = Array.from({ length: 1000 }, (_, n) => `p${n % 50}/file-${actor}-${n}.ts`);
    await server.request("POST", "/api/kiwi/claims", { actor: `agent:${actor}`, body: { paths, create: true } });
  }
  await texts(page, "#claims .summary").toEqual(["10,000, by 10 actors"]);
  const drawn = await page.locator(".claim").count();
  expect(drawn).toBeLessThan(200);
  await button(page, "192 more claims").first().click();
  await eventually(() => page.locator(".claim").count()).toBe(drawn + 50);
  await page.getByLabel("Filter").fill("file-9-999.");
  await rows(page).toEqual(["p49/file-9-999.ts agent:9"]);
});

test("on a phone no name or path is cut, and a long note opens by tap or key", async () => {
  const { server, page } = await openBoard(undefined, { viewport: { width: 360, height: 800 }, hasTouch: true });
  const [path, actor] = [`${"deep/".repeat(30)}one.ts`, `${"parent".repeat(10)}/sub-agent-one`];
  const long = `start ${"filler ".repeat(60)}middle ${"filler ".repeat(60)}end`;
  await server.claim(actor, path, { create: true, note: long });
  await server.claim("B", path, { create: true });
  await server.request("POST", "/api/mesh/ledger", { actor, body: { type: "PROGRESS", content: long } });
  await texts(page, ".note").toEqual(Array(2).fill(expect.stringMatching(/^start .* … .* end Show all$/)));
  await texts(page, ".lanes .actor, #contested .path").toEqual(["B", actor, path]);
  const overflows = await page
    .locator(".actor, .path, .note")
    .evaluateAll((all) =>
      all
        .filter(
          (each) =>
            (each.scrollWidth > each.clientWidth + 1 && each.clientWidth > 0) ||
            each.getBoundingClientRect().right > 360,
        )
        .map((each) => each.outerHTML),
    );
  expect(overflows).toEqual([]);
  await page.locator(".claim .note button").tap();
  await page.locator("#ledger .note button").press("Enter");
  await texts(page, ".note").toEqual(Array(2).fill(`${long} Show less`));
});

test("the keyboard skips between panels, and the focus stays on a button for more", async () => {
  const { server, page } = await openBoard();
  const paths = Array.from({ length: 300 }, (_, n) => `p${n % 15}/${n}.ts`);
  await server.request("POST", "/api/kiwi/claims", { actor: "A", body: { paths, create: true } });
  await texts(page, "#claims .summary").toEqual(["300, by 1 actor"]);
  const visited: unknown[] = [];
  for (const keys of ["]", "]", "Tab Enter", "]", "[", "[ [ ["]) {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
    visited.push(await page.evaluate("document.activeElement.id"));
  }
  expect(visited).toEqual(["here", "claims", "timeline", "waiting", "timeline", "events"]);

  for (const [name, after] of [
    ["12 more claims", "Fewer claims"],
    ["3 more folders", "Fewer folders"],
    ["290 more events", "240 more events"],
  ]) {
    await button(page, name).first().press("Enter");
    await texts(page, ":focus").toEqual([after]);
  }
});
