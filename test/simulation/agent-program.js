// Stands for an agent's program: it runs the shell client for each payload, and may kill the warm process during the call.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";

process.on("message", async ({ kind, cwd, env, payload, kill }) => {
  const hook = spawn("kiwi-hook", [kind], { cwd, env });
  const ending = Promise.all([text(hook.stdout), text(hook.stderr), once(hook, "close")]);
  await new Promise((resolve) => hook.stdin.end(payload, resolve));
  await new Promise(setImmediate);
  if (kill) killDuringCall(kill);
  const [stdout, stderr, [status]] = await ending;
  process.send({ stdout, stderr, status });
});

function killDuringCall({ pid, call, afterMs }) {
  const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  for (let looks = 0; looks < 1000 && !fs.existsSync(call); looks++) pause(0.1);
  pause(afterMs);
  process.kill(pid, "SIGKILL");
}
