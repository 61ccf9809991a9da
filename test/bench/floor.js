// The floor: the least that a claims server must do. It looks at the path, appends to a journal, and puts a lease file in
// place or removes it. It checks no rule and shares its state with nobody.
import fs from "node:fs";
import { createServer } from "node:http";

fs.mkdirSync(".floor/leases", { recursive: true });
const journal = fs.openSync(".floor/journal", "a");

function change(method, claimed_by, path) {
  const file = `.floor/leases/${encodeURIComponent(path)}.json`;
  if (method === "DELETE") {
    fs.writeSync(journal, `${JSON.stringify({ released: path })}\n`);
    fs.unlinkSync(file);
    return '{"status":"released"}';
  }
  fs.statSync(path);
  const now = Date.now();
  const [claimed_at, expires_at] = [now, now + 1_800_000].map((time) => new Date(time).toISOString());
  const lease = JSON.stringify({ path, claimed_by, claimed_at, expires_at });
  fs.writeSync(journal, `${lease}\n`);
  fs.writeFileSync(".floor/staged", lease);
  fs.renameSync(".floor/staged", file);
  return lease;
}

const server = createServer((request, response) => {
  let body = "";
  request.on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => {
    const reply = change(request.method, request.headers["x-actor"], JSON.parse(body).path);
    response.writeHead(200, { "content-type": "application/json", "content-length": Buffer.byteLength(reply) });
    response.end(reply);
  });
});
server.listen(0, "127.0.0.1", () => console.log(`http://localhost:${server.address().port}`));
