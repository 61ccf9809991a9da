// How long a dead writer holds up the others, how quickly input past a limit is refused, and what age costs a store.
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createApp, openClaims } from "../../../dist/library/index.js";
import {
  addLeases,
  atCleanUp,
  committedRepository,
  inTurn,
  KIWI,
  median,
  msOf,
  repository,
  run,
  settle,
  startKiwi,
  temporaryFolder,
  timed,
} from "../harness.js";
import { report } from "../table.js";

const HOUR_MS = 3_600_000;
const text = (length) => "x".repeat(length);
const newPaths = (count) => Array.from({ length: count }, (_, n) => `new/${n}`);

export default async function () {
  if (process.platform !== "win32") await timeTakeOvers();
  await timeRefusals();
  await timeAgedStore();
}

async function send(url, method, path, actor, body, signal) {
  const response = await fetch(url + path, {
    method,
    headers: { "X-Actor": actor },
    body: JSON.stringify(body),
    signal,
  });
  await response.text();
  return response.status;
}

async function timeTakeOvers() {
  for (const fate of ["killed", "frozen", "frozen, with its lock dated ahead"]) {
    const times = [];
    for (let round = 0; round < 3; round++) times.push(await timeTakeOver(fate));
    report(`Held up by a writer that is ${fate}`, Math.max(...times) / 1000, {
      unit: " s",
      atMost: 4,
      detail: "worst of 3",
    });
  }
}

/** Stops a busy server at a moment when it holds the lock, and times another's claim. */
async function timeTakeOver(fate) {
  const root = repository(["a"]);
  const lock = join(root, ".kiwi/state/lock");
  const { url, pid } = await startKiwi(root);
  const load = Array.from({ length: 8 }, async (_, n) => {
    for (;;)
      await send(url, "POST", "/api/kiwi/claim", "busy", { path: `new/${n}`, create: true, note: `${Math.random()}` });
  }).map((loop) => loop.catch(() => {}));
  do {
    process.kill(pid, "SIGCONT");
    await sleep(50);
    process.kill(pid, "SIGSTOP");
    await sleep(10);
  } while (!fs.existsSync(lock));
  if (fate === "killed") process.kill(pid, "SIGKILL");
  if (fate.includes("ahead")) fs.utimesSync(lock, new Date(), new Date(Date.now() + HOUR_MS));
  const claims = openClaims({ root, actor: "next" });
  try {
    return await timed(() => claims.claim("a"));
  } finally {
    if (fate !== "killed") process.kill(pid, "SIGKILL");
    await Promise.all([claims.close(), ...load]);
  }
}

/** Each refusal beside an ordinary claim on the same server. */
async function timeRefusals() {
  const root = repository(["a", "held"]);
  let { url, stop } = await startKiwi(root);
  const claim = (body, actor = "one", signal) => send(url, "POST", "/api/kiwi/claim", actor, body, signal);
  const medianOf = async (request, expected) => {
    const times = [];
    for (let round = 0; round < 41; round++) {
      times.push(
        await timed(async () => {
          const status = await request();
          if (status !== expected) throw new Error(`expected ${expected}, got ${status} from ${request}`);
        }),
      );
    }
    return median(times);
  };
  const ordinary = () => medianOf(() => claim({ path: "a" }), 200);
  const refusal = async (what, expected, request, atMost = 3) => {
    const ms = await medianOf(request, expected);
    report(`Refusal of ${what}, to a claim`, ms / (await ordinary()), { atMost, detail: `${ms.toFixed(1)} ms` });
  };
  await ordinary();
  const batch = (route, body) => () => send(url, "POST", route, "one", body);
  await refusal("a body over 1 MiB", 413, batch("/api/kiwi/claims", { note: text(2 ** 20) }), 10);
  await refusal("1,001 paths", 400, batch("/api/kiwi/claims", { paths: newPaths(1001), create: true }));
  await refusal("21 files in Mesh", 400, batch("/api/mesh/claim", { files: newPaths(21) }));
  await refusal("a path of 4,097 bytes", 400, () => claim({ path: text(4097), create: true }));
  await refusal("a name of 201 characters", 400, () => claim({ path: "a" }, text(201)));
  await refusal("a note of 1,001 characters", 400, () => claim({ path: "a", note: text(1001) }));
  await refusal("a lease of 25 hours", 400, () => claim({ path: "a", lease_duration: "25h" }));
  await refusal("a wait of 61 minutes", 400, () => claim({ path: "a", wait: "61m" }));
  await refusal("10,001 events", 400, () => send(url, "GET", "/api/kiwi/history?limit=10001", "one"));

  const crowd = new AbortController();
  atCleanUp(() => crowd.abort());
  const streams = await Promise.all(newPaths(256).map(() => fetch(`${url}/api/kiwi/events`)));
  const oneMore = () => send(url, "GET", "/api/kiwi/events", "one");
  const streamMs = await medianOf(oneMore, 429);
  await Promise.all(streams.map(({ body }) => body.cancel()));
  report("Refusal of the 257th event stream, to a claim", streamMs / (await ordinary()), {
    atMost: 3,
    detail: `${streamMs.toFixed(1)} ms`,
  });

  await claim({ path: "held" }, "holder");
  const wait = (actor) => claim({ path: "held", wait: "10m" }, actor, AbortSignal.any([crowd.signal]));
  for (const actor of newPaths(1000)) wait(actor.replace("/", ":")).catch(() => {});
  const local = openClaims({ root, actor: "reader" });
  while ((await local.waiters()).length < 1000) await sleep(100);
  await local.close();
  await refusal("the 1,001st waiter", 429, () => wait("late"));
  crowd.abort();
  await stop();

  const full = repository(["a", "b"]);
  await addLeases(full, 249_999);
  ({ url, stop } = await startKiwi(full));
  await claim({ path: "a" });
  await refusal("the 250,001st lease", 429, () => claim({ path: "b" }));
  await stop();
}

