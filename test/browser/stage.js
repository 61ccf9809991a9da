// An invented hour in a small repository, played through the real routes with the clock set back.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { createApp } from "../../dist/library/index.js";

const [CLAUDE, TESTS, CODEX, GEMINI, CURSOR, PERSON] = [
  "claude:7f3a",
  "claude:7f3a/tests",
  "codex:b21c",
  "gemini:04de",
  "cursor:91aa",
  "user:dev",
];

/** Minutes ago, who, what, and on which path. */
const HOUR = [
  [58, CLAUDE, "claim", "src/cart/totals.ts"],
  [55, CODEX, "claim", "src/api/routes.ts"],
  [52, GEMINI, "claim", "docs/payments.md"],
  [49, GEMINI, "claim", "src/api/routes.ts"],
  [47, CURSOR, "claim", "package.json"],
  [45, CLAUDE, "release", "src/cart/totals.ts"],
  [44, CODEX, "claim", "package.json"],
  [43, GEMINI, "release", "docs/payments.md"],
  [41, CURSOR, "release", "package.json"],
  [40, CLAUDE, "claim", "src/api/routes.ts"],
  [38, PERSON, "claim", "README.md"],
  [37, CODEX, "release", "src/api/routes.ts"],
  [35, GEMINI, "claim", "src/api/routes.ts"],
  [33, CURSOR, "claim", "src/api/routes.ts"],
  [31, PERSON, "release", "README.md"],
  [30, CODEX, "claim", "src/api/auth.ts"],
  [27, GEMINI, "release", "src/api/routes.ts"],
  [26, CLAUDE, "claim", "src/checkout/", { lease_duration: "45m", note: "Splitting checkout into steps" }],
  [24, CURSOR, "claim", "src/cart/badge.tsx"],
  [22, TESTS, "claim", "src/checkout/tax.test.ts"],
  [21, CODEX, "release", "src/api/auth.ts"],
  [19, GEMINI, "claim", "src/checkout/payment.ts"],
  [17, CURSOR, "release", "src/cart/badge.tsx"],
  [15, TESTS, "release", "src/checkout/tax.test.ts"],
  [13, CURSOR, "claim", "src/checkout/payment.ts"],
  [9.5, CODEX, "mesh", ["src/api/orders.ts", "src/api/routes.ts"], { ticketId: "SHOP-214", estimatedSeconds: 1500 }],
  [9, PERSON, "claim", "package.json", { lease_duration: "9m45s", note: "Upgrading the router" }],
  [8, GEMINI, "claim", "docs/payments.md", { lease_duration: "1h", note: "Describing refunds" }],
  [7, CODEX, "ledger", "Orders are paginated. Wiring the cursor into the routes next.", { ticketId: "SHOP-214" }],
  [6.5, TESTS, "claim", "src/checkout/payment.test.ts", { note: "Covering declined cards" }],
  [5, CURSOR, "claim", "src/api/routes.ts"],
  [4, CLAUDE, "ledger", "The address and shipping steps are done, and their tests pass."],
  [2.5, CURSOR, "wait", "src/checkout/payment.ts"],
  [2.45, GEMINI, "wait", "package.json"],
];

/** Serves `root`, and gives a function that plays the hour there. */
export async function openStage(root) {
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
    wait: (actor, path) => {
      actions.claim(actor, path, { wait: "20m" });
      return sleep(200);
    },
  };
  return {
    url,
    async play() {
      for (const [minutes, actor, action, ...rest] of HOUR) {
        behindMs = minutes * 60_000;
        await actions[action](actor, ...rest);
      }
      // The clock stays behind: those who wait would be taken for gone if it jumped.
    },
    async close() {
      await app.close();
      server.close().closeAllConnections();
    },
  };
}
