import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROJECT, start } from "../support/processes.js";
import { scratch } from "../support/scratch.js";

/** A `sleep` stands for the warm process, and `kiwi` prints its input. Tells whether the client wrote a call. */
async function runClient({ programs = ["cat", "sleep"], mode = 0o700 }) {
  const [base, bin] = [scratch(), scratch()];
  const folder = join(base, "kiwi-hooks", String(process.pid));
  const { child } = start("sleep", ["60"], { cwd: base });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, "process"), `${child.pid} 1\n`);
  fs.chmodSync(base, mode);
  const script = (name: string, body: string) =>
    fs.writeFileSync(join(bin, name), `#!/bin/sh\nPATH='${process.env.PATH}'\nexec ${body}\n`, { mode: 0o755 });
  for (const name of programs) script(name, `${name} "$@"`);
  script("kiwi", "cat");

  const input = JSON.stringify({ text: "ёā…😀\\\n%s" }, null, 1);
  const env = { PATH: bin, XDG_RUNTIME_DIR: base };
  const ended = await start(join(PROJECT, "bin/kiwi-hook"), ["claude"], { cwd: base, env, input }).done;

  expect(ended).toMatchObject({ status: 0, stdout: input, stderr: "" });
  return fs.existsSync(join(folder, "call"));
}

describe.skipIf(process.platform === "win32")("the shell client gives kiwi hook the whole payload", () => {
  test("after a call that got no answer", async () => {
    expect(await runClient({})).toBe(true);
  });

  test.each(["cat", "sleep"])("and makes no call, if PATH has only %s", async (program) => {
    expect(await runClient({ programs: [program] })).toBe(false);
  });

  test("and makes no call in a shared folder such as /tmp", async () => {
    expect(await runClient({ mode: 0o1777 })).toBe(false);
  });
});
