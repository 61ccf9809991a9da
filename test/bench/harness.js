import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { openClaims } from "../../dist/library/index.js";

export const KIWI = fileURLToPath(new URL("../../bin/kiwi.js", import.meta.url));
export const FLOOR = fileURLToPath(new URL("floor.js", import.meta.url));
/** In particular without NODE_EXTRA_CA_CERTS, which adds 40 ms to every start of Node. */
export const ENV = { PATH: process.env.PATH };

const cleanUps = [];

export function atCleanUp(step) {
  cleanUps.push(step);
}

export async function cleanUp() {
  for (const step of cleanUps.splice(0).reverse()) await step();
}

/** Prints a figure, and whether it meets its target. */
export function report(label, value, { unit = "x", atLeast, atMost, detail = "" } = {}) {
  const target = atLeast ?? atMost;
  const isMet = atLeast === undefined ? value <= atMost : value >= atLeast;
  const verdict = target === undefined ? "" : `${isMet ? "ok" : "MISSED"} (${atLeast ? ">=" : "<="} ${target})`;
  console.log(
    `  ${label.padEnd(58)} ${`${value.toFixed(2)}${unit}`.padStart(11)}  ${verdict.padEnd(18)} ${detail}`.trimEnd(),
  );
}

export function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values) => quantile(values, 0.5);

export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** A git repository with these files, empty. */
export function repository(paths = []) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "kiwi-bench-")));
  atCleanUp(() => fs.rmSync(root, { recursive: true, force: true }));
  execFileSync("git", ["init", "-q"], { cwd: root, env: ENV });
  for (const path of paths) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), "");
  }
  return root;
}

export const backgroundPath = (n) => `packages/p${n % 100}/src/m${Math.floor(n / 100) % 20}/file${n}.ts`;

/** Fills the store with live leases of a hundred other actors. */
export async function addLeases(root, count) {
  for (let actor = 0; actor < Math.min(count, 100); actor++) {
    const claims = openClaims({ root, actor: `background:${actor}` });
    const paths = [];
    for (let n = actor; n < count; n += 100) paths.push(backgroundPath(n));
    await claims.claim(paths, { create: true, leaseDuration: "12h" });
    await claims.close();
  }
}

/** Starts a Node program that prints its URL when it is ready. */
export async function startServer(args, cwd, env = {}) {
  const started = performance.now();
  const child = spawn(process.execPath, args, { cwd, env: { ...ENV, ...env }, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const stop = () => {
    child.kill("SIGTERM");
    return exited;
  };
  atCleanUp(stop);
  const [line] = await once(child.stdout, "data");
  const readyMs = performance.now() - started;
  const url = String(line).match(/http:\/\/\S+/)[0];
  return { url, port: Number(new URL(url).port), pid: child.pid, readyMs, stop };
}

export const startKiwi = (root, args = [], env = {}) => startServer([KIWI, "serve", "--port", "0", ...args], root, env);

/**
 * The median milliseconds of each named Node command, run in turn with `node -e 0`, which is `node` in the result.
 * A command is `{ args, cwd, input, env, status }`, or a function that gives one for each round.
 */
export function timeProcesses(commands, rounds = 41) {
  const all = Object.entries({ node: { args: ["-e", "0"] }, ...commands });
  const times = all.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [position, [name, command]] of all.entries()) {
      const { args, cwd, input, env, status = 0 } = typeof command === "function" ? command(round) : command;
      const started = performance.now();
      const result = spawnSync(process.execPath, args, { cwd, input, env: { ...ENV, ...env }, maxBuffer: 2 ** 30 });
      times[position].push(performance.now() - started);
      if (result.status !== status) throw new Error(`${name} exited ${result.status}: ${result.stderr}`);
    }
  }
  return Object.fromEntries(all.map(([name], position) => [name, median(times[position])]));
}
