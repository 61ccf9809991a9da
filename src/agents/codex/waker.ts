/** Codex has no hook that outlasts a turn. So the waiter is a detached process, which hands its message to `codex queue`. */
import { argumentsOf, isGone, type ProcessId } from "../../workspace/processes.js";
import { text, type Waker } from "../adapter.js";
import { runnerOfHook } from "../sessions.js";

const HEADLESS = ["exec", "e", "review", "mcp-server"];
const QUEUE_TIMEOUT_MS = 30_000;

/** The process that runs the hooks: the screen itself, or the server behind it. */
function interactiveRunner(): ProcessId | undefined {
  const runner = runnerOfHook();
  return runner?.name.startsWith("codex") && !argumentsOf(runner.pid).some((word) => HEADLESS.includes(word))
    ? runner
    : undefined;
}

export const waker: Waker = {
  canWake: (payload) => Boolean(payload.kiwi_runner ?? interactiveRunner()),

  async start(payload, env) {
    const { spawn } = process.getBuiltinModule("node:child_process");
    const args = [...process.argv.slice(1, 2), "hook", "codex", "--wake"];
    const waiter = spawn(process.execPath, args, { env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    const { session_id, cwd, hook_event_name } = payload;
    waiter.on("error", () => {}).unref();
    const input = JSON.stringify({ session_id, cwd, hook_event_name, kiwi_runner: interactiveRunner() });
    await new Promise<void>((resolve) => waiter.stdin.on("error", () => resolve()).end(input, resolve));
  },

  isOpen: (payload) => !isGone(payload.kiwi_runner as ProcessId),

  wake(message, payload, env) {
    const [program = "codex"] = argumentsOf((payload.kiwi_runner as ProcessId).pid);
    const args = ["queue", "--thread", text(payload.session_id) ?? "", "--message", message];
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    spawnSync(program, args, { env, stdio: "ignore", timeout: QUEUE_TIMEOUT_MS });
    return {};
  },
};
