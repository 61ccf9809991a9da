import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recorded } from "../support/agents.js";
import { cliAs, kiwi } from "../support/processes.js";
import { git, writeFiles } from "../support/scratch.js";
import { addWorktree, agentAt, button, containing, eventually, ME, openBoard, rows, texts } from "./support.js";

test("it shows each agent with its state and its uncommitted files, and no content or prompt", async () => {
  const { root, server, page } = await openBoard();
  const one = await agentAt(root, "one");
  await texts(page, ".author").toEqual([`${one.name} working on main No uncommitted work`]);
  await one.write("src/a.ts", "a\nprivate content\n");
  await one.stop();
  writeFiles(root, { "README.md": "" });
  await texts(page, ".author").toEqual([
    `${one.name} idle on main src/a.ts +1`,
    "outside a person, or a tool without hooks README.md −1",
  ]);
  expect(await page.locator("main").innerHTML()).not.toContain("private");
  expect(JSON.stringify((await server.request("GET", "/api/kiwi/status?paced=true")).body)).not.toContain("private");

  await page.getByLabel("Filter").fill("./src");
  await texts(page, ".author .actor").toEqual([one.name]);
  await one.quit();
  await texts(page, ".author .tag").toEqual(["ended"]);
  git(root, "commit", "-qam", "all");
  await texts(page, ".author").toEqual([]);
});

test("it shows both copies' holders of a path and their conflict, and releases only the one that is picked", async () => {
  const { root, server, page } = await openBoard();
  const [one, two] = [await agentAt(root, "one"), await agentAt(addWorktree(root), "two")];
  await one.write("src/a.ts", "one\n");
  await two.write("src/a.ts", "two\n");
  await rows(page).toEqual([`src/a.ts ${one.name}`, `src/a.ts ${two.name}`]);
  await texts(page, ".claim .tag").toEqual(["main checkout", "automatic", "worktree feature", "automatic"]);
  await texts(page, ".author").toContain(`${two.name} working on feature in worktree feature src/a.ts +1 −1`);
  await texts(page, "#conflicts li").toEqual([expect.stringMatching(/^src\/a.ts line 1 between \w+ and \w+, by /)]);

  await button(page, `Release src/a.ts, held by ${two.name}`).click();
  await button(page, "Force release").click();
  await rows(page).toEqual([`src/a.ts ${one.name}`]);
  expect(await server.list()).toHaveLength(1);
  await two.write("src/a.ts", "a\n");
  await texts(page, "#conflicts").toEqual([]);
});

test("one actor's claims on a path in two copies are two rows", async () => {
  const { root, page } = await openBoard();
  const linked = addWorktree(root);
  for (const folder of [root, linked]) await cliAs("A", folder)("claim", "--here", "src/a.ts");
  await texts(page, ".claim .tag").toEqual(["main checkout", "worktree feature"]);
  await cliAs("A", root)("release", "src/a.ts");
  await texts(page, ".claim .tag").toEqual(["worktree feature"]);
});

test("work that was overwritten is shown with a command that brings it back", async () => {
  const { root, page } = await openBoard();
  const [one, two] = [await agentAt(root, "one"), await agentAt(root, "two")];
  await one.write("src/a.ts", "a\nmine\n");
  await one.stop();
  await two.use({ kind: "shell", command: "./generate" }, () => writeFiles(root, { "src/a.ts": "a\n" }));
  await texts(page, "#lost .actor, #lost .command").toEqual([one.name, two.name, "outside", "kiwi restore src/a.ts"]);
  await texts(page, "#events li p").toContainEqual(containing(`${two.name} overwrote src/a.ts work of ${one.name}`));

  expect(await kiwi(["restore", "src/a.ts"], { cwd: root })).toMatchObject({ status: 0 });
  expect(fs.readFileSync(join(root, "src/a.ts"), "utf8")).toBe("a\nmine\n");
  await texts(page, "#lost").toEqual([]);
});

