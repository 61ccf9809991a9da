import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { agentIn } from "../../support/agents.js";
import { git, scratch, scratchRepo, writeFiles } from "../../support/scratch.js";
import { numbered } from "../../support/stage.js";

const BASE = numbered("a");

/** A git from before `GIT_NO_LAZY_FETCH`. */
function olderGit() {
  const bin = scratch();
  const real = execFileSync("sh", ["-c", "command -v git"]).toString().trim();
  fs.writeFileSync(join(bin, "git"), `#!/bin/sh\nunset GIT_NO_LAZY_FETCH\nexec "${real}" "$@"\n`, { mode: 0o755 });
  return { PATH: bin + delimiter + process.env.PATH };
}

test.each([
  ["this git", () => ({})],
  ["an older git", olderGit],
])("a hook fetches nothing in a partial clone, with %s", async (_, envOf) => {
  const origin = scratchRepo({ "a.ts": BASE });
  git(origin, "config", "uploadpack.allowFilter", "true");
  git(origin, "branch", "other");
  for (const branch of ["other", "main"]) {
    git(origin, "checkout", "-q", branch);
    writeFiles(origin, { "a.ts": BASE.replace("a5\n", `on ${branch}\n`) });
    git(origin, "commit", "-qam", branch);
  }
  const clone = scratch();
  git(clone, "clone", "-q", "--filter=blob:none", `file://${origin}`, ".");
  git(clone, "worktree", "add", "-q", join(scratch(), "other"), "other");
  const packs = () => fs.readdirSync(join(clone, ".git/objects/pack"));
  const before = packs();

  const agent = agentIn(clone, "claude", "partial", { env: envOf() });
  const path = join(clone, "a.ts");
  await agent.use({ kind: "edit", path, replacements: [{ old: "on main\n", new: "edited\n" }] }, () =>
    fs.writeFileSync(path, BASE.replace("a5\n", "edited\n")),
  );
  await agent.before({ kind: "shell", command: "git show HEAD^:a.ts > a.ts" });
  expect(packs()).toEqual(before);

  git(clone, "show", "HEAD^:a.ts");
  expect(packs()).not.toEqual(before);
});
