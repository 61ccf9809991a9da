/** In each project, `b` makes a breaking edit. The command must fail in the checkout and for `b`, and pass for `a`. */
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { stage } from "../support/stage.js";

const works = (command: string) => spawnSync("sh", ["-c", command]).status === 0;
const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const PYTHON = ["/usr/bin/python3", "python3"].find((each) =>
  works(`${each} -c 'import ensurepip, setuptools, wheel'`),
);
const OFFLINE = {
  npm_config_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
  PIP_NO_INDEX: "1",
  GOPROXY: "off",
  GOTOOLCHAIN: "local",
  CARGO_NET_OFFLINE: "true",
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
};

async function project(files: Record<string, string>, install: string, env = {}) {
  const ignore = "node_modules\n.venv\n*.egg-info\n__pycache__\nbuild\n*.o\n/app\n.env\n";
  const scene = await stage({ ".gitignore": ignore, "notes.txt": "one\n", ...files }, { env: { ...OFFLINE, ...env } });
  const passes = async (command: string) => {
    const { status, stdout, stderr } = await scene.sh(command);
    expect(status, `${command}\n${stdout}${stderr}`).toBe(0);
  };
  await passes(`${install} && git add -A && git commit -qm installed --allow-empty`);
  await scene.a.edit("notes.txt", "one", "two");
  const tryAs = ({ name }: { name: string }, command: string) => `kiwi try --actor ${name} -- sh -c '${command}'`;
  return {
    ...scene,
    passes,
    tryAs,
    async isolates(command: string, [path, old, broken]: [string, string, string], before = "") {
      await scene.b.edit(path, old, broken);
      expect((await scene.sh(before + command)).status, "in the checkout").not.toBe(0);
      await passes(before + tryAs(scene.a, command));
      const { status, stderr } = await scene.sh(before + tryAs(scene.b, command));
      expect(status, `for its author: ${stderr}`).not.toBe(0);
      await passes(before + tryAs(scene.a, command));
    },
  };
}

/** Every byte and link but kiwi's own record. */
function contents(root: string, folder = ""): string[] {
  return fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const [path, file] = [join(folder, entry.name), join(root, folder, entry.name)];
    if (entry.isDirectory()) return [".git/kiwi", ".kiwi"].includes(path) ? [] : [path, ...contents(root, path)];
    const content = entry.isSymbolicLink() ? fs.readlinkSync(file) : fs.readFileSync(file);
    return `${path} ${createHash("sha1").update(content).digest("hex")}`;
  });
}

const workspace = (range: string) => ({
  "package.json": json({ name: "top", private: true, workspaces: ["packages/*"] }),
  "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
  "packages/lib/package.json": json({ name: "lib", version: "1.0.0", bin: { check: "check.js" } }),
  "packages/lib/index.js": "exports.value = 1;\n",
  "packages/lib/check.js": '#!/usr/bin/env node\nrequire("node:assert").equal(require("./index.js").value, 1);\n',
  "packages/app/package.json": json({
    name: "app",
    version: "1.0.0",
    dependencies: { lib: range },
    scripts: { test: "check && node test.js" },
  }),
  "packages/app/test.js": 'require("node:assert").equal(require("lib").value, 1);\n',
});
const BREAK_LIB: [string, string, string] = ["packages/lib/index.js", "= 1", "= 2"];

test.each([
  ["vitest", "vitest run", "= 2"],
  ["tsc", "tsc", '= "1"'],
])("%s", async (_, script, broken) => {
  const linked = ["vitest", "typescript"].map((name) => [name, `file:${join(PROJECT, "node_modules", name)}`]);
  const { isolates } = await project(
    {
      "package.json": json({ type: "module", scripts: { test: script }, devDependencies: Object.fromEntries(linked) }),
      "tsconfig.json": json({
        compilerOptions: { noEmit: true, incremental: true, outDir: "build" },
        files: ["value.ts"],
      }),
      "value.ts": "export const value: number = 1;\n",
      "value.test.ts": `import { expect, test } from "vitest";\nimport { value } from "./value";\ntest("one", () => expect(value).toBe(1));\n`,
    },
    "npm install --ignore-scripts",
  );
  await isolates("npm test", ["value.ts", "= 1", broken]);
});

test("npm workspaces; npm ci and deleting the folder's files leave the checkout as it was", async () => {
  const { root, a, save, isolates, passes, tryAs } = await project(workspace("*"), "npm install");
  await isolates("npm test -w app", BREAK_LIB);
  save(".env", "KEY=1\n");
  const before = contents(root);
  await passes(tryAs(a, "npm ci && npm test -w app"));
  await passes(
    tryAs(a, "echo >node_modules/lib/index.js; echo >.env; rm -rf node_modules/lib/ node_modules/*/* ./* .[a-z]*"),
  );
  await passes(tryAs(a, "npm test -w app"));
  expect(contents(root)).toEqual(before);
});

