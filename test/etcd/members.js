// Real etcd processes on loopback, for the tests and the benchmark.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// etcd 3.4 starts on arm64 only with this set.
const env = { PATH: process.env.PATH, ETCD_UNSUPPORTED_ARCH: process.arch };

export const hasEtcd = () => spawnSync("etcd", ["--version"], { env }).status === 0;

export const base64 = (text) => Buffer.from(text).toString("base64");

/** Starts a cluster, and waits until it takes writes. `secureArgs` add a TLS port to each member's plain one. */
export async function startCluster(size = 1, { args = [], secureArgs } = {}) {
  if (!hasEtcd()) throw new Error("etcd is not installed. On Debian: apt-get install etcd-server");
  const folder = fs.mkdtempSync(join(tmpdir(), "kiwi-etcd-"));
  const ports = await freePorts(size * 3);
  const peerUrl = (n) => `http://127.0.0.1:${ports[size + n]}`;
  const peers = Array.from({ length: size }, (_, n) => `m${n}=${peerUrl(n)}`);
  const members = peers.map((_, n) => {
    const [port, securePort] = [ports[n], ports[2 * size + n]];
    const urls = `http://127.0.0.1:${port}${secureArgs ? `,https://127.0.0.1:${securePort}` : ""}`;
    const flags = {
      name: `m${n}`,
      "data-dir": join(folder, `m${n}`),
      "listen-client-urls": urls,
      "advertise-client-urls": urls,
      "listen-peer-urls": peerUrl(n),
      "initial-advertise-peer-urls": peerUrl(n),
      "initial-cluster": peers.join(","),
    };
    const all = [...Object.entries(flags).map(([name, value]) => `--${name}=${value}`), ...args, ...(secureArgs ?? [])];
    return new Member(port, securePort, all);
  });
  const cluster = {
    members,
    url: (workspace) => `etcd://${members.map(({ port }) => `127.0.0.1:${port}`).join(",")}/${workspace}`,
    leader: () =>
      eventually(async () => {
        for (const member of members.filter(({ isUp }) => isUp)) {
          const { header, leader } = await member.call("maintenance/status");
          if (header.member_id === leader) return member;
        }
        throw new Error("there is no leader");
      }),
    async stop() {
      await Promise.all(members.map((member) => member.kill()));
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
  try {
    await Promise.all(members.map((member) => member.start()));
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}

class Member {
  #args;
  #child;
  #exited;

  constructor(port, securePort, args) {
    this.port = port;
    this.securePort = securePort;
    this.#args = args;
    this.isUp = false;
  }

  async start() {
    this.#child = spawn("etcd", this.#args, { env, stdio: "ignore" });
    this.#exited = once(this.#child, "exit");
    this.isUp = true;
    await eventually(() => this.call("auth/user/list").catch((error) => error.code === 3 || Promise.reject(error)));
  }

  async kill() {
    this.isUp = false;
    this.#child?.kill("SIGKILL");
    await this.#exited;
  }

  freeze() {
    this.isUp = false;
    this.#child.kill("SIGSTOP");
  }

  thaw() {
    this.isUp = true;
    this.#child.kill("SIGCONT");
  }

  /** One call of the JSON gateway. */
  async call(route, body = {}) {
    const init = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(5000) };
    const reply = await (await fetch(`http://127.0.0.1:${this.port}/v3/${route}`, init)).json();
    if (reply.error) throw Object.assign(new Error(reply.error), { code: reply.code });
    return reply;
  }

  /** The keys under a prefix that ends in `/`, with the size of each value. */
  async sizes(prefix) {
    const { kvs = [] } = await this.call("kv/range", rangeOf(prefix));
    return new Map(
      kvs.map(({ key, value = "" }) => [atob(key).slice(prefix.length), Buffer.byteLength(value, "base64")]),
    );
  }

  async compact() {
    const { header } = await this.call("kv/range", { key: base64("any") });
    await this.call("kv/compaction", { revision: header.revision, physical: true });
  }
}

export const rangeOf = (prefix) => ({ key: base64(prefix), range_end: base64(`${prefix.slice(0, -1)}0`) });

async function eventually(step) {
  for (const deadline = Date.now() + 30_000; ; await sleep(50)) {
    try {
      return await step();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Below the range that systems give to outgoing sockets, so that a member can have its port back after a restart. */
async function freePorts(count) {
  const servers = [];
  while (servers.length < count) {
    const server = createServer().listen(10_000 + Math.floor(Math.random() * 20_000), "127.0.0.1");
    await once(server, "listening").then(
      () => servers.push(server),
      () => {},
    );
  }
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
