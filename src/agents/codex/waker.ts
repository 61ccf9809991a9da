/** Codex has no hook that outlasts a turn. So the waiter is a detached process, which hands its message to `codex queue`. */
import { join } from "node:path";
import { elapsedMs } from "../../sleep.js";
import { argumentsOf, isGone, type ProcessId } from "../../workspace/processes.js";
import { namesIn } from "../../workspace/stat.js";
import { type Fields, text, type Waker } from "../adapter.js";
import { screensOf } from "./screens.js";

const QUEUE_TIMEOUT_MS = 30_000;
/** Codex reports the end of a session about a minute after the person has left it. */
const END_REPORTED_WITHIN_MS = 75_000;

/** The waiter is below no Codex process, so the hook hands it the screens along with the payload. */
function openScreens(payload: Fields): ProcessId[] {
  const screens = (payload.kiwi_screens as ProcessId[] | undefined) ?? screensOf(text(payload.cwd) ?? ".");
  return screens.filter((screen) => !isGone(screen));
}

export const waker: Waker = {
  canWake: (payload) => openScreens(payload).length > 0,

  // After `/clear` or `/exit` the server would still run the session, unseen, until it reports its end. So when any
  // session has been opened or any screen closed, which may have been in its place, that report is waited for.
  watch(payload, env) {
    const locks = join(env.CODEX_HOME ?? join(env.HOME ?? "", ".codex"), "thread-writer-locks");
    const sessions = new Set(namesIn(locks));
    let screens = openScreens(payload).length;
    let unsureUntil = 0;
    return () => {
      const before = [sessions.size, screens].join();
      for (const name of namesIn(locks)) sessions.add(name);
      screens = openScreens(payload).length;
      if ([sessions.size, screens].join() !== before) unsureUntil = elapsedMs() + END_REPORTED_WITHIN_MS;
      return screens === 0 ? "closed" : elapsedMs() < unsureUntil ? "unsure" : "open";
    };
  },

  async start(payload, env) {
    const { spawn } = process.getBuiltinModule("node:child_process");
    const args = [...process.argv.slice(1, 2), "hook", "codex", "--wake"];
    const waiter = spawn(process.execPath, args, {
      cwd: text(payload.cwd),
      env,
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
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
