// The floor: bare Hono that parses the body and echoes a claim.
import { serve } from "@hono/node-server";
import { Hono } from "hono";

const app = new Hono();
app.post("/api/kiwi/claim", async (c) => {
  const { path } = await c.req.json();
  const claimed_by = c.req.header("x-actor");
  return c.json({ path, claimed_by, claimed_at: "2027-01-01T14:00:00Z", expires_at: "2027-01-01T14:30:00Z" });
});
app.delete("/api/kiwi/claim", async (c) => {
  await c.req.json();
  return c.json({ status: "released" });
});
serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1" }, ({ port }) => console.log(`http://localhost:${port}`));
