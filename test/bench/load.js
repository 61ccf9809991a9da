// Clients on raw keep-alive sockets, so that the client costs far less than the server.
import { once } from "node:events";
import { connect } from "node:net";
import { median, quantile } from "./harness.js";

const FILES_PER_CLIENT = 50;

export const filesOf = (client) => Array.from({ length: FILES_PER_CLIENT }, (_, n) => `src/c${client}/file${n}.ts`);
export const workloadFiles = (clients = 32) => Array.from({ length: clients }, (_, client) => filesOf(client)).flat();

export function rawRequest(method, path, headers, body) {
  const json = body === undefined ? "" : JSON.stringify(body);
  const all = {
    Host: "localhost",
    "Content-Type": "application/json",
    "Content-Length": Buffer.byteLength(json),
    ...headers,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n${json}`);
}

/** One client's cycle: claim 50 files of its own, then release them. */
export function claimAndRelease(client) {
  const headers = { "X-Actor": `agent:${client}` };
  return ["POST", "DELETE"].flatMap((method) =>
    filesOf(client).map((path) => rawRequest(method, "/api/kiwi/claim", headers, { path })),
  );
}

/** Each client repeats its cycle of requests until the time is up. Any status but 200 is an error. */
export async function runLoad(port, { clients, ms, cycleOf = claimAndRelease }) {
  const sockets = Array.from({ length: clients }, () => connect({ port, host: "127.0.0.1", noDelay: true }));
  await Promise.all(sockets.map((socket) => once(socket, "connect")));
  const cycles = sockets.map((_, client) => cycleOf(client));
  const latencies = [];
  const started = performance.now();
  await Promise.all(sockets.map((socket, client) => drive(socket, cycles[client], started + ms, latencies)));
  const perSecond = (latencies.length / (performance.now() - started)) * 1000;
  return { perSecond, p99: quantile(latencies, 0.99), requests: latencies.length };
}

/** Runs the named loads in turn, several times after a warm-up, and gives each one's medians. */
export async function compareLoads(loads, { rounds = 3, ms = 1000 } = {}) {
  const results = Object.keys(loads).map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [position, { port, ...load }] of Object.values(loads).entries()) {
      const result = await runLoad(port, { ms, ...load });
      if (round > 0) results[position].push(result);
    }
  }
  const summary = (runs) => ({
    perSecond: median(runs.map((run) => run.perSecond)),
    p99: median(runs.map((run) => run.p99)),
  });
  return Object.fromEntries(Object.keys(loads).map((name, position) => [name, summary(results[position])]));
}

function drive(socket, cycle, deadline, latencies) {
  return new Promise((resolve, reject) => {
    let position = 0;
    let sentAt = performance.now();
    let received = "";
    socket.on("error", reject).on("data", (chunk) => {
      received += chunk.latin1Slice();
      const headEnd = received.indexOf("\r\n\r\n");
      if (headEnd === -1) return;
      const length = /content-length: (\d+)/i.exec(received)?.[1];
      const isWhole = length ? received.length >= headEnd + 4 + Number(length) : received.endsWith("0\r\n\r\n");
      if (!isWhole) return;
      if (!received.startsWith("HTTP/1.1 200")) return socket.destroy(new Error(received));
      received = "";
      const now = performance.now();
      latencies.push(now - sentAt);
      sentAt = now;
      position = (position + 1) % cycle.length;
      if (position === 0 && now >= deadline) resolve(socket.destroy());
      else socket.write(cycle[position]);
    });
    socket.write(cycle[0]);
  });
}
