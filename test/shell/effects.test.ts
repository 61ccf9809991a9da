import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { shellEffects } from "../../src/shell/walk.js";
import { TABLE } from "./commands.js";
import { commandLines, RUNS } from "./generators.js";
import { foresee, inShort, scratchRepositories } from "./scratch.js";

const makeRepository = scratchRepositories();
const SLOW = { timeout: 600_000 };
let root: string;
beforeAll(() => {
  root = makeRepository();
});

test.each(TABLE)("%s", async (command, ...expected) => {
  expect(inShort(foresee(command, root), root)).toEqual(expected);
});

test("a discard names its command, and asking git changes and runs nothing", async () => {
  const index = readFileSync(join(root, ".git/index"));
  const [effect] = foresee("git -c core.fsmonitor='touch ran' reset --hard", root);
  expect(effect).toMatchObject({ kind: "discard", command: "git reset --hard" });
  expect(existsSync(join(root, "ran"))).toBe(false);
  expect(readFileSync(join(root, ".git/index"))).toEqual(index);
});

test("find, grep and git are asked only in ways that write nothing", async () => {
  for (const lister of [
    "find . -fprint ran",
    "find . -name a.ts -exec touch ran ';'",
    "find . -name a.ts -execdir touch ran ';'",
    "find . -name a.ts -delete",
    "git diff --name-only --output=ran",
    "git -c core.fsmonitor='touch ran' ls-files -m",
  ]) {
    foresee(`${lister} | xargs rm; rm $(${lister})`, root);
    expect([existsSync(join(root, "ran")), existsSync(join(root, "a.ts"))], lister).toEqual([false, true]);
  }
});

test("the home folder and git's settings come from the environment that is given", () => {
  const alias = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "alias.drop", GIT_CONFIG_VALUE_0: "!rm a.ts" };
  const env = { PATH: process.env.PATH, HOME: join(root, "src"), ...alias };
  expect(inShort(shellEffects("rm ~/x.ts; git drop", { cwd: root, env }), root)).toEqual(["-src/x.ts", "-a.ts"]);
});

test("git outside a repository, or in a missing folder, yields nothing", async () => {
  expect(foresee("git -C .. stash; git -C missing stash", root)).toEqual([]);
});

test.each([
  ["a 1 MB heredoc", `cat <<EOF\n${"rm b.ts > c $x\n".repeat(70_000)}EOF`],
  ["a 1 MB argument", `echo '${"x ".repeat(500_000)}'`],
  ["a brace explosion", `rm ${"{a,b}".repeat(60)} {1..99999999999}`],
  ["a glob that backtracks", `rm ${"*a".repeat(40)}b`],
  ["a glob explosion", `rm -f ${"*/../".repeat(30)}nothing`],
  ["a loop of substitutions", "for i in {1..200}; do n=$(grep -l x c.md); done"],
  ["a function that calls itself", "f() { f; f; }; f"],
])("%s does not hide what follows", SLOW, async (_, command) => {
  expect(inShort(foresee(`${command}\nrm a.ts`, root), root)).toEqual(["-a.ts"]);
});

test.each([
  ["nesting", `${"$(".repeat(50_000)}x${")".repeat(50_000)}`],
  ["loops", `${"for i in {1..999}; do ".repeat(9)}:${"; done".repeat(9)}`],
  ["doubling", `x=ab; ${"x=$x$x; x+=$x; ".repeat(999)}`],
  ["eval", `x='eval "$x"'; eval "$x"`],
  ["wrappers", "env ".repeat(50_000)],
  ["git calls", "for i in {1..9999}; do git restore c.md; done"],
])("endless %s ends, and keeps what came before", SLOW, async (_, command) => {
  expect(inShort(foresee(`rm a.ts\n${command}`, root), root)).toEqual(["-a.ts"]);
});

test("a file that is doubled again and again ends the analysis", SLOW, async () => {
  const command = `echo > f; ${"cat f f > g; cat g g > f; ".repeat(50)}xargs rm < f`;
  expect(inShort(foresee(command, root), root)).toEqual([">f", ">g"]);
});

test("any text gives only absolute, fully known paths", SLOW, async () => {
  const property = fc.asyncProperty(fc.oneof(commandLines, fc.string({ unit: "binary" })), async (command) => {
    for (const effect of foresee(command, root)) {
      for (const path of "paths" in effect ? effect.paths : "path" in effect ? [effect.path] : []) {
        expect(path.startsWith("/") && !path.includes("\uffff")).toBe(true);
      }
    }
  });
  await fc.assert(property, RUNS);
});
