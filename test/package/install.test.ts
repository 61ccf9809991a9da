import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { PROJECT, start } from "../support/processes.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { served } from "../support/server.js";

/** npm keeps this machine's settings, which say how to reach a registry, but not those of the npm that runs the tests. */
function npm(cwd: string, ...args: string[]) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)|^NODE_ENV$/.test(name)),
  );
  return execFileSync("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
}

/** The project's files as they are now, in a repository of their own. */
function copyOfProject() {
  const copy = scratch();
  for (const path of git(PROJECT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (path && fs.existsSync(join(PROJECT, path))) fs.cpSync(join(PROJECT, path), join(copy, path));
  }
  git(copy, "init", "-q");
  git(copy, "add", "-A");
  git(copy, "commit", "-qm", "copy");
  return copy;
}

async function expectMainJob(command: string) {
  const root = scratchRepo({ "runbooks/deploy.md": "" });
  const server = await served(start(command, ["serve", "--port", "0"], { cwd: root }));
  expect((await server.claim("agent:deployer", "runbooks/deploy.md", { lease_duration: "45m" })).status).toBe(200);
  expect((await start(command, ["check", "runbooks"], { cwd: root }).done).status).toBe(1);
  expect((await server.request("GET", "/openapi.json")).status).toBe(200);
}

test("the packed package runs, and its library loads with types", { timeout: 300_000 }, async () => {
  const copy = copyOfProject();
  const tarball = join(copy, npm(copy, "pack").trim().split("\n").at(-1)!);
  const prefix = scratch();
  npm(prefix, "install", "--global", "--prefix", prefix, tarball);
  await expectMainJob(join(prefix, "bin/kiwi"));

  const project = scratchRepo({ "package.json": '{"type":"module"}', a: "" });
  npm(project, "install", tarball);
  writeFiles(project, {
    "use.ts": `import { type Claim, createApp, openClaims } from "kiwi-claims";
      const claims: Claim[] = await openClaims({ actor: "A" }).claim("a");
      // @ts-expect-error A fence is a number.
      const fence: string = claims[0].fence;
      console.log(claims[0].path, typeof fence, (await createApp().request("/readyz")).status);`,
  });
  const tsc = [join(PROJECT, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext", "use.ts"];
  expect(await start(process.execPath, tsc, { cwd: project }).done).toMatchObject({ status: 0, stdout: "" });
  expect((await start(process.execPath, ["use.js"], { cwd: project }).done).stdout).toBe("a number 200\n");
});

test.each(["locally", "globally"])("it installs %s from a git URL", { timeout: 300_000 }, async (how) => {
  const url = `git+${pathToFileURL(copyOfProject())}`;
  const folder = scratch({ "package.json": "{}" });
  npm(folder, "install", url, ...(how === "globally" ? ["--global", "--prefix", folder] : []));
  await expectMainJob(join(folder, how === "globally" ? "bin/kiwi" : "node_modules/.bin/kiwi"));
});
