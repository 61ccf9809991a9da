import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { recorded } from "../support/payloads.js";
import { PROJECT, start } from "../support/processes.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { served } from "../support/server.js";

/** `ALL_INSTALLERS=1` fetches these versions of Node and npm, and tries each in place of the machine's own. */
const TOOLCHAINS = process.env.ALL_INSTALLERS
  ? [
      ["20.19.0", "10"],
      ["20.19.0", "11"],
      ["26", "11"],
      ["26", "12"],
    ]
  : [[]];
const SLOW = { timeout: 900_000 };

/** npm keeps this machine's settings, which say how to reach a registry, but not those of the npm that runs the tests. */
function npmOn(PATH: string | undefined) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)|^NODE_ENV$/.test(name)),
  );
  const quiet = ["--no-audit", "--no-fund", "--prefer-offline"];
  return (cwd: string, ...args: string[]) =>
    execFileSync("npm", [...args, ...quiet], { cwd, env: { ...env, PATH }, encoding: "utf8", stdio: "pipe" });
}

/** A PATH on which these versions come first. */
function pathWith(node?: string, npm?: string) {
  if (!node) return process.env.PATH;
  const [folder, nodePackage] = [scratch({ "package.json": "{}" }), `node-${process.platform}-${process.arch}`];
  npmOn(process.env.PATH)(folder, "install", "--ignore-scripts", `${nodePackage}@${node}`, `npm@${npm}`);
  const folders = [`node_modules/${nodePackage}/bin`, "node_modules/.bin"].map((bin) => join(folder, bin));
  return [...folders, process.env.PATH].join(delimiter);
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

async function expectMainJob(command: string, PATH?: string) {
  const options = {
    cwd: scratchRepo({ "runbooks/deploy.md": "" }),
    env: { PATH: `${dirname(command)}${delimiter}${PATH}`, HOME: scratch() },
  };
  const server = await served(start(command, ["serve", "--port", "0"], options));
  expect((await server.claim("agent:deployer", "runbooks/deploy.md", { lease_duration: "45m" })).status).toBe(200);
  expect((await start(command, ["check", "runbooks"], options).done).status).toBe(1);
  expect((await server.request("GET", "/openapi.json")).status).toBe(200);
  const input = JSON.stringify(recorded("claude-PreToolUse-Write", options.cwd)).replace(
    "held.txt",
    "runbooks/deploy.md",
  );
  expect((await start(command, ["hook", "claude"], { ...options, input }).done).stdout).toContain("agent:deployer");
}

describe.each(TOOLCHAINS)("Node %s, npm %s", (...versions) => {
  test("it installs from a clone and from its tarball, and its library loads with types", SLOW, async () => {
    const PATH = pathWith(...versions);
    const [npm, copy, linked, prefix] = [npmOn(PATH), copyOfProject(), scratch(), scratch()];
    npm(copy, "install");
    npm(copy, "install", "--global", "--prefix", linked, ".");
    await expectMainJob(join(linked, "bin/kiwi"), PATH);

    const tarball = join(copy, npm(copy, "pack", "--ignore-scripts").trim().split("\n").at(-1)!);
    expect(execFileSync("tar", ["tzf", tarball], { encoding: "utf8" })).not.toContain("bytecode");
    npm(prefix, "install", "--global", "--prefix", prefix, tarball);
    await expectMainJob(join(prefix, "bin/kiwi"), PATH);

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
    expect((await start("node", ["use.js"], { cwd: project, env: { PATH } }).done).stdout).toBe("a number 200\n");
  });

  test.each(["locally", "globally"])("it installs %s from a git URL", SLOW, async (how) => {
    const PATH = pathWith(...versions);
    const [npm, folder] = [npmOn(PATH), scratch({ "package.json": "{}" })];
    const permission = Number.parseInt(npm(folder, "--version"), 10) >= 12 ? ["--allow-git=root"] : [];
    const place = how === "globally" ? ["--global", "--prefix", folder] : [];
    npm(folder, "install", `git+${pathToFileURL(copyOfProject())}`, ...permission, ...place);
    await expectMainJob(join(folder, how === "globally" ? "bin/kiwi" : "node_modules/.bin/kiwi"), PATH);
  });
});
