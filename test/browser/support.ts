import { userInfo } from "node:os";
import { join } from "node:path";
import axe from "axe-core";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { agentIn } from "../support/agents.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { launch } from "./chromium.js";

const PATIENCE_MS = 20_000;

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());

/** Opens the board. The test fails if the page throws, breaks its own policy, or asks another server for anything. */
export async function openPage(url: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** A real server on a new repository, with its board open and live. */
export async function openBoard(files?: Record<string, string>, options?: BrowserContextOptions) {
  const root = scratchRepo(files);
  const server = await startServer(root);
  const page = await openPage(server.url, options);
  await page.getByText("Nothing is claimed yet").waitFor();
  return { root, server, page };
}

/** A coding agent in a turn, whose real hooks run around its tools. */
export async function agentAt(folder: string, id: string) {
  const agent = agentIn(folder, "claude", id, { inProcess: true });
  await agent.start();
  await agent.turn("a private prompt");
  const write = (path: string, content: string) =>
    agent.use({ kind: "write", path: join(folder, path), content }, () => writeFiles(folder, { [path]: content }));
  return { ...agent, id, write };
}

export function addWorktree(root: string) {
  const folder = join(scratch(), "feature");
  git(root, "worktree", "add", "-q", folder);
  return folder;
}

/** The name that the page and the command line both start with. */
export const ME = `user:${userInfo().username}`;

export const containing = (text: string) => expect.stringContaining(text);

export async function signIn(page: Page, token: string) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

/** Opens the claim dialog, fills these fields, and submits it. */
export async function claimOnPage(page: Page, fields: Record<string, string>) {
  if ((await page.locator("dialog").count()) === 0) await button(page, "Claim a path").click();
  for (const [label, value] of Object.entries(fields)) await page.locator("dialog").getByLabel(label).fill(value);
  await page.locator("dialog [type=submit]").click();
}

/** Keeps the page's requests for these URLs from the server, until the function that it gives is called. */
export async function holdBack(page: Page, url: RegExp) {
  let letThrough = () => {};
  const promise = new Promise<void>((resolve) => (letThrough = resolve));
  await page.route(url, (route) => promise.then(() => route.continue()).catch(() => {}));
  return letThrough;
}

export const eventually = <T>(look: () => T) => expect.poll(look, { timeout: PATIENCE_MS });

/** The text of each element that matches, on one line. */
export const texts = (page: Page, selector: string) =>
  eventually(async () =>
    (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim()),
  );

/** `path holder` for each row of the list. */
export const rows = (page: Page) =>
  eventually(() =>
    page
      .locator(".claim")
      .evaluateAll((all) =>
        all.map((row) => [".path", ".actor"].map((part) => row.querySelector(part)?.getAttribute("title")).join(" ")),
      ),
  );

export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });

/** Everything that axe-core finds, of any impact. */
export async function accessibilityFindings(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run()");
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
}
