/** The warm process is killed just before its Nth change to the disk in each call, and no protection is lost. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAround } from "../../../src/git/repository.js";
import { agentCalls } from "../../../src/sessions/calls.js";
import { endWarmProcess } from "../../../src/warm/start.js";
import { DISCARD, REFUSED, warmSite } from "../../warm/site.js";
import { seedsIn } from "../chance.js";

const KILLER = join(import.meta.dirname, "kill-at-write.cjs");

const WRITES = seedsIn(process.env.WARM_KILL_AT, { torture: "1-40" });

test.runIf(WRITES.length > 0).each(WRITES.length > 0 ? WRITES : [0])("at write %i", async (at) => {
  const site = await warmSite();
  const preload = join(site.home, "preload.cjs");
  fs.writeFileSync(
    preload,
    `if (process.argv[2] === "warm-hooks") process.once("SIGURG", () => require("${KILLER}"));`,
  );
  const place = { env: { NODE_OPTIONS: `-r ${preload}`, KILL_AT_WRITE: `${at - 1}` } };
  /** Each call goes to a new process, which counts from the start of that call. */
  const hook = async (fields: object) => {
    endWarmProcess(site.folder);
    await site.hook({}, place);
    await site.ready();
    return site.hook(fields, place);
  };
  const tool_input = { file_path: site.path("src/b.ts"), old_string: "b", new_string: "edited" };
  const edit = { tool_name: "Edit", tool_input, tool_use_id: "1" };
  await site.commitAll();
  site.write({ "src/a.ts": "a person's\n" });

  expect((await hook(edit)).refusal).toBeUndefined();
  site.write({ "src/b.ts": "edited\n" });
  await hook({ ...edit, hook_event_name: "PostToolUse" });
  expect(agentCalls(repositoryAround(site.root)!)).toEqual([]);
  expect((await hook(DISCARD)).refusal).toEqual(REFUSED);

  expect(await site.holders()).toEqual({ "src/b.ts": expect.stringMatching(/^claude:/) });
  const { changes } = JSON.parse((await site.kiwi("status", "--json")).stdout);
  expect(changes).toMatchObject([
    { path: "src/a.ts", authors: [{ actor: "outside" }] },
    { path: "src/b.ts", authors: [{ actor: expect.stringMatching(/^claude:/), certain: true }] },
  ]);
  // A refusal is noted only after it is given, so that none is skipped. A kill in between means that it is given again.
  const noted = fs
    .readdirSync(join(site.root, ".git/kiwi"), { recursive: true })
    .filter((name) => /memos\.json$/.test(`${name}`));
  const isNoted = noted.some((name) =>
    fs.readFileSync(join(site.root, ".git/kiwi", `${name}`), "utf8").includes('"refused"'),
  );
  if (!isNoted) {
    endWarmProcess(site.folder);
    expect((await site.hook(DISCARD)).refusal).toEqual(REFUSED);
  }
  expect((await hook(DISCARD)).refusal).toBeUndefined();
});