test("a package that only another has installed does not make the author's tests pass", async () => {
  const { a, b, sh, passes, tryAs } = await project(workspace("*"), "npm install");
  const source = scratch();
  fs.writeFileSync(join(source, "package.json"), json({ name: "extra", version: "1.0.0" }));
  fs.writeFileSync(join(source, "index.js"), "");
  await passes(`cd ${source} && npm pack`);
  expect((await b.run(`npm install -w app ${source}/extra-1.0.0.tgz`)).status).toBe(0);
  await a.edit("packages/app/test.js", "require(", 'require("extra");\nrequire(');
  await passes("npm test -w app");
  expect(await sh(tryAs(a, "npm test -w app"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("extra was not copied"),
  });
  await passes(`kiwi try --by ${a.name} --by ${b.name} -- npm test -w app`);
});

test.skipIf(!works("pnpm --version"))("pnpm workspaces", async () => {
  const { root, a, isolates, passes, tryAs } = await project(workspace("workspace:*"), "pnpm install");
  await isolates("pnpm --filter app test", BREAK_LIB);
  const before = contents(root);
  await passes(tryAs(a, "pnpm install --frozen-lockfile && pnpm --filter app test"));
  expect(contents(root)).toEqual(before);
});

test.skipIf(!works("pnpm --version"))("pnpm's copy of a file: package is not taken from another's files", async () => {
  const { a, b, sh, passes, tryAs } = await project(
    { ...workspace("file:../lib"), "pnpm-workspace.yaml": "packages:\n  - packages/app\n" },
    "pnpm install",
  );
  await a.edit("packages/app/test.js", "value, 1", "value, 2");
  await b.edit(...BREAK_LIB);
  await passes("rm -rf node_modules && pnpm install && node packages/app/test.js");
  expect(await sh(tryAs(a, "node packages/app/test.js"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("lib was not copied"),
  });
});

const python = (folder: string) => ({
  "pyproject.toml": `[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n[project]\nname = "calc"\nversion = "1"\n[project.scripts]\ncheck = "calc:check"\n`,
  [`${folder}/__init__.py`]: "VALUE = 1\n\ndef check():\n    assert VALUE == 1\n",
});
const venvAt = (venv: string, how: string) =>
  `${PYTHON} -m venv --system-site-packages --without-pip ${venv} && ${venv}/bin/python -m pip install --no-build-isolation ${how}`;

test.skipIf(!PYTHON).each([
  ["in the checkout, by a path file", "src/calc", () => ".venv"],
  ["in the checkout, by an import hook", "calc", () => ".venv"],
  ["elsewhere", "src/calc", () => join(scratch(), "venv")],
])("a Python venv with an editable install %s", async (_, folder, where) => {
  const venv = where();
  const { isolates } = await project(python(folder), venvAt(venv, "-e ."));
  const command = `${venv}/bin/check && cd / && check && python -c "import calc; calc.check()"`;
  await isolates(command, [`${folder}/__init__.py`, "VALUE = 1", "VALUE = 22"], `. ${venv}/bin/activate; `);
});

test.skipIf(!PYTHON || !works("make --version"))("a venv elsewhere that only the Makefile names", async () => {
  const venv = join(scratch(), "venv");
  const Makefile = `VENV = ${venv}\ntest:\n\t$(VENV)/bin/check\n`;
  const { isolates } = await project({ ...python("src/calc"), Makefile }, venvAt(venv, "-e ."));
  await isolates("make test", ["src/calc/__init__.py", "VALUE = 1", "VALUE = 22"]);
});

test.skipIf(!PYTHON)("Python packages that came from another's manifest or files are left out", async () => {
  const source = (await stage({ ...python("src/calc"), ".gitignore": "*\n" })).root;
  const declared = await project({ "requirements.txt": "# none\n" }, venvAt(".venv", source));
  await declared.passes(declared.tryAs(declared.a, ".venv/bin/check"));
  await declared.b.edit("requirements.txt", "# none\n", "# none\nCalc==1\n");
  const copied = await project(python("src/calc"), venvAt(".venv", "."));
  await copied.b.edit("src/calc/__init__.py", "VALUE = 1\n", "VALUE = 1\nMORE = 2\n");
  for (const { a, sh, tryAs } of [declared, copied]) {
    expect(await sh(tryAs(a, '.venv/bin/python -c "import calc"'))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("calc was not copied"),
    });
  }
});

test.skipIf(!works("go version"))("Go", { timeout: 180_000 }, async () => {
  const { isolates } = await project(
    {
      "go.mod": "module example.test/calc\n\ngo 1.19\n",
      "lib/lib.go": "package lib\n\nconst Value = 1\n",
      "calc_test.go": `package calc\n\nimport (\n\t"testing"\n\n\t"example.test/calc/lib"\n)\n\nfunc TestValue(t *testing.T) {\n\tif lib.Value != 1 {\n\t\tt.Fail()\n\t}\n}\n`,
    },
    "true",
  );
  await isolates("go test -vet=off ./...", ["lib/lib.go", "= 1", "= 2"]);
});

test.skipIf(!works("make --version && cc --version"))("make, with a header that its rules do not know of", async () => {
  const { isolates } = await project(
    {
      Makefile: "test: app\n\t./app\napp: app.o\n",
      "app.c": '#include "value.h"\nint main(void) { return VALUE; }\n',
      "value.h": "#define VALUE 0\n",
    },
    "true",
  );
  await isolates("make test", ["value.h", "0", "1"]);
});

test.skipIf(!works("cargo --version"))("Cargo, with a shared output folder", async () => {
  const { isolates } = await project(
    {
      "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\n',
      "src/main.rs": "fn main() { std::process::exit(0) }\n",
    },
    "cargo generate-lockfile",
    { CARGO_TARGET_DIR: scratch() },
  );
  await isolates("cargo run -q", ["src/main.rs", "(0)", "(1)"]);
});

test("a folder that is slow to prepare shows progress, on stderr", async () => {
  const { a, git, sh, tryAs } = await project({ ".gitattributes": "slow filter=slow\n", slow: "text\n" }, "true");
  git("config", "filter.slow.smudge", "sleep 5; cat");
  expect(await sh(tryAs(a, "cat slow"))).toMatchObject({
    stdout: "text\n",
    stderr: expect.stringContaining("preparing the private folder"),
  });
});
