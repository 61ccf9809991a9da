import { once } from "node:events";
import fs from "node:fs";
import { get } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cliAs, KIWI, kiwi, start, until } from "../support/processes.js";
import { leaseFiles, SHORT_LEASES, SOME_FILES, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { served, startServer } from "../support/server.js";

test("it shares claims with the command line, sweeps them when they expire, and logs it all", async () => {
  const root = scratchRepo({ ...SOME_FILES, ...SHORT_LEASES });
  const server = await startServer(root);
  expect((await server.request("GET", "/health")).body).toMatchObject({
    status: "ok",
    root,
    version: expect.any(String),
  });
  await cliAs("A", root)("claim", "src/a.ts", "--for", "3s");
  expect((await server.claim("B", "src/a.ts")).status).toBe(409);
  await until(() => /claim +A +src\/a.ts.*\n.*refuse +B +src\/a.ts +held by A\n.*expire +A/.test(server.output.stderr));
  expect(leaseFiles(root)).toEqual({});
});

test("it refuses a foreign Host or Origin", async () => {
  const { url } = await startServer(scratchRepo());
  const { port } = new URL(url);
  const statusWith = async (headers: Record<string, string>) => {
    const [response] = await once(get(`http://127.0.0.1:${port}/api/kiwi/claims`, { headers }), "response");
    return response.resume().statusCode;
  };
  expect(await statusWith({ host: `[::1]:${port}`, origin: url })).toBe(200);
  for (const host of ["example.invalid", `localhost.example.invalid:${port}`])
    expect(await statusWith({ host })).toBe(403);
  for (const origin of ["https://example.invalid", "null", "http://localhost:1"])
    expect(await statusWith({ origin })).toBe(403);
});

test("on a port that is taken, it says by what and suggests --port", async () => {
  const first = scratchRepo();
  const { port } = new URL((await startServer(first)).url);
  const second = scratchRepo();
  const { status, stderr } = await kiwi(["serve", "--port", port], { cwd: second });
  expect(status).toBe(3);
  expect(stderr).toContain(`port ${port} is taken by the kiwi server of ${first}. Choose another with --port`);
  expect(fs.existsSync(join(second, ".kiwi"))).toBe(false);

  const other = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  expect((await kiwi(["serve", "--port", String((other.address() as any).port)], { cwd: second })).stderr).toContain(
    "another program",
  );
});

test("when the store cannot open it still starts, says why, answers 503, and recovers by itself", async () => {
  const root = scratchRepo();
  writeFiles(root, { ".kiwi/state": "in the way" });
  const server = await startServer(root);
  await until(() => server.output.stderr.includes("ENOTDIR"));
  const replies = [
    server.claim("A", "src/a.ts"),
    server.release("A", ""),
    server.request("GET", "/api/kiwi/claims"),
    server.request("GET", "/readyz"),
  ];
  for (const reply of await Promise.all(replies))
    expect(reply).toMatchObject({ status: 503, body: { error: "claims not enabled" } });
  expect((await server.request("GET", "/health")).status).toBe(200);
  expect((await cliAs("A", root)("claim", "src/a.ts")).status).toBe(3);
  fs.rmSync(join(root, ".kiwi/state"));
  expect((await server.claim("A", "src/a.ts")).status).toBe(200);
  expect((await server.request("GET", "/readyz")).status).toBe(200);
});

test("when the watcher fails, /health says so, and claims, expiry and waits still work", async () => {
  const root = scratchRepo({ ...SOME_FILES, ...SHORT_LEASES });
  const noWatches = `require("fs").watch = () => { throw Object.assign(new Error("no watches left"), { code: "ENOSPC" }); };`;
  const preload = join(scratch({ "fail.cjs": noWatches }), "fail.cjs");
  const server = await served(start(process.execPath, ["-r", preload, KIWI, "serve", "--port", "0"], { cwd: root }));
  await until(async () => (await server.request("GET", "/health")).body.watcher.includes("no watches left"));
  await cliAs("A", root)("claim", "src/a.ts");
  const waiting = server.claim("B", "src/a.ts", { wait: "30s", lease_duration: "1s" });
  await until(() => server.output.stderr.includes("wait"));
  await cliAs("A", root)("release", "src/a.ts");
  expect((await waiting).status).toBe(200);
  await until(() => server.output.stderr.includes("expire"));
});

test.runIf(process.platform === "linux")("a thousand dropped streams and waits leave nothing behind", async () => {
  const server = await startServer(scratchRepo());
  await server.claim("A", "src/a.ts");
  const descriptors = () => fs.readdirSync(`/proc/${server.child.pid}/fd`).length;
  const waiters = async () => (await server.request("GET", "/api/kiwi/waiters")).body.waiters.length;
  const before = descriptors();
  const body = '{"path":"src/a.ts","wait":"1h"}';
  for (let round = 0; round < 5; round++) {
    const sockets = Array.from({ length: 200 }, (_, n) => {
      const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
      const head = `HTTP/1.1\r\nHost: localhost\r\nX-Actor: B${n}\r\n`;
      socket.write(
        n % 2
          ? `GET /api/kiwi/events ${head}\r\n`
          : `POST /api/kiwi/claim ${head}Content-Length: ${body.length}\r\n\r\n${body}`,
      );
      return socket;
    });
    await until(async () => (await waiters()) === 100);
    for (const socket of sockets) socket.destroy();
    await until(async () => (await waiters()) === 0, 6000);
  }
  await until(() => descriptors() <= before + 5);
  expect((await fetch(`${server.url}/api/kiwi/events`)).status).toBe(200);
  await server.release("A", "src/a.ts");
  expect(await server.list()).toEqual([]);
  expect(server.output.stderr).not.toMatch(/error|not enabled/i);
});

test.each(["SIGINT", "SIGTERM"] as const)(
  "%s ends it cleanly with a stream and a wait open, and claims stay",
  async (signal) => {
    const root = scratchRepo();
    const server = await startServer(root);
    await server.claim("A", "src/a.ts");
    await fetch(`${server.url}/api/kiwi/events`);
    const waiting = server.claim("B", "src/a.ts", { wait: "1h" });
    await until(() => server.output.stderr.includes("wait"));
    server.child.kill(signal);
    expect((await waiting).status).toBe(503);
    expect((await server.done).status).toBe(0);
    expect(fs.existsSync(join(root, ".kiwi/state/lock"))).toBe(false);
    expect((await cliAs("B", root)("ls")).stdout).toMatch(/^PATH.*\nsrc\/a.ts +A .*\n$/);
  },
);
