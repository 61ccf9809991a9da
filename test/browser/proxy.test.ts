import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "vitest";
import { cliAs, start, until } from "../support/processes.js";
import { scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { button, claimOnPage, openPage, rows, signIn, texts } from "./support.js";

const hasProgram = (name: string, option: string) => spawnSync(name, [option]).status === 0;

/** nginx as docs/remote.md sets it up, with a certificate made for the test. */
async function startNginx(upstream: string) {
  const folder = scratch();
  const subject = "-subj /CN=localhost -keyout key.pem -out certificate.pem";
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes ${subject}`;
  execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe" });
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  writeFiles(folder, {
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
      http {
        access_log off; ${temporary.join(" ")}
        server {
          listen 127.0.0.1:${port} ssl;
          ssl_certificate certificate.pem;
          ssl_certificate_key key.pem;
          location / {
            proxy_pass ${upstream};
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_read_timeout 61m;
          }
        }
      }`,
  });
  start("nginx", ["-p", folder, "-c", join(folder, "nginx.conf"), "-e", "stderr"], { cwd: folder });
  await until(() => once(connect(port, "127.0.0.1").end(), "connect"));
  return `https://127.0.0.1:${port}`;
}

test("behind nginx with TLS it signs in, claims, follows events and notices an outage", async ({ skip }) => {
  skip(!hasProgram("nginx", "-v") || !hasProgram("openssl", "version"), "nginx or openssl is not on the PATH");
  const root = scratchRepo();
  const token = (await cliAs("A", root)("token", "create", "far")).stdout.trim();
  const server = await startServer(root, ["--auth"]);
  const page = await openPage(await startNginx(server.url), { ignoreHTTPSErrors: true });
  await signIn(page, token);
  await claimOnPage(page, { "File or folder": "src/a.ts" });
  await cliAs("A", root)("claim", "src/b.ts");
  await rows(page).toEqual(["src/a.ts far", "src/b.ts A"]);

  server.child.kill("SIGKILL");
  await texts(page, "[role=status]").toEqual(["Disconnected"]);
  await button(page, "Sign out").click();
  await texts(page, "h2").toEqual(["This server asks for a token"]);
});