test("it tells lines that may be another's from a file that has two authors", async () => {
  const { root, page } = await openBoard();
  const one = await agentAt(root, "one");
  await one.write("src/a.ts", "first\na\n");
  writeFiles(root, { "src/a.ts": "first\na\nlast\n" });
  await one.use({ kind: "shell", command: "./generate" }, () => writeFiles(root, { "src/b.ts": "b\nmade\n" }));
  await texts(page, ".author:first-child .file").toEqual([
    "src/a.ts also outside +1",
    "src/b.ts uncertain, or by outside +1",
  ]);
});

test("a call that passes by being repeated is among the events", async () => {
  const { root, page } = await openBoard();
  const [one, two] = [await agentAt(root, "one"), await agentAt(root, "two")];
  await two.write("src/a.ts", "left for later\n");
  await two.stop();
  for (const _ of ["refused", "repeated"]) await one.shell("git checkout -- src/a.ts");
  await texts(page, "#events .verb").toEqual(expect.arrayContaining(["insisted on", "was refused"]));
});

test("resources have their own panel, with waiters, and can be extended and released", async () => {
  const { server, page } = await openBoard();
  const claim = (actor, more = {}) =>
    server.request("POST", "/api/kiwi/claims", { actor, body: { resources: ["db:test"], ...more } });
  await claim(ME);
  const waiting = claim("B", { wait: "1m" });
  await texts(page, ".wait").toEqual([expect.stringMatching(`^B wants db:test \\d+s behind ${ME}, `)]);
  await page.reload();
  await button(page, "Extend db:test").click();
  await button(page, "Extend").click();
  await texts(page, "#resources li").toEqual([expect.stringMatching(/^db:test 1 waiting .* (1h 00m|59m \d+s) left/)]);
  await texts(page, "#claims .nothing").toEqual(["Every file is free."]);
  await button(page, /^Release db:test/)
    .first()
    .click();
  await button(page, "Release").click();
  await waiting;
  await rows(page).toEqual(["db:test B"]);
});

test("when the status cannot be had, that panel says so and the rest stays live", async () => {
  const { server, page } = await openBoard();
  await server.claim("A", "src/a.ts");
  await page.route(/kiwi\/status/, (route) => route.fulfill({ status: 504 }));
  await texts(page, "#here .footnote, [role=status]").toEqual(["Live", containing("not up to date")]);
  await page.unrouteAll();
  await eventually(() => page.locator(".footnote").count()).toBe(0);
});

test("it leads with the agents that need the person, and its title counts them", async () => {
  const { root, page } = await openBoard();
  const agents = [await agentAt(root, "one"), await agentAt(root, "two"), await agentAt(root, "three")];
  const [writer, refused, asking] = agents.sort((a, b) => (a.name < b.name ? -1 : 1)) as [any, any, any];
  await writer.write("src/a.ts", "one\n");
  await refused.write("src/a.ts", "two\n");
  await refused.stop();
  await asking.send({ ...recorded("claude-PermissionRequest-Write", root), session_id: asking.id });
  await texts(page, ".author > div > p > .tag").toEqual(["needs lines", "needs approval", "working"]);
  await texts(page, ".author .whereabouts").toContain("queued for src/a.ts, on main");
  await eventually(() => page.title()).toMatch(/^\(2\) .*kiwi$/);

  await asking.stop();
  await refused.quit();
  await eventually(() => page.title()).not.toContain("(");
});

test("agents with no uncommitted work do not fold away those who have some", async () => {
  const { root, page } = await openBoard();
  const agents = [];
  for (let n = 0; n < 9; n++) agents.push(await agentAt(root, `agent ${n}`));
  const last = agents.reduce((a, b) => (a.name > b.name ? a : b));
  await last.write("src/a.ts", "one\n");
  writeFiles(root, { "notes.md": "mine\n" });
  await texts(page, "#here .path").toEqual(["src/a.ts", "notes.md"]);
});
