// `kiwi try` against a new worktree with `npm ci`: 20,000 files, and 5,000 installed ones in 250 packages from local tarballs.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Agent } from "../agent.js";
import { backgroundPath, git, gitMs, inTurn, KIWI, msOf, run, sourceRepository, temporaryFolder } from "../harness.js";
import { ms, report } from "../table.js";

const FILES_IN_PACKAGE = 20;

export default async function ({ quick }) {
  const folder = temporaryFolder();
  const names = Array.from({ length: quick ? 25 : 250 }, (_, n) => `package${n}`);
  const dependencies = Object.fromEntries(names.map((name) => [name, `file:${tarball(folder, name)}`]));
  const root = sourceRepository(quick ? 2000 : 20_000, { "package.json": JSON.stringify({ dependencies }) });
  const npm = (cwd, command) => msOf(run("npm", [command, "--offline", "--no-audit"], { cwd, env: { HOME: folder } }));
  await npm(root, "install");
  git(root, "add", "-A");
  git(root, "commit", "-qm", "lock");
  const [one, other] = [await new Agent(root, "one").begin(), await new Agent(root, "other").begin()];
  await other.edit(backgroundPath(1), "line 7;", "another's;");
  let TMPDIR;
  let edits = 0;
  const tryEdit = async () => {
    await one.edit(backgroundPath(2), `line ${edits++};`, "edited;");
    // What the measure before has written must not be charged to this one.
    execFileSync("sync");
    const args = [KIWI, "try", "--", "grep", "-q", "edited", backgroundPath(2)];
    return msOf(run(process.execPath, args, { cwd: root, env: { ...one.env, TMPDIR } }));
  };
  const { worktree, first, second, later } = await inTurn(quick ? 1 : 3, {
    async worktree(round) {
      const top = join(temporaryFolder(), `topic${round}`);
      execFileSync("sync");
      return (await gitMs(root, "worktree", "add", "-q", top)) + (await npm(top, "ci"));
    },
    first() {
      TMPDIR = temporaryFolder();
      return tryEdit();
    },
    second: tryEdit,
    later: tryEdit,
  });
  const line = (label, time, atMost) => report(label, time / worktree, { atMost, detail: ms(time) });
  line("`git worktree add` and `npm ci`", worktree);
  line("The first `kiwi try`", first, 0.2);
  line("The second, after an edit", second, 0.05);
  line("The third, after an edit", later, 0.05);
}

function tarball(folder, name) {
  const source = join(folder, name, "package");
  fs.mkdirSync(join(source, "lib"), { recursive: true });
  fs.writeFileSync(join(source, "package.json"), JSON.stringify({ name, version: "1.0.0" }));
  for (let n = 1; n < FILES_IN_PACKAGE; n++) {
    fs.writeFileSync(join(source, "lib", `${n}.js`), `exports.${name}_${n} = 1;\n`.repeat(100));
  }
  execFileSync("tar", ["-czf", `${name}.tgz`, "-C", name, "package"], { cwd: folder });
  return join(folder, `${name}.tgz`);
}
