import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, scratchRepo } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

const LOCAL = ["-c", "protocol.file.allow=always"];
const FILE = "vendor/lib/l.ts";

async function withSubmodule() {
  const scene = await stage({ ...FILES, wipe: "git submodule foreach --recursive git checkout .\n" });
  const library = scratchRepo({ "l.ts": "one\ntwo\n" });
  git(library, ...LOCAL, "submodule", "add", "-q", scratchRepo({ "n.ts": "one\n" }), "nested");
  git(library, "commit", "-qm", "nest");
  scene.git(...LOCAL, "submodule", "add", "-q", library, "vendor/lib");
  scene.git(...LOCAL, "submodule", "update", "-q", "--init", "--recursive");
  scene.git("commit", "-qm", "add the library");
  // Where an agent has been is noted by its name for the whole machine, so these names must be no other test's.
  const newcomer = () => scene.newcomer("claude", { id: randomUUID() });
  return { ...scene, a: await newcomer(), b: await newcomer() };
}

// Each command is also run with no hook, so that git itself shows whether it harms the file.
test.each([
  ["git reset --hard --recurse-submodules", FILE, true],
  ["git reset --hard --recurse-submodules", "vendor/lib/nested/n.ts", true],
  ["git -c submodule.recurse=true reset --hard", FILE, true],
  ["git checkout -f --recurse-submodules", FILE, true],
  ["git checkout --recurse-submodules .", FILE, true],
  ["git restore --recurse-submodules vendor", FILE, true],
  ["git submodule update --force", FILE, true],
  ["cd vendor && git submodule -q update --init -f lib", FILE, true],
  ["git submodule update -f --recursive", "vendor/lib/nested/n.ts", true],
  ["git submodule deinit -f vendor/lib", FILE, true],
  ["git submodule deinit --all --force", "vendor/lib/nested/n.ts", true],
  ["git submodule foreach git reset --hard", FILE, true],
  ["git submodule foreach --recursive 'git checkout . || :'", "vendor/lib/nested/n.ts", true],
  ["git rm -f vendor/lib", FILE, true],
  ["rm -rf vendor", FILE, true],
  ["git reset --hard", FILE, false],
  ["git -c submodule.recurse=true reset --hard --no-recurse-submodules", FILE, false],
  ["git checkout --recurse-submodules -b topic", FILE, false],
  ["git restore --recurse-submodules a.ts", FILE, false],
  ["git submodule update", FILE, false],
  ["git submodule update -f", "vendor/lib/nested/n.ts", false],
  ["git submodule foreach git status", FILE, false],
])("%s, with an agent's work in %s, is refused: %s", async (command, file, harms) => {
  const { a, b, sh, text } = await withSubmodule();
  await a.edit(file, "one\n", "by a\n");
  const { deny } = await b.before({ kind: "shell", command });
  await sh(command);
  expect(!text(file)?.includes("by a")).toBe(harms);
  expect(deny).toEqual(harms ? expect.stringContaining(a.name) : undefined);
});

test("with submodule.recurse, a person's work is refused once, and can be restored after the repeat", async () => {
  const { b, git, save, sh, text } = await withSubmodule();
  git("config", "submodule.recurse", "true");
  save(FILE, "mine\n");
  expect((await b.run("git reset --hard")).deny).toContain("Refused once");
  expect((await b.run("git reset --hard")).status).toBe(0);
  expect(text(FILE)).toBe("one\ntwo\n");
  await sh(`kiwi restore ${FILE}`);
  expect(text(FILE)).toBe("mine\n");
});

test("what a script throws away from the outer repository is kept, and its author told", async () => {
  const { a, b, root, save, sh, text } = await withSubmodule();
  await a.edit(FILE, "one\n", "by a\n");
  save("vendor/lib/nested/n.ts", "mine\n");
  const { context, warning } = await b.run("sh wipe");
  expect(context).toContain(a.name);
  expect(warning).toContain("n.ts");
  expect(await a.listen()).toContain(`cd ${join(root, "vendor/lib")} && kiwi restore l.ts`);
  await sh(`kiwi restore ${FILE}; kiwi restore vendor/lib/nested/n.ts`);
  expect([text(FILE), text("vendor/lib/nested/n.ts")]).toEqual(["by a\ntwo\n", "mine\n"]);
});

test("the work in a submodule that was emptied can be restored once it is back", async () => {
  const { b, save, sh, text } = await withSubmodule();
  save(FILE, "mine\n");
  expect((await b.run("git submodule deinit -f vendor/lib")).deny).toContain("Refused once");
  expect((await b.run("git submodule deinit -f vendor/lib")).status).toBe(0);
  await b.run("git submodule update --init");
  await sh(`kiwi restore ${FILE}`);
  expect(text(FILE)).toBe("mine\n");
});
