import { type Scope, UNKNOWN } from "./scope.js";

const TIMEOUT_MS = 2000;
const STEPS_PER_CALL = 5000;

/**
 * Runs a program in the scope's folder, without a shell. Nobody has approved the command yet, so the caller must be
 * sure that with these arguments the program only reads. There is no answer if it cannot start or takes too long.
 */
export function ask(
  scope: Scope,
  [program, ...args]: [string, ...string[]],
  input = "",
): { status: number; stdout: string } | undefined {
  if (scope.cwd === UNKNOWN || args.some((arg) => arg.includes(UNKNOWN) || arg.includes("\0"))) return undefined;
  const started = Date.now();
  const { status, stdout } = process.getBuiltinModule("node:child_process").spawnSync(program, args, {
    cwd: scope.cwd,
    input,
    encoding: "utf8",
    stdio: ["pipe", "pipe", "ignore"],
    timeout: TIMEOUT_MS,
    maxBuffer: 64 * 1024 * 1024,
    windowsHide: true,
  });
  // Slow answers use up the limit sooner, so that many of them cannot outlast a hook's time-out.
  scope.forecast.spend(Math.max(STEPS_PER_CALL, (Date.now() - started) * 100));
  return status === null ? undefined : { status, stdout };
}
