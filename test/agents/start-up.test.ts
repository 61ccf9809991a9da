import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, start } from "../support/processes.js";
import { scratch } from "../support/scratch.js";

/** A copy of the launcher, whose command prints this word. */
function packageThatSays(word?: string, folder = scratch()) {
  fs.cpSync(join(PROJECT, "bin"), join(folder, "bin"), { recursive: true });
  if (word) {
    fs.mkdirSync(join(folder, "dist/cli"), { recursive: true });
    fs.writeFileSync(
      join(folder, "dist/cli/cli.cjs"),
      `/*${word.padEnd(16, "0")}*/(function () { console.log("${word}") })`,
    );
  }
  const run = (...args: string[]) =>
    start(process.execPath, [join(folder, "bin/kiwi.js"), ...args], { cwd: folder }).done;
  const bytecode = () => fs.readdirSync(join(folder, "dist/cli")).filter((name) => name.endsWith(".bytecode"));
  return { folder, run, bytecode };
}

test("bytecode is made at the first run, and is never used for other code of the same length", async () => {
  const { folder, run, bytecode } = packageThatSays("one");
  for (const { stdout } of await Promise.all([run(), run(), run()])) expect(stdout).toBe("one\n");
  expect(bytecode()).toEqual([expect.stringContaining(process.version)]);
  packageThatSays("two", folder);
  expect((await run()).stdout).toBe("two\n");
});

test("bytecode that was cut short is passed over", async () => {
  const { folder, run, bytecode } = packageThatSays("one");
  await run();
  for (const length of [100, 0]) {
    fs.truncateSync(join(folder, "dist/cli", bytecode()[0]!), length);
    expect((await run()).stdout).toBe("one\n");
  }
});

test("a copy that is not built says what to run, and blocks no agent", async () => {
  const { run } = packageThatSays();
  expect(await run("ls")).toMatchObject({ status: 3, stderr: expect.stringContaining("npm install") });
  expect(await run("hook", "claude")).toMatchObject({ status: 0, stdout: "" });
});
