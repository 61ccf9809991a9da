import fc from "fast-check";
import { expect, test } from "vitest";
import { glance } from "../../src/shell/glance.js";
import { EXACT, EXACT_IN_ZSH } from "./commands.js";
import { commandLines, RUNS } from "./generators.js";
import { foresee, lines, run, scratchRepositories, snapshot } from "./scratch.js";

const makeRepository = scratchRepositories();

test("common ways to read are harmless, and really write nothing", () => {
  const root = makeRepository();
  const before = snapshot(root);
  for (const command of lines(`
ls -la src && cat a.ts | head -20
cd src; grep -rn "a > b" . 2>/dev/null | sort | uniq -c
sed -n '1,20p;/^a/p' a.ts
find . -name '*.ts' -not -path './.git/*' | xargs wc -l
git status --short; git --no-pager diff HEAD -- a.ts 2>&1; git -C src log --oneline -5
git stash list; git branch -a; git worktree list
bash -lc 'nl -ba a.ts | sed -n 1,5p'
LC_ALL=C awk '{print $1}' a.ts # > b.ts`)) {
    expect(glance(command, root).harmless, command).toBe(true);
    run(command, root);
  }
  expect(snapshot(root)).toEqual(before);
});

test.each(
  lines(`
./script.sh
npm test
cat a.ts > b.ts
echo "$(./script.sh)"
cat <(./script.sh)
sed -n 'w b.ts' a.ts
sed $flags s/a/b/ a.ts
sort -o a.ts a.ts
uniq a.ts b.ts
awk '{print > "b.ts"}' a.ts
find . -exec ./script.sh {} +
ls | xargs ./script.sh
git diff --output=a.ts
git branch -D old
git read-tree HEAD
PAGER=./script.sh git log
bash -c 'ls; ./script.sh'
kiwi restore a.ts`),
)("%j is not known to be harmless", (command) => {
  expect(glance(command, "/work").harmless).toBe(false);
});

test("no command in which a write is foreseen is harmless", { timeout: 600_000 }, async () => {
  const root = makeRepository();
  const check = async (command: string, dialect: "bash" | "zsh") => {
    if (glance(command, root, dialect).harmless) expect(foresee(command, root, dialect)).toEqual([]);
  };
  for (const command of EXACT) await check(command, "bash");
  for (const command of EXACT_IN_ZSH) await check(command, "zsh");
  await fc.assert(fc.asyncProperty(commandLines, fc.constantFrom("bash", "zsh"), check), RUNS);
});

test.each([
  ["cat a.ts b.ts", ["/work/a.ts", "/work/b.ts"]],
  ["cd src && sed -n 1,9p x.ts | head", ["/work/src/x.ts"]],
  ["git diff -- a.ts", ["/work/a.ts"]],
  ["cat a.ts > b.ts; cat a.ts | wc -l; wc a.ts; git diff --stat a.ts", []],
])("%j shows %j", (command, reads) => {
  expect(glance(command, "/work").reads).toEqual(reads);
});

test.each([
  ["(sleep 5; ./generate > a.ts) &", true],
  ["nohup ./serve > log 2>&1 &", true],
  ["./one & ./two & wait", false],
  ["./one && ./two &> log; echo 'a & b'", false],
])("%j leaves something running: %s", (command, detaches) => {
  expect(glance(command, "/work").detaches).toBe(detaches);
});
