/** Formatters, package managers and inline scripts. */
import { join, relative } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { changedBetween, foresee, inShort, isInstalled, lines, run, scratchRepositories, snapshot } from "./scratch.js";

const SOURCES = ["a.ts", "c.md", "m.go", "m.py", "src/b.ts", "src/lib.rs", "src/n.go", "src/n.py"];
const SCRIPTS = { format: "prettier --write .", lint: "eslint src", check: "prettier --check .", test: "vitest" };
const makeRepository = scratchRepositories(`
git init -q; mkdir src
for f in ${SOURCES.join(" ")} package-lock.json pyproject.toml go.mod Cargo.toml; do echo a > $f; done
echo '${JSON.stringify({ scripts: SCRIPTS })}' > package.json
`);
let root: string;
beforeAll(() => {
  root = makeRepository();
});

test.each([
  ["prettier --write a.ts", "a.ts"],
  ["prettier --write .", "a.ts c.md src/b.ts"],
  ["npx --yes prettier@3 -w 'src/**/*.{ts,tsx}'", "src/b.ts"],
  ["./node_modules/.bin/prettier --config c.md --write src", "src/b.ts"],
  ["pnpm exec eslint --fix", "a.ts src/b.ts"],
  ["yarn prettier --write a.ts", "a.ts"],
  ["bunx @biomejs/biome check --write src", "src/b.ts"],
  ["npm run format", "a.ts c.md src/b.ts"],
  ["cd src && pnpm format", "a.ts c.md src/b.ts"],
  ["npm run lint -- --fix", "src/b.ts"],
  ["black .", "m.py src/n.py"],
  ["python3 -m black -l 100 m.py", "m.py"],
  ["uv run ruff format", "m.py src/n.py"],
  ["ruff check --select I --fix src", "src/n.py"],
  ["gofmt -l -w .", "m.go src/n.go"],
  ["go fmt", "m.go"],
  ["go fmt ./...", "m.go src/n.go"],
  ["cd src; cargo fmt --all", "src/lib.rs"],
  ["cargo clippy --fix --allow-dirty", "src/lib.rs"],
])("%j formats %s", async (command, expected) => {
  const effects: any[] = foresee(command, root);
  const covered = SOURCES.filter((file) => effects.some((effect) => effect.covers(join(root, file))));
  expect(covered.join(" ")).toBe(expected);
});

test.each([
  ["npx prettier --write .", "npx prettier --write FILE..."],
  ["npm run format", "npx prettier --write FILE..."],
  ["uv run ruff check --fix", "uv run ruff check --fix FILE..."],
  ["go fmt ./...", "gofmt -w FILE..."],
  ["prettier --trailing-comma es5 -w .", "prettier --trailing-comma es5 -w FILE..."],
  ["cargo fmt", "rustfmt FILE..."],
  ["cargo fix", undefined],
  ["prettier --write a.ts", undefined],
])("%j narrows to %j", async (command, narrower) => {
  expect(foresee(command, root)).toMatchObject([{ narrower }]);
});

test.each([
  ["npm install ms", "+package.json +package-lock.json"],
  ["cd src && npm i -D ms", "+package.json +package-lock.json"],
  ["npm uninstall --no-package-lock ms", "+package.json"],
  ["pnpm add ms", "+package.json"],
  ["yarn remove ms", "+package.json"],
  ["uv add requests", "+pyproject.toml"],
  ["poetry add --group dev pytest", "+pyproject.toml"],
  ["go get example.com/x", "+go.mod"],
  ["go mod tidy", "+go.mod"],
  ["cargo add serde", "+Cargo.toml"],
  [`python -c "open('a.ts', 'w').write('x')"`, ">a.ts"],
  [`python -c "s = open('a.ts').read(); open('a.ts', 'w').write(s + 'x')"`, "+a.ts"],
])("%j writes %s", async (command, expected) => {
  expect(inShort(foresee(command, root), root).join(" ")).toBe(expected);
});

test.each(
  lines(`
prettier --check .
prettier a.ts
prettier --write --help
npm run check; npm run lint; npm test; npm run missing
eslint --fix-dry-run .
biome check .
black --check .; black --diff m.py; isort -c .
ruff check .; ruff format --check; ruff check --fix --diff
gofmt -l .; go vet ./...; go test ./...; go mod tidy -diff
cargo fmt --check; cargo fmt -- --check; cargo clippy; cargo build
npm install; npm ci; npm ls ms; npm view ms
npm install -g ms
npm install --no-save ms
npm install --dry-run ms
npm install --prefix src ms
npm install --omit dev
pnpm install --reporter silent
mkdir try && cd try && npm init -y && npm install ms
pip install requests
`),
)("%j writes nothing that can be foreseen", async (command) => {
  expect(foresee(command, root)).toEqual([]);
});

describe.runIf(process.platform !== "win32" && isInstalled("python3"))("against the real interpreters", () => {
  test.each([
    ...lines(String.raw`
python3 -c "open('a.ts','w').write('x')"
python3 -c 'open("a.ts", mode="a", encoding="utf8").write("x")'
python3 -c "p='a.ts'; s=open(p).read(); open(p,'w').write(s.replace('a','b'))"
python3 -c "from pathlib import Path; Path('src/b.ts').write_text(Path('a.ts').read_text() * 2)"
python3 -c "import pathlib; p = pathlib.Path('a.ts'); p.write_bytes(b'x')"
cd src && python3 -c "f = open('b.ts', 'r+'); f.write('x')"
python3 -c "print(open('a.ts').read(), open('c.md', 'rb').read(), open('m.py', encoding='ascii'))"
python3 -c "print(\"open('a.ts', 'w')\") # open('c.md', 'w')"
node -e "require('fs').writeFileSync('a.ts', 'x')"
node -e 'const fs = require("fs"), f = "a.ts"; fs.appendFileSync(f, fs.readFileSync("c.md"))'
node -p "require('fs').readFileSync('a.ts', 'utf8')"
`),
    "python3 - <<'EOF'\np = 'a.ts'\nwith open(p) as f:\n    s = f.read()\np = 'c.md'\nwith open(p, 'w') as f:\n    f.write(s * 2)\nEOF",
    "cat > fix.py <<'EOF'\nopen('a.ts', 'w').write('x')\nEOF\npython3 fix.py",
  ])("%s", async (command) => {
    const root = makeRepository();
    const before = snapshot(root);
    const effects: any[] = foresee(command, root);
    run(command, root);
    expect(new Set(effects.map(({ path }) => relative(root, path)))).toEqual(changedBetween(before, snapshot(root)));
  });
});

test.each([
  `python3 -c "open('a' + '.ts', 'w')"`,
  `python3 -c "open('a.ts' + '.bak', 'w')"`,
  `python3 -c "p = 'a.ts'; p += '.bak'; open(p, 'w')"`,
  `python3 -c "(out / 'a.ts').write_text('x')"`,
  `python3 -c "import os; os.chdir('/tmp'); open('a.ts', 'w')"`,
  `python3 -c "archive.open('a.ts', 'w')"`,
])("a name that is worked out is not guessed: %s", async (command) => {
  expect(foresee(command, root)).toEqual([]);
});
