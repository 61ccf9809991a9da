/**
 * Codex's hooks are run by its screen, by `codex exec`, or by a background server that serves many screens. The server
 * has the variables of the terminal that first started it, and does not say which screen shows a session.
 */
import { argumentsOf, findProcesses, folderOf, type ProcessId, terminalOf } from "../../workspace/processes.js";
import { realPath } from "../../workspace/stat.js";
import { runnerOfHook } from "../sessions.js";

const HEADLESS = ["exec", "e", "review", "mcp-server", "queue"];

/** From a hook: the screens, any of which may show a session that works in `cwd`. */
export function screensOf(cwd: string): ProcessId[] {
  const runner = runnerOfHook();
  if (!runner?.name.startsWith("codex")) return [];
  if (!argumentsOf(runner.pid).includes("app-server")) return [runner].filter(isScreen);
  const folder = realPath(cwd);
  return findProcesses((line) => /^(?:\S*\/)?codex(?: |$)/.test(line) && !line.includes(" app-server"), true).filter(
    (found) => isScreen(found) && (folderOf(found.pid) ?? folder) === folder,
  );
}

function isScreen({ pid }: ProcessId): boolean {
  return terminalOf(pid) !== undefined && !argumentsOf(pid).some((word) => HEADLESS.includes(word));
}
