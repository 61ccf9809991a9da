import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { start } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { stage } from "../support/stage.js";
import { PROGRAMS } from "./programs.js";

const TIMED_OUT = [124, 137];
/** Commands that only read, with their exit status and something that they must print. */
const READERS: [string, number, RegExp][] = [
  ["status", 0, /a\.ts/],
  ["diff", 0, /\+by a/],
  ["ls", 0, /a\.ts/],
  ["log", 0, /a\.ts/],
  ["check c.ts", 0, /^/],
  ["check --staged", 0, /^/],
  ["restore a.ts --list", 0, /claude:/],
  ["help", 0, /Usage/],
];
/** They write in the git folder, which both sandboxes protect. */
const GIT_WRITERS = ["commit -m done", "commit --branch x -m done", "pull", "undo", "restore b.ts"];
const ARGUMENTS: Record<string, string> = {
  claim: "c.ts",
  release: "c.ts",
  transfer: "c.ts --to other",
  mv: "c.ts e.ts",
  run: "src/d.ts -- true",
  serve: "--port 0",
  token: "list",
  init: "--agent claude",
  hook: "claude",
};

describe.each([
  ["read-only", false],
  ["read-only", true],
  ["workspace-write", false],
  ["workspace-write", true],
])("in Codex's %s sandbox (worktrees: %s)", (mode, hasWorktree) => {
  test("every command ends, and one that cannot write says how to go on", { timeout: 600_000 }, async () => {
    const scene = await stage();
    await scene.a.edit("a.ts", "a1\n", "by a\n");
    await scene.a.edit("b.ts", "b1\n", "lost\n");
    await scene.sh("git checkout b.ts");
    await scene.a.edit("a.ts", "a9\n", "also by a\n");
    await scene.b.edit("a.ts", "a20\n", "by b\n");
    if (hasWorktree) await (await scene.worktree("other").newcomer()).edit("a.ts", "a1\n", "elsewhere\n");
    const env = { ...scene.env, CODEX_HOME: scratch(), KIWI_ACTOR: scene.a.name };
    // The scratch folders lie in /tmp, which the sandbox would otherwise leave open.
    const settings = [`sandbox_mode="${mode}"`, "sandbox_workspace_write.exclude_slash_tmp=true"];
    const inSandbox = async (command: string) => {
      const args = ["sandbox", ...settings.flatMap((each) => ["-c", each]), "--", "sh", "-c"];
      const line = `timeout -k 2 20 ${command} </dev/null`;
      const { status, stdout, stderr } = await start(PROGRAMS.codex, [...args, line], { cwd: scene.root, env }).done;
      expect.soft(TIMED_OUT, `${command} did not end`).not.toContain(status);
      return { status, printed: stdout + stderr };
    };
    expect((await inSandbox("touch .git/probe")).status).toBe(1);
    expect((await inSandbox("touch probe")).status).toBe(mode === "read-only" ? 1 : 0);
    fs.rmSync(join(scene.root, "probe"), { force: true });

    for (const [command, status, printed] of READERS) {
      expect
        .soft(await inSandbox(`kiwi ${command}`), command)
        .toEqual({ status, printed: expect.stringMatching(printed) });
    }
    // A trial merge needs a temporary folder.
    const conflicts = !hasWorktree ? /No conflicts/i : mode === "read-only" ? /outside the sandbox/ : /a\.ts/;
    expect.soft((await inSandbox("kiwi conflicts")).printed).toMatch(conflicts);
    // So does a private folder.
    const alone = await inSandbox("kiwi try -- grep by a.ts c.ts");
    expect
      .soft(alone, "try")
      .toEqual(
        mode === "read-only"
          ? { status: 3, printed: expect.stringMatching(/outside the sandbox/) }
          : { status: 0, printed: "a.ts:by a\na.ts:also by a\n" },
      );
    for (const command of GIT_WRITERS) {
      const { status, printed } = await inSandbox(`kiwi ${command}`);
      expect.soft([status, printed], command).toEqual([3, expect.stringMatching(/ask .* outside/)]);
    }
    const tried = [...READERS.map(([command]) => command), ...GIT_WRITERS, "conflicts", "try"].map(
      (each) => each.split(" ")[0],
    );
    const all = (await scene.cli("help")).stdout.match(/(?<=^ {2})[a-z]+/gm)!;
    expect(all).toContain("doctor");
    for (const name of all.filter((each) => !tried.includes(each))) {
      const { status, printed } = await inSandbox(`kiwi ${name} ${ARGUMENTS[name] ?? ""}`);
      if (status !== 0 && /EROFS|EPERM|read-only/i.test(printed)) expect.soft(printed, name).toMatch(/sandbox/);
    }
  });
});
