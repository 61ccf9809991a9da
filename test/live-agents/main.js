// Installs the agent programs, then runs the suite where nothing but loopback can be reached. It needs Linux.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { FOLDER, PACKAGES } from "./programs.js";

function run(program, args, cwd) {
  const { status, error } = spawnSync(program, args, { cwd, stdio: "inherit" });
  if (error) console.error(`cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

fs.mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
fs.writeFileSync(join(FOLDER, "package.json"), JSON.stringify({ private: true, dependencies: PACKAGES }));
run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund"], FOLDER);

// As npm installs it, kiwi has its client for warm processes. Set WARM_HOOKS to nothing to go without.
process.env.WARM_HOOKS ??= "1";
const vitest = ["node_modules/.bin/vitest", "run", "--project", "live-agents", "--no-file-parallelism"];
const withLoopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];
run("unshare", ["--map-root-user", "--net", ...withLoopback, ...vitest, ...process.argv.slice(2)]);
