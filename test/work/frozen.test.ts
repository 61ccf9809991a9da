import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/scratch.js";
import { stage } from "../support/stage.js";

test.runIf(process.platform === "linux")("a frozen commit is overtaken, and starts over when it resumes", async () => {
  const { a, b, git, root, sh } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "a9\n", "by b\n");
  // A git that stops its caller once, while that has both the commit's lock and the record's.
  const bin = scratch();
  const real = (await sh("command -v git")).stdout.trim();
  const freeze = `case "$*" in *check-attr*) mkdir "${bin}/frozen" 2>/dev/null && kill -STOP $PPID;; esac`;
  fs.writeFileSync(join(bin, "git"), `#!/bin/sh\n${freeze}\nexec "${real}" "$@"\n`, { mode: 0o755 });
  const frozen = a.spawn(`PATH="${bin}:$PATH" exec kiwi commit -m first`);
  onTestFinished(() => void frozen.child.kill("SIGKILL"));
  await vi.waitUntil(() => fs.existsSync(join(bin, "frozen")), 20_000);

  expect(await b.spawn("kiwi commit -m second").done).toMatchObject({ status: 0 });
  frozen.child.kill("SIGCONT");
  expect(await frozen.done).toMatchObject({ status: 0 });
  expect(git("log", "-2", "--format=%s")).toBe("first\nsecond\n");
  expect(git("show", "HEAD:a.ts")).toBe(fs.readFileSync(join(root, "a.ts"), "utf8"));
  expect(git("status", "-s")).toBe("");
});
