/** Hooks as agents really run them: payloads through the shell client, to warm processes that are killed now and then. */
import { fork } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import type { Action } from "../../src/hooks/events.js";
import { warmFolderOf } from "../../src/warm/folder.js";
import { endWarmProcess } from "../../src/warm/start.js";
import { statOf } from "../../src/workspace/stat.js";
import { type Chance, chance } from "../faults/chance.js";
import { PAYLOADS, type Session } from "../support/payloads.js";
import { KIWI, PROJECT, until } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import type { Actor } from "./actor.js";
import type { Hooks, Simulation } from "./simulation.js";

export class WarmHooks implements Hooks {
  /** `cutShort`: the kill came before the answer, so that `kiwi hook` judged the call again. */
  readonly counts = { calls: 0, served: 0, killedBetween: 0, killedDuring: 0, cutShort: 0 };
  readonly #random: Chance;
  readonly #folder = scratch();
  readonly #env = {
    XDG_RUNTIME_DIR: this.#folder,
    PATH: [this.#folder, join(PROJECT, "bin"), process.env.PATH].join(delimiter),
  };
  readonly #agentPids: number[] = [];
  readonly #coldStarts = join(this.#folder, "cold-starts");

  constructor(seed: number) {
    this.#random = chance(seed);
    const kiwi = `#!/bin/sh\necho >>"${this.#coldStarts}"\nexec "${process.execPath}" "${KIWI}" "$@"\n`;
    fs.writeFileSync(join(this.#folder, "kiwi"), kiwi, { mode: 0o755 });
  }

  startAgent() {
    const program = fork(join(import.meta.dirname, "agent-program.js"), { env: {}, execArgv: [] });
    this.#agentPids.push(program.pid!);
    return program;
  }

  async call(agent: Actor, action: Action, { project, trace, referee }: Simulation) {
    const kind = agent.isLikeCodex ? "codex" : "claude";
    const payload = payloadOf(kind, agent.session!, action);
    if (!payload) return {};
    const program = agent.process!;
    const folder = warmFolderOf(program.pid!, this.#env)!;
    const warm = fs.existsSync(folder.path) ? await until(() => folder.named()) : undefined;
    const { below, oneIn } = this.#random;
    const when = warm && folder.running() && oneIn(8) && (oneIn(4) ? "killedBetween" : "killedDuring");
    if (when) this.counts[when]++;
    if (when === "killedBetween") process.kill(warm!.pid, "SIGKILL");
    // A call takes from one millisecond to a hundred.
    const kill = when === "killedDuring" && { pid: warm!.pid, call: folder.call, afterMs: 2 ** (below(60) / 10) - 1 };
    if (when)
      trace.push(`    its warm process is killed ${kill ? `${kill.afterMs} ms into` : "before"} ${action.kind}`);

    const own = kind === "claude" && { CLAUDE_PID: program.pid, CLAUDE_PROJECT_DIR: agent.copy.top };
    const env = { ...project.env, ...this.#env, SHELL: "/bin/bash", ...own };
    const coldStarts = statOf(this.#coldStarts)?.size;
    program.send({ kind, cwd: agent.copy.top, env, payload: JSON.stringify(payload), kill });
    const [{ stdout, stderr, status }] = await once(program, "message");

    this.counts.calls++;
    if (statOf(this.#coldStarts)?.size === coldStarts) this.counts.served++;
    else if (kill) this.counts.cutShort++;
    if (status !== 0 || stderr.includes("not protecting")) referee.faults.push(`a hook failed: ${status} ${stderr}`);
    return stdout ? PAYLOADS[kind].hear(JSON.parse(stdout)) : {};
  }

  close() {
    for (const pid of this.#agentPids) endWarmProcess(warmFolderOf(pid, this.#env)!);
  }
}

function payloadOf(kind: "claude" | "codex", session: Session, action: Action) {
  const payloads = PAYLOADS[kind];
  switch (action.kind) {
    case "start":
      return payloads.start(session);
    case "turn":
      return payloads.turn(session, "go on");
    case "before":
    case "after": {
      // Codex has no tool that reads.
      const payload = payloads[action.kind](session, { tool: action.tool, callId: action.callId! });
      // The recorded time would date the call wrongly.
      return payload && { ...payload, duration_ms: undefined };
    }
    case "end":
      return action.of === "session" && !session.sub ? payloads.quit(session) : payloads.stop(session, []);
    default:
      throw new Error(`no payload for ${action.kind}`);
  }
}
