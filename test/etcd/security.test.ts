import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSettings } from "../../src/store/etcd/settings.js";
import { until } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { rangeOf } from "./members.js";
import { ownCluster, serverOn } from "./support.js";

/** A certificate for 127.0.0.1 that is its own authority, and serves both ends. */
function certificate() {
  const folder = scratch();
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const options = "-x509 -newkey rsa:2048 -nodes -days 1 -subj /O=kiwi-test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", ["req", ...options.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
  return { cert, key };
}

test("etcds:// checks the member's certificate, and presents one of its own", async () => {
  const { cert, key } = certificate();
  const secureArgs = [`--cert-file=${cert}`, `--key-file=${key}`, `--trusted-ca-file=${cert}`, "--client-cert-auth"];
  const { members } = await ownCluster(1, { secureArgs });
  const url = `etcds://127.0.0.1:${members[0].securePort}/w`;
  const own = { KIWI_ETCD_CERT: cert, KIWI_ETCD_KEY: key };
  const [trusted, distrustful, anonymous] = await Promise.all([
    serverOn(url, [], { KIWI_ETCD_CACERT: cert, ...own }),
    serverOn(url, [], own),
    serverOn(url, [], { KIWI_ETCD_CACERT: cert }),
  ]);
  expect((await trusted.claim("agent:one", "src/a.ts")).status).toBe(200);
  expect(await distrustful.claim("agent:one", "src/b.ts")).toMatchObject({
    status: 503,
    body: { detail: expect.stringMatching(/self.signed certificate/) },
  });
  expect((await anonymous.claim("agent:one", "src/b.ts")).status).toBe(503);
});

test("a user with rights to one workspace is enough, logs in again by itself, and its password is never shown", async () => {
  const cluster = await ownCluster(1, { args: ["--bcrypt-cost=4"] });
  const [etcd] = cluster.members;
  const password = "correct horse";
  for (const name of ["root", "kiwi"]) {
    await etcd.call("auth/user/add", { name, password });
    await etcd.call("auth/role/add", { name });
    await etcd.call("auth/user/grant", { user: name, role: name });
  }
  await etcd.call("auth/role/grant", { name: "kiwi", perm: { permType: "READWRITE", ...rangeOf("kiwi/w/") } });
  await etcd.call("auth/enable");

  const as = (KIWI_ETCD_PASSWORD: string) => ({ KIWI_ETCD_USER: "kiwi", KIWI_ETCD_PASSWORD });
  const servers = await Promise.all([
    serverOn(cluster.url("w"), [], as(password)),
    serverOn(cluster.url("w"), [], as("wrong horse")),
    serverOn(cluster.url("other"), [], as(password)),
    serverOn(cluster.url("w")),
  ]);
  const replies = await Promise.all(servers.map((server) => server.claim("agent:one", "src/a.ts")));
  expect(replies).toMatchObject([
    { status: 200 },
    { status: 503, body: { detail: expect.stringContaining("authentication failed") } },
    { status: 503, body: { detail: expect.stringContaining("permission denied") } },
    { status: 503, body: { detail: expect.stringContaining("user name is empty") } },
  ]);

  // A restart makes etcd forget the tokens that it gave out.
  await etcd.kill();
  await etcd.start();
  await until(async () => (await servers[0].release("agent:one", "src/a.ts")).status === 200);
  for (const { output, request } of servers) {
    expect(JSON.stringify([replies, output, (await request("GET", "/health")).body])).not.toContain("horse");
  }
});

test("a password leaves the machine unencrypted only if that is asked for", () => {
  const env = { KIWI_ETCD_USER: "kiwi", KIWI_ETCD_PASSWORD: "secret" };
  expect(() => readSettings("etcd://127.0.0.1:2379,etcd.invalid:2379/w", env)).toThrow("unencrypted");
  expect(readSettings("etcd://etcd.invalid:2379/w", { ...env, KIWI_ETCD_INSECURE: "1" }).user).toBeDefined();
  expect(readSettings("etcds://etcd.invalid:2379/w", env).user).toBeDefined();
});
