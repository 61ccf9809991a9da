// Tokens and Mesh are records like any other, so they too hold across servers.
import { expect, test } from "vitest";
import { kiwi, until } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { newWorkspace, serverOn, sharedCluster } from "./support.js";

const cluster = sharedCluster();

type Server = Awaited<ReturnType<typeof serverOn>>;

async function team() {
  const url = cluster.url(newWorkspace());
  const cwd = scratchRepo();
  const token = async (...args: string[]) => (await kiwi(["token", ...args, "--store", url], { cwd })).stdout.trim();
  const [a, b, one, two] = await Promise.all([
    serverOn(url, ["--auth"]),
    serverOn(url, ["--auth"]),
    token("create", "one"),
    token("create", "two"),
  ]);
  return { a, b, one, two, token };
}

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

const mesh = (server: Server, token: string, route: string, body?: object) =>
  server.request(body ? "POST" : "GET", `/api/mesh/${route}`, { headers: bearer(token), body });

test("a token works on every server, with the sessions that it mints, until the moment it is revoked", async () => {
  const { a, b, one, token } = await team();
  const session = (await mesh(a, one, "session", { subAgentName: "helper" })).body.data.token;
  const statuses = () =>
    Promise.all(
      [a, b].flatMap((server) => [one, session].map(async (each) => (await mesh(server, each, "ledger")).status)),
    );
  expect(await statuses()).toEqual([200, 200, 200, 200]);
  expect(await token("list")).toContain("one/helper");
  await token("revoke", "one");
  expect(await statuses()).toEqual([401, 401, 401, 401]);
});

test("a ticket begun on one server is seen, and handed off, on the other", async () => {
  const { a, b, one, two } = await team();
  expect((await mesh(a, one, "begin", { ticketId: "T-1", files: ["src/a.ts", "src/b.ts"] })).status).toBe(200);
  expect((await mesh(b, two, "claim", { files: ["src/b.ts"] })).status).toBe(409);
  await mesh(a, one, "ledger", { type: "PROGRESS", content: "halfway", ticketId: "T-1" });
  expect((await mesh(b, two, "ledger?ticketId=T-1")).body.data.entries[0]).toMatchObject({ content: "halfway" });
  expect((await mesh(b, one, "handoff", { ticketId: "T-1" })).body.data.released).toHaveLength(2);
  expect((await mesh(a, two, "claim", { files: ["src/b.ts"] })).status).toBe(200);
});

test("an agent has disconnected only when its last stream on any server has closed", async () => {
  const { a, b, one, two } = await team();
  const attend = async ({ url }: Server) => (await fetch(`${url}/api/mesh/presence`, { headers: bearer(one) })).body!;
  const status = async () => (await mesh(a, two, "claim/check?files=src/a.ts")).body.data.files[0].status;
  const [onA, onB] = await Promise.all([attend(a), attend(b)]);
  await mesh(a, one, "claim", { files: ["src/a.ts"] });
  await onA.cancel();
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(await status()).toBe("active");
  await onB.cancel();
  await until(async () => (await status()) === "grace_period");
});
