import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, start } from "./support/processes.js";
import { scratchRepo } from "./support/scratch.js";
import { startServer } from "./support/server.js";
import { stage } from "./support/stage.js";

const README = fs.readFileSync(join(PROJECT, "README.md"), "utf8");

/** Apart from how lines are wrapped, and from what differs from run to run. */
const essence = (text = "") =>
  text
    .replace(/\b[0-9a-f]{7,40}\b/g, "ID")
    .replace(/\b\d+[sm]\b|just now|\d\d:\d\d|pid \d+/g, "N")
    .replace(/\s+/g, " ")
    .trim();

test("the README's transcript is what kiwi prints", async () => {
  const files = {
    "config.js": "exports.retries = 1;\nexports.timeout = 10;\n",
    "test.js": 'console.log("Testing", require("./config.js"));\n',
  };
  const { a: claude, b: codex, sh } = await stage(files, { agents: ["claude", "codex"], processes: true, init: true });
  await claude.edit("config.js", "retries = 1", "retries = 3");
  await codex.edit("config.js", "exports.timeout = 10;\n", "exports.timeout = 30;\n");

  const [, transcript = ""] = /```console\n(.*?)```/s.exec(README) ?? [];
  const steps = [...transcript.matchAll(/^(\w+)\$ (.*)\n((?:(?!\w+\$ ).*\n)*)/gm)];
  expect(steps.length).toBeGreaterThan(3);
  for (const [, who, command = "", shown] of steps) {
    const said: any = await (who === "you" ? sh(command) : (who === "claude" ? claude : codex).run(command));
    const output = [who === "you" ? said.stdout : "", said.deny, said.printed, said.context].join("\n");
    expect(essence(output), command).toBe(essence(shown));
  }
});

test.skipIf(spawnSync("curl", ["--version"]).error)("the README's curl command takes a claim", async () => {
  const cwd = scratchRepo({ "README.md": "text\n" });
  const { url } = await startServer(cwd);
  const [command = ""] = /^curl localhost:3333.*/m.exec(README) ?? [];
  const { stdout } = await start("sh", ["-c", command.replace("localhost:3333", url)], { cwd }).done;
  expect(JSON.parse(stdout)).toMatchObject({ path: "README.md", claimed_by: "agent:one" });
});
