import { execFileSync, spawn } from "node:child_process";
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
/** A section that fails may leave some behind, such as a wait. */
const running = new Set();

export function atCleanUp(step) {
  cleanUps.push(step);
}

export async function cleanUp() {
  for (const child of running) child.kill("SIGKILL");
  for (const step of cleanUps.splice(0).reverse()) await step();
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

export function temporaryFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "kiwi-bench-")));
  atCleanUp(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function git(cwd, ...args) {
  return execFileSync("git", args, { cwd, env: ENV, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 30 });
}

/** A git repository with these files committed and checked out. */
export function committedRepository(files) {
  const root = repository();
  const entries = Object.entries(files).map(
    ([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
  );
  const input = `commit refs/heads/main\ncommitter bench <> 0 +0000\ndata 0\n${entries.join("")}`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: root, env: ENV, input });
  git(root, "reset", "-q", "--hard");
  return root;
}

/** One with this many files of 40 lines, at the paths that `backgroundPath` gives. */
export function sourceRepository(size, files) {
  const body = Array.from({ length: 39 }, (_, n) => `line ${n};\n`).join("");
  const sources = Array.from({ length: size }, (_, n) => [backgroundPath(n), `file ${n}\n${body}`]);
  const root = committedRepository({
    ...Object.fromEntries(sources),
    ".gitignore": "node_modules/\ndist/\n*.log\n",
    ...files,
  });
  settle(root);
  return root;
}

/** Git reads again each file that is no older than the index, as all are just after a checkout. */
export function settle(...tops) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
  for (const top of tops) git(top, "update-index", "-q", "--refresh", "--force-write-index");
}

/** A git repository with these files, empty and untracked. */
export function repository(paths = []) {
  const root = temporaryFolder();
  git(root, "init", "-q", "-b", "main");
  fs.appendFileSync(join(root, ".git/config"), "[user]\nname = bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n");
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

/** Runs a program to its end. */
export async function run(program, args, { cwd, env, input } = {}) {
  const started = performance.now();
  const child = spawn(program, args, { cwd, env: { ...ENV, ...env } });
  running.add(child.on("exit", () => running.delete(child)));
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => {
    const chunks = [];
    stream.on("data", (chunk) => chunks.push(chunk));
    return chunks;
  });
  const [status] = await once(child, "close");
  const ms = performance.now() - started;
  return { status, ms, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}

/** The time of a run that must end with this status. */
export async function msOf(program, expected = 0) {
  const { status, stderr, ms } = await program;
  if (status !== expected) throw new Error(`expected exit status ${expected}, got ${status}: ${stderr}`);
  return ms;
}

export const gitMs = (cwd, ...args) => msOf(run("git", args, { cwd }));
export const kiwiMs = (agent, ...args) => msOf(agent.kiwi(...args));

/** The median of each named measure, which gives milliseconds. They take turns with `node -e 0`, which is `node`. */
export async function inTurn(rounds, measures) {
  const all = Object.entries({ node: () => msOf(run(process.execPath, ["-e", "0"])), ...measures });
  const times = all.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [position, [, measure]] of all.entries()) times[position].push(await measure(round));
  }
  return Object.fromEntries(all.map(([name], position) => [name, median(times[position])]));
}

/** Linux only. */
export const residentMiB = ({ pid }) =>
  Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]) / 1024;
