import fs from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { openClient } from "../../src/hooks/checkout-client.js";
import { openChanges } from "../../src/hooks/open-changes.js";
import { withRecord } from "../../src/record/record.js";
import { newAgent, updateAgent } from "../../src/sessions/agents.js";
import type { ForeseenWrite } from "../../src/sessions/calls.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { cleanEnv, git, scratchRepo } from "./scratch.js";

export const TEN = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n";

/** One actor in a copy. Its writes enter the record as a hook's would, without the hooks' policy. */
export function authorIn(root: string, actor: string) {
  const repository = repositoryAround(root)!;
  const [workspace, env] = [findWorkspace({ root }), cleanEnv()];
  const caller = { actor, isAgent: !actor.startsWith("user:") };
  const claims = openClient(workspace, caller, {});
  onTestFinished(() => claims.close());
  const become = (phase: "turn" | "between turns" | "ended") =>
    updateAgent(repository, actor, (agent) => Object.assign(agent, { phase }), newAgent(actor, root, Date.now()));
  if (caller.isAgent) become("turn");

  /** Opens a call, and returns what ends it. */
  const begin = (foreseen: ForeseenWrite[], isCommand = true) => {
    const call = { actor, id: crypto.randomUUID() };
    const open = (record: any) => {
      record.scan();
      record.open({ ...call, isCommand, foreseen });
    };
    withRecord(repository, open, { env });
    return () => withRecord(repository, (record) => record.close([call], { seen: true }), { env });
  };
  const run = (paths: (string | ForeseenWrite)[], work: () => unknown) => {
    const foreseen = paths.map((path) => (typeof path === "string" ? { path, how: "write" as const } : path));
    const end = caller.isAgent ? begin(foreseen) : undefined;
    work();
    end?.();
  };
  const write = (path: string, content: string | Buffer) =>
    run([path], () => {
      fs.mkdirSync(dirname(join(root, path)), { recursive: true });
      fs.writeFileSync(join(root, path), content);
    });
  const replace = (path: string, old: string, text: string) =>
    write(path, fs.readFileSync(join(root, path), "utf8").replace(old, text));
  const remove = (path: string) =>
    run([{ path, how: "remove" }], () => fs.rmSync(join(root, path), { recursive: true }));
  const tools = { actor, claims, become, begin, run, write, replace, remove };
  return Object.assign(openChanges(claims, { workspace, caller, env }), tools);
}

/** A repository with two agents and a person. */
export function sharedCopy(files: Record<string, string> = { "a.ts": TEN, "b.ts": TEN }, root = scratchRepo(files)) {
  return {
    root,
    a: authorIn(root, "claude:aaaaaa"),
    b: authorIn(root, "codex:bbbbbb"),
    person: authorIn(root, "user:test"),
    git: (...args: string[]) => git(root, ...args),
    read: (path: string) => fs.readFileSync(join(root, path), "utf8"),
    /** Installs a git hook with this shell script. */
    hook: (name: string, script: string) =>
      fs.writeFileSync(join(root, ".git/hooks", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 }),
  };
}
