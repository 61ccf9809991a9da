/** A real repository in which agents act through their hooks, and in which each write that is let through is really made. */
import fs from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import type { AgentKind } from "../../src/agents/registry.js";
import { repositoryAround } from "../../src/git/repository.js";
import { withRecord } from "../../src/record/record.js";
import { type AgentOptions, agentIn, holders } from "./agents.js";
import { KIWI, kiwi, PROJECT, start } from "./processes.js";
import { cleanEnv, git, scratch, scratchRepo, writeFiles } from "./scratch.js";

/** `name1` to `name20`, one on each line. */
export const numbered = (name: string, count = 20) =>
  Array.from({ length: count }, (_, n) => `${name}${n + 1}\n`).join("");

export const FILES = { "a.ts": numbered("a"), "b.ts": numbered("b"), "c.ts": numbered("c"), "src/d.ts": numbered("d") };

export interface StageOptions {
  /** The programs that `a` and `b` are. */
  agents?: [AgentKind, AgentKind];
  /** Runs each hook as a process of its own, as an agent does. */
  processes?: boolean;
  /** Runs `kiwi init`, which installs the commit guard. */
  init?: boolean;
  env?: Record<string, string>;
  /** Makes the checkout, with these files committed. */
  repository?(files: Record<string, string>): string;
}

export async function stage(files: Record<string, string> = FILES, options: StageOptions = {}) {
  const root = (options.repository ?? scratchRepo)(files);
  const bin = scratch();
  fs.writeFileSync(join(bin, "kiwi"), `#!/bin/sh\nexec "${process.execPath}" "${KIWI}" "$@"\n`, { mode: 0o755 });
  const PATH = [bin, join(PROJECT, "node_modules/.bin"), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: scratch(), TMPDIR: scratch(), ...options.env };
  const [first, second] = options.agents ?? ["claude", "claude"];
  let sessions = 0;

  const copyAt = (top: string) => ({
    root: top,
    /** A new session, which has started and is in a turn. */
    async newcomer(agent: AgentKind = "claude", more: AgentOptions & { id?: string; cwd?: string } = {}) {
      const session = agentIn(more.cwd ?? top, agent, more.id ?? `session-${++sessions}`, {
        env,
        inProcess: !options.processes,
        ...more,
      });
      const player = playerOf(session, more.cwd ?? top);
      const briefing = (await player.start()).context;
      await player.turn();
      return Object.assign(player, { briefing });
    },
    /** A person's editor. */
    save: (path: string, content: string) => writeFiles(top, { [path]: content }),
    text: (path: string) => (fs.existsSync(join(top, path)) ? fs.readFileSync(join(top, path), "utf8") : undefined),
    /** Each changed file's authors. Those of an uncertain change are joined by "or". */
    authors() {
      const changes = withRecord(
        repositoryAround(top) as any,
        (record) => {
          record.scan();
          return record.changes();
        },
        { env: cleanEnv(env) },
      );
      const found: Record<string, string[]> = {};
      for (const { path, authors } of changes) found[path] = [...(found[path] ?? []), authors.join(" or ")].sort();
      return found;
    },
    claims: () => holders(top, env),
    cli: (...args: string[]) => kiwi(args, { cwd: top, env }),
    json: async (...args: string[]) => JSON.parse((await kiwi([...args, "--json"], { cwd: top, env })).stdout),
    /** A person's shell. */
    sh: (command: string) => start("bash", ["-c", command], { cwd: top, env }).done,
    git: (...args: string[]) => git(top, ...args),
  });

  const main = copyAt(root);
  if (options.init) {
    const { status, stderr } = await main.cli("init", "--agent", "claude");
    if (status !== 0) throw new Error(stderr);
    git(root, "add", "-A");
    git(root, "commit", "-qm", "set up kiwi", "--no-verify", "--allow-empty");
  }
  const [a, b] = [await main.newcomer(first), await main.newcomer(second)];
  return {
    ...main,
    ...{ a, b, env },
    worktree(name: string, top = join(scratch(), name)) {
      git(root, "worktree", "add", "-q", "-b", name, top);
      return copyAt(top);
    },
  };
}

function playerOf(session: ReturnType<typeof agentIn>, cwd: string) {
  const shell = (command: string) => start("bash", ["-c", command], { cwd, env: session.shellEnv });
  const put = (path: string, content: string) => {
    fs.mkdirSync(dirname(resolve(cwd, path)), { recursive: true });
    fs.writeFileSync(resolve(cwd, path), content);
  };
  return {
    ...session,
    /** Starts a command with no hook around it. */
    spawn: shell,
    /** A hook that can speak, after a command that does nothing. */
    listen: async () => (await session.use({ kind: "shell", command: "ls" })).context,
    read: (path: string) => session.use({ kind: "shell", command: `cat ${path}` }),
    edit: (path: string, old: string, replacement: string) =>
      session.use({ kind: "edit", path: resolve(cwd, path), replacements: [{ old, new: replacement }] }, () => {
        const text = fs.readFileSync(resolve(cwd, path), "utf8");
        if (!text.includes(old)) throw new Error(`${path} does not hold ${JSON.stringify(old)}`);
        put(
          path,
          text.replace(old, () => replacement),
        );
      }),
    write: (path: string, content: string) =>
      session.use({ kind: "write", path: resolve(cwd, path), content }, () => put(path, content)),
    /** `status` and `printed` are absent if the command was refused. */
    async run(command: string) {
      let ran: { status?: number | null; printed?: string } = {};
      const heard = await session.use({ kind: "shell", command }, async () => {
        const { status, stdout, stderr } = await shell(command).done;
        ran = { status, printed: stdout + stderr };
      });
      return { ...heard, ...ran };
    },
    async subAgent(id: string): Promise<any> {
      const sub = playerOf(session.subAgent(id), cwd);
      await sub.start();
      return sub;
    },
  };
}
