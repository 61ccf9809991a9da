import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { KIWI, kiwi, startScript } from "../support/processes.js";
import { scratch, scratchRepo } from "../support/scratch.js";
import { localServer, startServer } from "../support/server.js";
import { tokensOf } from "../support/tokens.js";

/** A server, and another checkout with other files that has been pointed at it. */
async function remoteCheckout() {
  const home = scratchRepo({ "on-server.ts": "" });
  const server = await localServer(home, { auth: true });
  const cwd = scratchRepo({ "src/here.ts": "" });
  const env = { KIWI_URL: server.url, KIWI_TOKEN: await tokensOf(home).create("laptop") };
  const holders = async () =>
    JSON.parse((await kiwi(["ls", "--json"], { cwd: home })).stdout).claims.map(
      (claim: any) => `${claim.path} ${claim.claimed_by}`,
    );
  return { server, cwd, env, holders };
}

test("commands look for files on their own side, and act as the token's name unless given one", async () => {
  const { cwd, env, holders } = await remoteCheckout();
  expect((await kiwi(["claim", "here.ts"], { cwd: join(cwd, "src"), env })).status).toBe(0);
  expect(await kiwi(["claim", "on-server.ts"], { cwd, env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not found"),
  });
  await kiwi(["claim", "--new", "new.ts"], { cwd, env: { ...env, KIWI_ACTOR: "bot" } });
  expect(await holders()).toEqual(["src/here.ts laptop", "new.ts laptop/bot"]);
  expect(fs.existsSync(join(cwd, ".kiwi"))).toBe(false);
  expect((await kiwi(["check", "src/here.ts"], { cwd, env })).status).toBe(0);
  expect((await kiwi(["check", "new.ts"], { cwd, env })).status).toBe(1);
  expect((await kiwi(["mv", "src/here.ts", "src/there.ts"], { cwd, env })).status).toBe(0);
  expect((await kiwi(["release", "--all"], { cwd, env })).stdout).toBe("released src/there.ts\n");
});

test("the command under kiwi run is the holder, and the token's own name is kept out meanwhile", async () => {
  const { cwd, env, holders } = await remoteCheckout();
  const checkUnderRun = async (...flags: string[]) =>
    (await kiwi(["run", "src/here.ts", "--", process.execPath, KIWI, "check", "src/here.ts", ...flags], { cwd, env }))
      .status;
  expect([await checkUnderRun(), await checkUnderRun("--actor", "laptop")]).toEqual([0, 1]);
  expect(await holders()).toEqual([]);
});

test.each([undefined, "wrong"])("with the token %j a command exits 3 and claims nowhere", async (KIWI_TOKEN) => {
  const { cwd, env, holders } = await remoteCheckout();
  const result = await kiwi(["claim", "src/here.ts"], { cwd, env: { ...env, KIWI_TOKEN } });
  expect(result).toMatchObject({ status: 3, stderr: expect.stringContaining("token") });
  expect(await holders()).toEqual([]);
  expect(fs.existsSync(join(cwd, ".kiwi"))).toBe(false);
});

test("the library follows KIWI_URL and KIWI_TOKEN too", async () => {
  const { cwd, env, holders } = await remoteCheckout();
  const script = `const claims = kiwi.openClaims();
    await claims.claim("./src/../src/here.ts");
    await claims.claim("on-server.ts").catch((error) => console.log(error.code));`;
  expect((await startScript(script, { cwd, env }).done).stdout).toBe("not_found\n");
  expect(await holders()).toEqual(["src/here.ts laptop"]);
});

test.skipIf(spawnSync("openssl", ["version"]).status !== 0)(
  "a command works through a TLS proxy that it trusts",
  async () => {
    const { server, cwd, env, holders } = await remoteCheckout();
    const folder = scratch();
    const selfSigned =
      "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=kiwi -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", selfSigned.split(" "), { cwd: folder, stdio: "ignore" });
    const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(join(folder, name)));
    const proxy = createServer({ key, cert }, (incoming, reply) => {
      const headers = { ...incoming.headers, host: "kiwi.example" };
      incoming.pipe(
        request(server.url + incoming.url, { method: incoming.method, headers }, (answer) =>
          answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
        ),
      );
    }).listen(0, "127.0.0.1");
    onTestFinished(() => proxy.close().closeAllConnections());
    await once(proxy, "listening");
    const viaProxy = { ...env, KIWI_URL: `https://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    expect((await kiwi(["claim", "src/here.ts"], { cwd, env: viaProxy })).status).toBe(3);
    await kiwi(["claim", "src/here.ts"], { cwd, env: { ...viaProxy, NODE_EXTRA_CA_CERTS: join(folder, "cert") } });
    expect(await holders()).toEqual(["src/here.ts laptop"]);
  },
);

test.each([
  ["127.0.0.1", 200],
  ["localhost", 200],
  ["0.0.0.0", 401],
])("with --host %s, a request without a token gets %d", async (host, status) => {
  const server = await startServer(scratchRepo(), ["--host", host]);
  expect((await server.claim("A", "README.md")).status).toBe(status);
});

test("a server with bad Mesh limits says so and exits", async () => {
  const cwd = scratchRepo({ ".kiwi/config.json": '{ "mesh": { "claims": 9 } }' });
  expect(await kiwi(["serve", "--port", "0"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("claims_per_5m"),
  });
});
