/** Which commands keep what they do not match, and what a patch leaves. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { foresee, inShort, lines, run, scratchRepositories } from "./scratch.js";

const makeRepository = scratchRepositories();
let root: string;
beforeAll(() => {
  root = makeRepository();
});
const isSelective = (command: string) => foresee(command, root).map((effect: any) => effect.selective === true);

test.each(
  lines(String.raw`
sed -i 's/a/b/g; s|c/d|e\|3d|' a.ts
sed -i '' -E -e "s/$OLD/1/2" -e '/x/,/y/d' a.ts
sed -i '/x/a 3 more' a.ts
sed -i '/x/{s/a/b/;}' a.ts
perl -0pi -e 's/a/b/' a.ts
awk -i inplace '{ sub(/a/, "b") } 1' a.ts
python3 -c "from pathlib import Path; p = Path('a.ts'); p.write_text(p.read_text().replace('chdir', 'x[1]'))"
python3 -c "import json, sys; d = json.load(open('a.ts', 'r')); d['a'][0] = 1; json.dump(d, open('a.ts', 'w'))"
`),
)("%s keeps what it does not match", (command) => expect(isSelective(command)).toEqual([true]));

test.each(
  lines(String.raw`
sed -i 3d a.ts
sed -i 's/a/b/; 2,4s/c/d/' a.ts
sed -i "$N"d a.ts
sed -i '/x/!d' a.ts
sed -i '/x/,$d' a.ts
sed -ni s/a/b/p a.ts
sed -i -f script a.ts
perl -ni -e 'print if /a/' a.ts
perl -pi -e 's/a/b/ if $. == 3' a.ts
awk -i inplace 'NR == 3 { next } 1' a.ts
awk -i inplace '/a/ { print }' a.ts
python3 -c "s = open('b.ts').read(); open('a.ts', 'w').write(s)"
python3 -c "l = open('a.ts').readlines(); del l[3]; open('a.ts', 'w').writelines(l)"
node -e "l = fs.readFileSync('a.ts', 'utf8').split('\n'); l.splice(3, 1); fs.writeFileSync('a.ts', l.join('\n'))"
`),
)("%s may not", (command) => expect(isSelective(command)).toEqual([false]));

const DIFF =
  "--- a/same\n+++ b/same\n@@ -4,3 +4,3 @@\n x\n-y\n+new\n z\n--- a/c.md\n+++ b/c.md\n@@ -1,2 +1,2 @@\n a c.md\n-more\n+less\n";

test.each([
  ["git apply fix", "true"],
  ["patch -p1 -i fix", "true"],
  ["git apply --rev fix", "git apply fix"],
])("what %j leaves is known, also among lines that look alike", (command, before) => {
  const root = makeRepository();
  run(`printf 'x\\ny\\nz\\nx\\ny\\nz\\n' > same; cat > fix <<'END'\n${DIFF}END\n${before}`, root);
  const foreseen = foresee(command, root).map((effect: any) => effect.content());
  run(command, root);
  expect(foreseen.sort()).toEqual(["c.md", "same"].map((file) => readFileSync(join(root, file), "utf8")));
});

test.each([
  ["git restore --stage ."],
  ["git clean --forc --dry"],
  ["git restore --sta --work b.ts", "!b.ts"],
  ["git reset --ha", "!a.ts", "!added.txt", "!b.ts", "!café.ts", "!src/x.ts"],
])("git's options may be cut short: %s", (command, ...expected) => {
  expect(inShort(foresee(command, root), root)).toEqual(expected);
});
