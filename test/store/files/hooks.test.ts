/** What an agent's hook does where the store, or the record of changes beside it, is in trouble. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentIn } from "../../support/agents.js";
import { kiwi } from "../../support/processes.js";
import { scratch, scratchRepo } from "../../support/scratch.js";
import { stage } from "../../support/stage.js";
import { claimAs, mount, runOrSkip } from "./support.js";

test.for([
  ["full", "disk is full"],
  ["read-only", "read-only disk"],
] as const)(
  "on a %s disk, a hook refuses a held file, and lets a free one pass with the cause",
  async ([kind, cause], context) => {
    const disk = scratch();
    mount(context, disk, "-t", "tmpfs", "-o", "size=1m", "tmpfs");
    fs.cpSync(scratchRepo(), disk, { recursive: true });
    await claimAs("holder", disk, "src/a.ts");
    if (kind === "full")
      expect(() => fs.writeFileSync(join(disk, ".git/filler"), Buffer.alloc(2 ** 20))).toThrow("ENOSPC");
    else runOrSkip(context, "mount", "-o", "remount,ro", disk);

    const agent = agentIn(disk, "claude", "session", { env: { HOME: scratch(), TMPDIR: scratch() } });
    const write = (path: string) => agent.use({ kind: "write", path: join(disk, path), content: "" });
    expect((await write("src/a.ts")).deny).toContain("holder");
    expect((await agent.use({ kind: "shell", command: "rm -r src" })).deny).toContain("holder");
    expect(await write("src/b.ts")).toMatchObject({ deny: undefined, warning: expect.stringContaining(cause) });
  },
);

test.skipIf(process.platform === "win32").for([
  ["moved", ["mv"]],
  ["copied", ["cp", "-a"]],
  ["copied with hard links", ["cp", "-al"]],
] as const)(
  "a repository that is %s keeps its authors, apart from the original",
  async ([kind, [program, ...flags]]) => {
    const { a, root, cli, env, authors } = await stage();
    await a.edit("a.ts", "a1\n", "first\n");
    await a.stop();
    const before = authors();
    const copy = join(scratch(), "copy");
    execFileSync(program, [...flags, root, copy]);

    const other = agentIn(copy, "claude", "other", { env, inProcess: true });
    const path = join(copy, "new.ts");
    await other.use({ kind: "write", path, content: "new\n" }, () => fs.writeFileSync(path, "new\n"));
    const status = await kiwi(["status"], { cwd: copy, env });
    expect(status.stdout).toContain(before["a.ts"]![0]);
    expect(status.stdout).toContain("new.ts");
    if (kind === "moved") return;
    expect(authors()).toEqual(before);
    expect((await cli("ls")).stdout).not.toContain("new.ts");
  },
);
