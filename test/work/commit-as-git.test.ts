import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";
import { cliAs } from "../support/processes.js";
import { scratch } from "../support/scratch.js";

/** The environment for a `git` that first runs this shell script. */
function withGit(script: string) {
  const bin = scratch();
  const real = execFileSync("sh", ["-c", "command -v git"]).toString().trim();
  fs.writeFileSync(join(bin, "git"), `#!/bin/sh\n${script}\nexec "${real}" "$@"\n`, { mode: 0o755 });
  return { PATH: bin + delimiter + process.env.PATH };
}

describe("options", () => {
  test.each([
    [["-s", "-m", "fix: subject"]],
    [["-s", "-m", "Subject", "-m", "Signed-off-by: test <test@example.invalid>\nAcked-by:other"]],
    [["--signoff", "-m", "Subject  ", "-m", "Body\n---\nmore\n\n"]],
    [["-m", "Subject", "--trailer", "fix=12", "--trailer", "Refs: a b", "-s"]],
    [["-m", "Subject", "--author", "Zoë O'Name <zoe@example.invalid>"]],
    [["-m", "Subject", "--author", "EARLIER"]],
  ])("%j give the commit that git makes, and hooks see the same", async (args) => {
    const { root, a, git, hook, read } = sharedCopy();
    git("commit", "-q", "--allow-empty", "-m", "x", "--author", "An Earlier <earlier@example.invalid>");
    git("config", "trailer.fix.key", "Fixes");
    hook("prepare-commit-msg", '{ cat "$1"; echo "$2 $GIT_AUTHOR_NAME $PWD"; } >> .git/seen');
    const last = () => git("log", "-1", "--format=%an <%ae>%n%cn%n%B");
    a.write("a.ts", "a\n");
    expect(await cliAs(a.actor, root)("commit", ...args)).toMatchObject({ status: 0 });
    const [byKiwi, seen] = [last(), read(".git/seen")];
    git("commit", "-q", "--allow-empty", ...args);
    expect([byKiwi, seen + seen]).toEqual([last(), read(".git/seen")]);
  });

  test("an unknown author commits nothing, and --no-gpg-sign overrides the setting", async () => {
    const { root, a, git } = sharedCopy();
    a.write("a.ts", "a\n");
    git("config", "commit.gpgSign", "true");
    git("config", "gpg.program", "false");
    const run = cliAs(a.actor, root);
    const unknown = await run("commit", "-m", "a", "--no-gpg-sign", "--author", "nobody");
    expect(unknown).toMatchObject({ status: 2, stderr: expect.stringContaining("nobody") });
    expect((await run("commit", "-m", "a")).status).toBe(2);
    expect((await run("commit", "-m", "a", "--no-gpg-sign")).status).toBe(0);
    expect(git("log", "--format=%s")).toBe("a\nstart\n");
  });

  test("--dry-run needs no message, runs no hook and changes nothing", async () => {
    const { root, a, b, git, hook } = sharedCopy();
    const run = cliAs(a.actor, root);
    expect((await run("commit", "--dry-run")).status).toBe(1);
    a.write("a.ts", "a\n");
    b.write("b.ts", "b\n");
    hook("pre-commit", "touch ran");
    expect((await run("commit", "--dry-run", "-s")).stdout).toMatch(/^\s*Would commit.*a\.ts.*Would leave.*b\.ts/s);
    expect(await a.commit("a", { dryRun: true })).toMatchObject({ commit: "", left: [{ path: "b.ts" }] });
    expect([git("log", "--format=%s"), git("status", "-s")]).toEqual(["start\n", " M a.ts\n M b.ts\n"]);
  });
});

test("hooks run where git has no hook command, unless they are not executable", async () => {
  const { root, a, git, hook } = sharedCopy();
  a.write("a.ts", "a\n");
  hook("pre-commit", "exit 1");
  fs.chmodSync(join(root, ".git/hooks/pre-commit"), 0o644);
  hook("commit-msg", 'echo changed > "$1"');
  await cliAs(a.actor, root, withGit('case " $* " in *" hook run "*) exit 1;; esac'))("commit", "-m", "a");
  expect(git("log", "--format=%s")).toBe("changed\nstart\n");
});

test("a squashed merge's message goes with the commit that takes its changes", async () => {
  const { root, a, person, git } = sharedCopy();
  git("switch", "-qc", "side");
  person.write("b.ts", "side\n");
  git("commit", "-qam", "side");
  git("switch", "-q", "main");
  git("merge", "--squash", "side");
  a.write("a.ts", "a\n");
  await a.commit("Unrelated");
  expect(fs.existsSync(join(root, ".git/SQUASH_MSG"))).toBe(true);
  await person.commit("Squash");
  expect(fs.readdirSync(join(root, ".git")).filter((name) => /SQUASH|MERGE/.test(name))).toEqual([]);
});

test.each([
  ["2.39.5", [], "--quiet\n"],
  ["2.47.0", [], "--quiet --detach\n"],
  ["2.55.0", ["gc.autoDetach=no"], "--quiet --no-detach\n"],
  ["3.0.0", ["gc.autoDetach=no", "maintenance.autoDetach=1"], "--quiet --detach\n"],
  ["2.55.0", ["gc.auto=0"], ""],
  ["2.55.0", ["gc.auto=0", "maintenance.auto=true"], "--quiet --detach\n"],
  ["2.55.0", ["gc.auto=100", "maintenance.auto=off"], ""],
])("maintenance on git %s with %j", async (version, settings, flags) => {
  const { root, a, git, read } = sharedCopy();
  a.write("a.ts", "a\n");
  for (const setting of settings) git("config", ...setting.split("="));
  fs.writeFileSync(join(root, ".git/ran"), "");
  const script = `case "$*" in *version) echo git version ${version}; exit;; "maintenance run --auto"*) shift 3; echo "$*" >> .git/ran; exit;; esac`;
  expect((await cliAs(a.actor, root, withGit(script))("commit", "-m", "a")).status).toBe(0);
  expect(read(".git/ran")).toBe(flags);
});

describe("a change while the hooks run", () => {
  const save = "echo 'saved by a person' >> a.ts";
  const fix = "sed 's/var x/const x/' a.ts > .git/t; cat .git/t > a.ts; git add a.ts";
  const aside = (script: string) =>
    `git diff -U0 > .git/aside; git checkout -q -- .; ${script}; git apply --unidiff-zero .git/aside`;

  test.each([save, `${fix}; ${save}`, `${save}; exit 1`])(
    "is uncertain if they did not stage it: %s",
    async (script) => {
      const { a, git, hook } = sharedCopy();
      a.replace("a.ts", "2\n", "var x\n");
      hook("pre-commit", script);
      await a.commit("a").catch(() => {});
      expect(git("show", "HEAD:a.ts")).not.toContain("saved");
      const { patch, uncertain } = await a.diff();
      expect(patch.toString()).not.toContain("saved");
      expect(uncertain).toMatchObject([{ path: "a.ts", authors: [{ actor: a.actor }, { actor: "outside" }] }]);
    },
  );

  test.each([false, true])(
    "is the committer's if they staged it, also when the commit fails (shared: %s)",
    async (isShared) => {
      const { a, b, git, hook } = sharedCopy();
      a.replace("a.ts", "2\n", "var x\n");
      if (isShared) b.replace("a.ts", "9\n", "nine\n");
      hook("pre-commit", isShared ? aside(fix) : fix);
      hook("commit-msg", "exit 1");
      await expect(a.commit("a")).rejects.toThrow("commit-msg hook failed");
      await a.commit("a", { noVerify: true });
      expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("2", "const x"));
    },
  );
});
