/** What an agent's hook does where the store, or the record of changes beside it, is in trouble. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { HEADERS } from "../../../src/client/remote/protocol.js";
import { askGate } from "../../../src/hooks/ask-gate.js";
import { Owner } from "../../../src/owner.js";
import { Lock } from "../../../src/record/lock.js";
import { HOOK_TIMEOUT_SECONDS } from "../../../src/setup/profile.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { agentIn, claimsIn } from "../../support/agents.js";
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

test("a hook's waits for a locked record add up to well under its time-out", async () => {
  const { b, root } = await stage();
  await claimAs("holder", root, "b.ts");
  // A holder that stays alive and keeps the lock.
  expect(new Lock(join(root, ".git/kiwi/changes/lock"), new Owner(root), 0).take()).toBe(true);
  let seconds = 0;
  const clock = vi.spyOn(process, "uptime").mockImplementation(() => seconds);
  const wait = vi.spyOn(Atomics, "wait").mockImplementation(() => {
    seconds += 0.1;
    return "timed-out";
  });
  const { deny } = await b.edit("b.ts", "b1\n", "second\n").finally(() => [clock.mockRestore(), wait.mockRestore()]);
  expect(deny).toContain("holder");
  expect(seconds).toBeGreaterThan(0);
  expect(seconds).toBeLessThan(HOOK_TIMEOUT_SECONDS * 0.7);
});

test("a server that does not commit by the hook's deadline is asked only what is held", async () => {
  const root = scratchRepo();
  await claimAs("holder", root, "src/a.ts");
  const held = await claimsIn(root);
  const server = createServer(async (request, response) => {
    const { op } = ((await json(request)) as any).request;
    if (op !== "look") return;
    response.setHeader(HEADERS.time, Date.now()).end(JSON.stringify({ actor: "me", held, elsewhere: [] }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const env = { KIWI_URL: `http://127.0.0.1:${(server.address() as any).port}` };
  const touches = [{ path: "src/a.ts", kind: "claim" as const }];
  const verdict = await askGate(findWorkspace({ root }), { actor: "me", env, deadline: 0 }, { op: "write", touches });
  expect(verdict).toMatchObject({ held: [{ claimed_by: "holder" }], problem: expect.stringContaining("in time") });
});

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
