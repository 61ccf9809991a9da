import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { meshClient } from "../support/mesh.js";
import { kiwi } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { bearer } from "../support/tokens.js";

const token = (cwd: string, ...args: string[]) => kiwi(["token", ...args], { cwd });
const create = async (cwd: string, ...args: string[]) => (await token(cwd, "create", ...args)).stdout.trim();

test("create prints the token alone, list never does, and revoke takes the sub-agents along", async () => {
  const root = scratchRepo();
  expect(await token(root, "create", "lead")).toMatchObject({
    stdout: expect.stringMatching(/^kiwi_\w{64}\n$/),
    stderr: "",
  });
  await create(
    root,
    "lead",
    "--sub-agent",
    "ci",
    "--role",
    "Orchestrator",
    "--scope",
    "admin",
    "--scope",
    "read:board",
  );
  expect(JSON.parse((await token(root, "list", "--json")).stdout).tokens).toEqual([
    { name: "lead", role: "generator", scopes: ["write:claim", "read:board"], created_at: expect.any(String) },
    { name: "lead/ci", role: "orchestrator", scopes: ["admin", "read:board"], created_at: expect.any(String) },
  ]);
  expect((await token(root, "list")).stdout).toMatch(/^lead +generator +write:claim read:board +\S+ +never$/m);
  expect((await token(root, "revoke", "lead")).stdout).toBe("revoked lead\nrevoked lead/ci\n");
  expect(await token(root, "revoke", "lead")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no such token"),
  });
});

test.each([
  [["create", "a", "--role", "boss"], "generator, orchestrator"],
  [["create", "a", "--scope", "write"], "write:claim, read:board, admin"],
  [["create", "a/"], "expected NAME or NAME/SUB"],
  [["create", "a", "--url", "http://localhost"], "not managed over HTTP"],
  [["revoke", `kiwi_${"0".repeat(64)}`], "expected a name, got a token"],
  [["list", "--store", "nonsense"], "invalid store"],
])("token %j is bad input", async (args, cause) => {
  expect(await token(scratchRepo(), ...args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(cause),
  });
});

test("revoking reaches a running server, closes its streams, and no secret is written anywhere", async () => {
  const root = scratchRepo();
  const server = await startServer(root, ["--auth"]);
  const [lead, other] = [await create(root, "lead"), await create(root, "other")];
  const sub = await meshClient(server, lead).session("sub");
  const open = (route: string, secret: string) => fetch(`${server.url}/api/${route}`, { headers: bearer(secret) });
  const streams = [await open("kiwi/events", lead), await open("mesh/presence", sub)];
  const bystander = (await open("kiwi/events", other)).body!.pipeThrough(new TextDecoderStream()).getReader();
  await meshClient(server, sub).claim(["a"], { ticketId: "T" });

  await token(root, "revoke", "lead");
  for (const secret of [lead, sub]) expect((await meshClient(server, secret).claim(["b"])).status).toBe(401);
  await Promise.all(streams.map((stream) => stream.text()));
  let events = "";
  while (!events.includes("disconnected")) events += (await bystander.read()).value;

  server.child.kill("SIGTERM");
  const { stdout, stderr } = await server.done;
  const entries = fs.readdirSync(join(root, ".kiwi"), { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map((file) => fs.readFileSync(join(file.parentPath, file.name)));
  const written = [events, stdout, stderr, ...files].join();
  expect(written).toContain("lead/sub");
  for (const secret of [lead, other, sub]) expect(written).not.toContain(secret.slice(5));
});

test.skipIf(process.platform === "win32").each(["before", "after"])(
  "a token revoked %s the state folder is deleted, while the server is frozen, stays revoked",
  async (order) => {
    const root = scratchRepo();
    const [gone, kept] = [await create(root, "gone"), await create(root, "kept")];
    const server = await startServer(root, ["--auth"]);
    server.child.kill("SIGSTOP");
    if (order === "before") await token(root, "revoke", "gone");
    fs.rmSync(join(root, ".kiwi/state"), { recursive: true });
    if (order === "after") await token(root, "revoke", "gone");
    server.child.kill("SIGCONT");
    expect((await meshClient(server, kept).claim(["a"])).status).toBe(200);
    expect((await meshClient(server, gone).claim(["b"])).status).toBe(401);
  },
);
