/** Codex has no hook that outlasts a turn. So the waiter is a detached process, which hands its message to `codex queue`. */
import { argumentsOf, isGone, type ProcessId } from "../../workspace/processes.js";
import { type Fields, text, type Waker } from "../adapter.js";
import { screensOf } from "./screens.js";

const QUEUE_TIMEOUT_MS = 30_000;

/** The waiter is below no Codex process, so the hook hands it the screens along with the payload. */
function openScreens(payload: Fields): ProcessId[] {
  const screens = (payload.kiwi_screens as ProcessId[] | undefined) ?? screensOf(text(payload.cwd) ?? ".");
  return screens.filter((screen) => !isGone(screen));
}

export const waker: Waker = {
  canWake: (payload) => openScreens(payload).length > 0,
  isOpen: (payload) => openScreens(payload).length > 0,

  async start(payload, env) {
    const { spawn } = process.getBuiltinModule("node:child_process");
    const args = [...process.argv.slice(1, 2), "hook", "codex", "--wake"];
    const waiter = spawn(process.execPath, args, { env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    const { session_id, cwd, hook_event_name } = payload;
    waiter.on("error", () => {}).unref();
    const input = JSON.stringify({ session_id, cwd, hook_event_name, kiwi_screens: openScreens(payload) });
    await new Promise<void>((resolve) => waiter.stdin.on("error", () => resolve()).end(input, resolve));
  },

  wake(message, payload, env) {
    const [program = "codex"] = openScreens(payload).flatMap(({ pid }) => argumentsOf(pid));
    const args = ["queue", "--thread", text(payload.session_id) ?? "", "--message", message];
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    spawnSync(program, args, { env, stdio: "ignore", timeout: QUEUE_TIMEOUT_MS });
    return {};
  },
};