/** Nine days of 1,800 sessions with 30 writes each, ending an hour ago, so that the first hook also has to tidy. */
async function timeAgedStore() {
  const files = Array.from({ length: 2000 }, (_, n) => `src/m${n % 50}/file${n}.ts`);
  const [fresh, aged] = [1, 2].map(() => committedRepository(Object.fromEntries(files.map((file) => [file, "x\n"]))));
  settle(fresh, aged);
  let now = Date.now() - (9 * 24 + 1) * HOUR_MS;
  const app = createApp({ root: aged, now: () => now });
  for (let session = 0; session < 1800; session++, now += (9 * 24 * HOUR_MS) / 1800) {
    const gate = async (request) => {
      const init = { method: "POST", headers: { "X-Actor": `claude:s${session}` }, body: JSON.stringify(request) };
      const response = await app.request("/api/kiwi/gate", init);
      if (!response.ok) throw new Error(await response.text());
    };
    const touchOf = (n) => ({ path: files[(session * 30 + n) % files.length], kind: "claim" });
    await Promise.all(Array.from({ length: 30 }, (_, n) => gate({ op: "write", touches: [touchOf(n)] })));
    // One in ten never says that it has ended.
    if (session % 10 > 0) await gate({ op: "end", of: "session" });
  }
  await app.close();
  const journal = join(aged, ".kiwi/state/journal");
  const bytes = fs.readdirSync(journal).reduce((sum, name) => sum + fs.statSync(join(journal, name)).size, 0);
  report("History after nine busy days", bytes / 2 ** 20, { unit: " MiB", atMost: 16 });

  await addLeases(fresh, 1);
  const hookIn = (cwd, tool_name, tool_input) => {
    const [state, saved] = [join(cwd, ".kiwi/state"), temporaryFolder()];
    fs.cpSync(state, saved, { recursive: true });
    const payload = { session_id: "bench", cwd, hook_event_name: "PreToolUse", tool_name, tool_input: tool_input(cwd) };
    return () => {
      fs.rmSync(state, { recursive: true });
      fs.cpSync(saved, state, { recursive: true });
      return msOf(run(process.execPath, [KIWI, "hook", "claude"], { cwd, input: JSON.stringify(payload) }));
    };
  };
  const tools = [
    ["an edit", "Edit", (cwd) => ({ file_path: join(cwd, files[0]), old_string: "x", new_string: "y" })],
    ["rm -rf", "Bash", () => ({ command: "rm -rf src" })],
  ].map(([name, ...tool]) => [name, { fresh: hookIn(fresh, ...tool), aged: hookIn(aged, ...tool) }]);
  for (const [name, hooks] of tools) {
    const times = await inTurn(15, hooks);
    const detail = `${times.aged.toFixed(0)} ms`;
    report(`Hook of ${name} after those days, to a new store`, times.aged / times.fresh, { atMost: 1.5, detail });
  }
}
