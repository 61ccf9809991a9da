/** `fixtures/record-1/` is what version 0.2 stored while three agents were in a turn, each with a call open. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { withRecord } from "../../src/record/record.js";
import { agentCalls } from "../../src/sessions/calls.js";
import { agentIn } from "../support/agents.js";
import { KIWI, PROJECT, start } from "../support/processes.js";
import { cleanEnv, scratch } from "../support/scratch.js";
import { numbered } from "../support/stage.js";

const FIXTURE = join(PROJECT, "fixtures/record-1");
const STORED_AT = 1798876934000;

afterEach(() => void vi.useRealTimers());

function checkout() {
  const root = scratch(Object.fromEntries([..."abcd"].map((name) => [`${name}.ts`, numbered(name)])));
  const person = { NAME: "Test", EMAIL: "test@example.com", DATE: "2026-01-01T00:00:00Z" };
  const identity = Object.entries(person).flatMap(([key, value]) =>
    ["AUTHOR", "COMMITTER"].map((role) => [`GIT_${role}_${key}`, value]),
  );
  const env = cleanEnv(Object.fromEntries(identity));
  for (const args of ["init -qb main", "add .", "commit -qm start"])
    execFileSync("git", args.split(" "), { cwd: root, env });
  fs.cpSync(join(FIXTURE, "tree"), root, { recursive: true });
  const stored = join(root, ".git/kiwi");
  fs.cpSync(join(FIXTURE, "kiwi"), stored, { recursive: true });
  for (const name of fs.readdirSync(join(stored, "agents/live"))) {
    const file = join(stored, "agents/live", name, "agent.json");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll('"/CHECKOUT"', JSON.stringify(root)));
  }
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true }).setSystemTime(STORED_AT);
  const session = (id: string) => agentIn(root, "claude", id, { inProcess: true });
  return { root, repository: repositoryAround(root)!, session };
}

test("authors, losses and open calls are all still there", async () => {
  const { root, repository, session } = checkout();
  const [first, second, third] = [session("first"), session("second"), session("third")];
  await second.after({ kind: "shell", command: "echo more >> c.ts" }, "command");
  const replacements = [{ old: "b1\n", new: "open edit\n" }];
  await first.after({ kind: "edit", path: join(root, "b.ts"), replacements }, "edit");
  expect(agentCalls(repository)).toMatchObject([{ actor: third.name, command: "make-report > report.txt" }]);
  expect((await first.write(join(root, "report.txt"))).deny).toContain(third.name);

  fs.writeFileSync(join(root, "report.txt"), "done\n");
  await third.backgroundEnded("background");
  expect(agentCalls(repository)).toEqual([]);
  withRecord(
    repository,
    (record) => {
      record.scan();
      expect(record.changes().map(({ path, authors }) => `${path} ${authors}`)).toEqual(
        expect.arrayContaining([
          ...[`a.ts ${first.name}`, `a.ts ${second.name}`, `b.ts ${first.name}`],
          ...[`c.ts ${second.name}`, `report.txt ${third.name}`],
        ]),
      );
      expect(record.changes()).toHaveLength(5);
      record.restore({ paths: ["d.ts"] }, { actor: first.name });
      expect(record.problems).toEqual([]);
    },
    { env: cleanEnv() },
  );
  expect(fs.readFileSync(join(root, "d.ts"), "utf8")).toContain("lost by first\n");
});

test.skipIf(process.platform === "win32")("its hook settings still protect an agent's lines", async () => {
  const root = checkout().root;
  vi.useRealTimers();
  const first = agentIn(root, "claude", "first", { inProcess: true });
  await first.turn();
  const [{ matcher, hooks }] = JSON.parse(fs.readFileSync(join(FIXTURE, "claude-settings.json"), "utf8")).hooks
    .PreToolUse;
  expect("Write").toMatch(new RegExp(matcher));
  const payload = {
    ...{ hook_event_name: "PreToolUse", session_id: "newcomer", cwd: root, tool_name: "Write" },
    tool_input: { file_path: join(root, "a.ts"), content: "" },
  };
  const script = `kiwi() { "${process.execPath}" "${KIWI}" "$@"; }; ${hooks[0].command}`;
  const { stdout } = await start("sh", ["-c", script], { cwd: root, input: JSON.stringify(payload) }).done;
  expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringContaining(first.name),
  });
});
