// An invented hour in a small repository, played through the real routes with the clock set back, and then the real hooks.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { createApp } from "../../dist/library/index.js";

const KIWI = fileURLToPath(new URL("../../bin/kiwi.js", import.meta.url));
const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };

const CLAUDE = { agent: "claude", session_id: "checkout" };
const TESTS = { ...CLAUDE, agent_id: "tests" };
const CODEX = { agent: "codex", session_id: "orders", worktree: "orders" };
const SECOND = { agent: "claude", session_id: "docs" };
const PERSON = { name: "user:dev" };

const FILES = [
  "src/api/orders.ts",
  "src/api/routes.ts",
  "src/checkout/steps.ts",
  "docs/orders.md",
  "docs/payments.md",
  "package.json",
];
const lines = (word, count) => Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join("");
const START = lines("line", 12);

/** Who then writes what, with a command that its hooks see. */
const WRITES = [
  [
    CLAUDE,
    { "src/checkout/steps.ts": START + lines("step", 84), "src/api/routes.ts": START.replace("line 4", "checkout") },
  ],
  [TESTS, { "src/checkout/payment.test.ts": lines("case", 41) }],
  [CODEX, { "src/api/orders.ts": lines("page", 27), "src/api/routes.ts": START.replace("line 4", "orders") }],
  [
    SECOND,
    {
      "docs/payments.md": START + lines("refund", 18),
      "docs/orders.md": START + lines("status", 6),
      "docs/refunds.md": lines("refund", 52),
    },
  ],
  [CLAUDE, { "docs/orders.md": START, "docs/payments.md": START }, "./generate"],
];

/** Minutes ago, who, what, and on which path. */
const HOUR = [
  [58, CLAUDE, "claim", "src/cart/totals.ts"],
  [55, CODEX, "claim", "src/api/routes.ts"],
  [52, SECOND, "claim", "docs/payments.md"],
  [49, SECOND, "claim", "src/api/routes.ts"],
  [45, CLAUDE, "release", "src/cart/totals.ts"],
  [43, SECOND, "release", "docs/payments.md"],
  [40, CLAUDE, "claim", "src/api/routes.ts"],
  [38, PERSON, "claim", "README.md"],
  [37, CODEX, "release", "src/api/routes.ts"],
  [35, SECOND, "claim", "src/api/routes.ts"],
  [31, PERSON, "release", "README.md"],
  [30, CODEX, "claim", "src/api/auth.ts"],
  [27, SECOND, "release", "src/api/routes.ts"],
  [26, CLAUDE, "claim", "src/checkout/", { lease_duration: "45m", note: "Splitting checkout into steps" }],
  [22, TESTS, "claim", "src/checkout/tax.test.ts"],
  [21, CODEX, "release", "src/api/auth.ts"],
  [19, SECOND, "claim", "src/checkout/payment.ts"],
  [15, TESTS, "release", "src/checkout/tax.test.ts"],
  [9.5, CODEX, "mesh", ["src/api/orders.ts"], { ticketId: "SHOP-214", estimatedSeconds: 1500 }],
  [9, PERSON, "claim", "package.json", { lease_duration: "15m", note: "Upgrading the router" }],
  [7, CODEX, "ledger", "Orders are paginated. Wiring the cursor into the routes next.", { ticketId: "SHOP-214" }],
  [6.5, TESTS, "claim", "src/checkout/payment.test.ts", { note: "Covering declined cards" }],
  [5, TESTS, "resource", "db:test"],
  [4, CLAUDE, "ledger", "The address and shipping steps are done, and their tests pass."],
];

/** Makes a repository in `folder`, serves it, and gives a function that plays the hour there. */
export async function openStage(folder) {
  const root = makeRepository(folder);
  let behindMs = 0;
  const app = createApp({ root, now: () => Date.now() - behindMs });
  const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const send = (method, path, actor, body) =>
    app.request(`/api/${path}`, { method, headers: { "x-actor": actor }, body: JSON.stringify(body) });
  const actions = {
    claim: (actor, path, options) => send("POST", "kiwi/claim", actor, { path, create: true, ...options }),
    release: (actor, path) => send("DELETE", "kiwi/claim", actor, { path }),
    mesh: (actor, files, options) => send("POST", "mesh/claim", actor, { files, ...options }),
    ledger: (actor, content, options) => send("POST", "mesh/ledger", actor, { type: "PROGRESS", content, ...options }),
    resource: (actor, name) => send("POST", "kiwi/claims", actor, { resources: [name] }),
  };
  return {
    url,
    async play() {
      const names = new Map([[PERSON, PERSON.name]]);
      for (const session of [CLAUDE, TESTS, CODEX, SECOND]) {
        hook(root, session, { hook_event_name: session.agent_id ? "SubagentStart" : "SessionStart" });
        const { agents } = await (await app.request("/api/kiwi/status")).json();
        names.set(session, agents.at(-1).actor);
      }
      for (const [minutes, who, action, ...rest] of HOUR) {
        behindMs = minutes * 60_000;
        await actions[action](names.get(who), ...rest);
      }
      behindMs = 0;
      for (const [session, files, command = `tee ${Object.keys(files).join(" ")}`] of WRITES) {
        if (session === CLAUDE) hook(root, SECOND, { hook_event_name: "Stop" });
        const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: "call" };
        hook(root, session, { hook_event_name: "PreToolUse", ...call });
        write(copyOf(root, session), files);
        hook(root, session, { hook_event_name: "PostToolUse", ...call });
      }
      hook(root, CLAUDE, {
        hook_event_name: "PermissionRequest",
        tool_name: "Bash",
        tool_input: { command: "npm test" },
      });
      actions.claim(names.get(CODEX), "package.json", { wait: "20m" });
    },
    async close() {
      await app.close();
      server.close().closeAllConnections();
    },
  };
}

function makeRepository(folder) {
  const root = join(folder, "webshop");
  const git = (...args) => execFileSync("git", args, { cwd: root, env: ENV, stdio: "pipe" });
  write(root, Object.fromEntries(FILES.map((path) => [path, START])));
  git("init", "-b", "main");
  git("add", "-A");
  git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "start");
  git("worktree", "add", copyOf(root, CODEX));
  return root;
}

function copyOf(root, { worktree }) {
  return worktree ? join(root, "..", worktree) : root;
}

function write(copy, files) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(copy, path)), { recursive: true });
    fs.writeFileSync(join(copy, path), content);
  }
}

function hook(root, session, event) {
  const { agent, session_id, agent_id } = session;
  const cwd = copyOf(root, session);
  const input = JSON.stringify({ session_id, agent_id, cwd, ...event });
  execFileSync(process.execPath, [KIWI, "hook", agent], { cwd, env: ENV, input, stdio: "pipe" });
}
