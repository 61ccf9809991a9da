import { expect, test } from "vitest";
import { repositoryAt } from "../../src/git/repository.js";
import { makersOf } from "../../src/sessions/makers.js";
import { remoteFor } from "../support/remote.js";
import { stage } from "../support/stage.js";

test("commits that a pull rebases stay their makers'", async () => {
  const { root, a, b, git } = await stage();
  const up = remoteFor(root);
  await a.write("one.ts", "1\n");
  await a.run("git add one.ts && git commit -qm same one.ts");
  await b.write("two.ts", "2\n");
  await b.run("git add two.ts && git commit -qm same two.ts");
  const pushed = up.push({ "up.ts": "up\n" });
  await a.run("kiwi pull");
  const makers = (name) => makersOf(repositoryAt(root), [git("rev-parse", name).trim()]).map(({ actor }) => actor);
  expect([git("rev-parse", "HEAD~2").trim(), makers("HEAD~"), makers("HEAD")]).toEqual([pushed, [a.name], [b.name]]);
});
