import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Redirect } from "../../src/work/try/redirect.js";
import { PROJECT, startKiwi, until } from "../support/processes.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";

const IGNORE = "node_modules\n.env*\ndist/\n";

/** `a` and `b` have each changed a.ts. */
async function shared(files = {}, options = {}) {
  const scene = await stage({ ...FILES, ".gitignore": IGNORE, ...files }, options);
  await scene.a.edit("a.ts", "a1\n", "by a\n");
  await scene.b.edit("a.ts", "a9\n", "by b\n");
  const begin = (script: string, { cwd = scene.root, env = {}, input = "", flags = [] as string[] } = {}) =>
    startKiwi(["try", "--actor", scene.a.name, ...flags, "--", "sh", "-c", script], {
      cwd,
      env: { ...scene.env, ...env },
      input,
    });
  const run = (...args: Parameters<typeof begin>) => begin(...args).done;
  const printed = async (...args: Parameters<typeof begin>) => {
    const { status, stdout, stderr } = await run(...args);
    expect(status, stderr).toBe(0);
    return stdout.trim();
  };
  return { ...scene, begin, run, printed };
}

test("runs in the matching subfolder on one author's changes, and passes on input, output and status", async () => {
  const { root, a, b, run, printed, git } = await shared();
  await b.write("new.ts", "by b\n");
  await a.write("src/mine.ts", "by a\n");
  const objects = git("count-objects");
  const script = "cat; grep -rh by .. --include=*.ts; ls; echo oops >&2; exit 7";
  expect(await run(script, { cwd: join(root, "src"), input: "typed\n" })).toMatchObject({
    status: 7,
    stdout: "typed\nby a\nby a\nd.ts\nmine.ts\n",
    stderr: "oops\n",
  });
  expect(await printed("grep by a.ts", { flags: ["--by", b.name] })).toBe("by b");
  expect(await printed("grep by a.ts", { flags: ["--by", a.name, "--by", b.name] })).toBe("by a\nby b");
  expect(await printed("git status --short; git branch --show-current")).toBe(
    `M  a.ts\nA  src/mine.ts\n${git("branch", "--show-current").trim()}`,
  );
  expect(git("count-objects")).toBe(objects);
});

test("a run mends what the last one did, and keeps build output only while the tree is the same", async () => {
  const { root, a, run, printed } = await shared();
  writeFiles(root, { "node_modules/x/index.js": "one", "node_modules/.cache/c": "", "dist/out": "everyone's" });
  expect(await run("cat dist/out")).toMatchObject({ status: 1, stderr: expect.stringMatching(/not copied: dist\//) });
  await printed(
    "mkdir dist; echo own >dist/out; touch stray node_modules/y; echo two >node_modules/x/index.js; rm b.ts",
  );
  expect(await printed("cat dist/out node_modules/x/index.js; echo; ls -A node_modules; ls")).toBe(
    "own\none\nx\na.ts\nb.ts\nc.ts\ndist\nnode_modules\nsrc",
  );
  await a.edit("b.ts", "b1\n", "more\n");
  writeFiles(root, { "node_modules/x/index.js": "new" });
  expect(await printed("test ! -e dist && cat node_modules/x/index.js")).toBe("new");
  await printed("rm -rf .git ./*");
  expect(await printed("grep by a.ts; cat node_modules/x/index.js")).toBe("by a\nnew");
});

test("the checkout's path leads to the folder: in the command, variables, links, scripts and .env", async () => {
  const { root, git, printed } = await shared();
  const alias = join(scratch(), "alias");
  fs.symlinkSync(root, alias);
  fs.symlinkSync(join(root, "a.ts"), join(root, "tracked"));
  writeFiles(root, { "build.sh": `grep by ${root}/a.ts\n` });
  git("add", "tracked", "build.sh");
  git("commit", "-qm", "link");
  writeFiles(root, { "node_modules/.bin/show": `grep by ${root}/a.ts\n`, ".env": `FILE=${root}/a.ts\n` });
  fs.symlinkSync(alias, join(root, "node_modules/self"));
  const files = [`${root}/a.ts`, `${alias}/a.ts`, "$WHERE/a.ts", "tracked", "node_modules/self/a.ts", "$FILE"];
  const script = `. ./.env; grep -h by ${files.join(" ")}; sh node_modules/.bin/show; sh build.sh; git diff --name-only`;
  for (const _ of ["new", "used"]) {
    expect((await printed(script, { env: { WHERE: root } })).split("\n")).toEqual(Array(8).fill("by a"));
  }
  const elsewhere = `${root}-other /x${root}`;
  expect(await printed(`echo ${elsewhere}`)).toBe(elsewhere);
  expect(await printed("echo $CARGO_TARGET_DIR", { env: { CARGO_TARGET_DIR: scratch() } })).toMatch(/kiwi-try-/);
});

test("two runs at once have a folder each; .env is private, and goes at the end or after a kill", async () => {
  const { root, env, begin, printed } = await shared();
  writeFiles(root, { ".env.local": "KEY=1\n" });
  const [first, second] = [begin("pwd; exec sleep 60"), begin("pwd; exec sleep 60")];
  const [one, two] = (await Promise.all([first, second].map(({ output }) => until(() => output.stdout.trim())))) as [
    string,
    string,
  ];
  expect(one).not.toBe(two);
  expect(fs.statSync(join(one, ".env.local")).mode & 0o777).toBe(0o600);
  expect(fs.statSync(join(env.TMPDIR, `kiwi-try-${process.getuid!()}`)).mode & 0o777).toBe(0o700);
  first.child.kill("SIGTERM");
  expect((await first.done).status).toBe(143);
  expect(fs.existsSync(join(one, ".env.local"))).toBe(false);
  second.child.kill("SIGKILL");
  await second.done;
  expect(fs.existsSync(join(two, ".env.local"))).toBe(true);
  const used = await printed("pwd");
  expect([one, two].map((folder) => fs.existsSync(join(folder, ".env.local")))).toEqual([false, false]);

  const unused = dirname(dirname(used === one ? two : one));
  fs.utimesSync(join(unused, "state.json"), 1, 1);
  await printed("true");
  expect(fs.readdirSync(dirname(unused))).toHaveLength(1);
  expect(fs.existsSync(used)).toBe(true);
});

test("a package that only another's manifest declares is left out, and named", async () => {
  const manifest = (dependencies: object) => `${JSON.stringify({ dependencies }, null, 2)}\n`;
  const { root, b, run, printed } = await shared({ "package.json": manifest({ old: "1" }) });
  await b.write("package.json", manifest({ added: "1", old: "1" }));
  writeFiles(root, { "node_modules/old/index.js": "", "node_modules/added/index.js": "" });
  expect(await printed("ls node_modules", { flags: ["--by", b.name] })).toBe("added\nold");
  expect(await run("ls node_modules; false")).toMatchObject({
    stdout: "old\n",
    stderr: expect.stringMatching(/added was not copied.*package\.json/),
  });
});

test("--merge takes a branch with its worktree's uncommitted work, and stops at a conflict", async () => {
  const { worktree, run, printed } = await shared();
  const [one, two] = [worktree("one"), worktree("two")];
  one.save("b.ts", "by one, committed\n");
  one.git("commit", "-qam", "one");
  one.save("a.ts", FILES["a.ts"].replace("a20\n", "by one\n"));
  two.save("new.ts", "by two\n");
  expect(await printed("grep -h by *.ts", { flags: ["--merge", "one", "--merge", "two"] })).toBe(
    "by a\nby one\nby one, committed\nby two",
  );
  two.save("a.ts", FILES["a.ts"].replace("a1\n", "by two\n"));
  expect(await run("echo ran", { flags: ["--merge", "two"] })).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/two does not merge.* a\.ts/),
  });
  expect((await run("true", { flags: ["--merge", "nowhere"] })).status).toBe(2);
});

test("refuses with the cause where it cannot run alone", async () => {
  const { root, a, b, run, cli, sh } = await shared();
  const prefix = scratch();
  writeFiles(prefix, { "lib/python3.12/site-packages/app.pth": `${root}/src\n` });
  expect(await run("true", { env: { CONDA_PREFIX: prefix } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${prefix} has an editable install`),
  });
  expect((await run("true", { env: { TMPDIR: join(root, "src") } })).stderr).toMatch(/inside the checkout/);
  expect((await cli("try", "true")).status).toBe(2);
  await b.write("new.ts", "one\ntwo\n");
  await a.edit("new.ts", "two\n", "two\nthree\n");
  const { status, stderr } = await run("cat new.ts");
  expect([status, stderr]).toEqual([1, expect.stringContaining(`new.ts (${b.name})`)]);
  expect((await sh(stderr.split("run: ")[1]!)).stdout).toBe("one\ntwo\nthree\n");
});

test("a submodule has the commit that the tree names, without its uncommitted changes", async () => {
  const { root, git, printed } = await shared();
  git("-c", "protocol.file.allow=always", "submodule", "add", "-q", (await stage()).root, "lib");
  git("commit", "-qm", "submodule");
  writeFiles(root, { "lib/b.ts": "by someone\n" });
  for (const _ of ["new", "used"]) expect(await printed("head -1 lib/b.ts; echo spoilt >lib/b.ts")).toBe("b1");
});

test("a new script that names the checkout reads and writes the folder, run after run", async () => {
  const { root, a, printed, git } = await shared();
  const script = `grep by ${root}/a.ts; echo x > ${root}/written\n`;
  await a.write("check", script);
  for (const _ of [1, 2]) expect(await printed("sh check")).toBe("by a");
  expect([git("status", "-s", "written"), fs.readFileSync(join(root, "check"), "utf8")]).toEqual(["", script]);
});

test("committed source that names the checkout reads the folder, and a document stays as it is", async () => {
  const { root, a, git, printed } = await shared();
  const commit = (files: Record<string, string>) => {
    writeFiles(root, files);
    git("add", ...Object.keys(files));
    git("commit", "-qm", "paths");
  };
  const reads = `grep by "${root}/a.ts"\n`;
  commit({ "src/one.py": reads, "README.md": `It is in ${root}.\n`, "later.c": "true\n" });
  await a.write("src/one.py", "true\n");
  expect(await printed("sh src/one.py; cat README.md")).toBe(`It is in ${root}.`);
  await a.write("src/one.py", reads);
  expect(await printed("sh src/one.py; git diff --name-only")).toBe("by a");
  commit({ "later.c": reads });
  expect(await printed("sh later.c")).toBe("by a");
});

test("every run that passes names the files in which the checkout's path was replaced", async () => {
  const { root, git, run } = await shared();
  writeFiles(root, { "routes.js": `get("${root}");\n`, ".env": `BASE=${root}\n` });
  git("add", "routes.js");
  git("commit", "-qm", "routes");
  for (const _ of [1, 2])
    expect(await run("true")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/replaced .* routes\.js.*\.env/),
    });
});

test("in a checkout one folder deep, a quoted path that leads to no file is taken for a URL", () => {
  const top = `/${PROJECT.split("/")[1]}`;
  const redirect = new Redirect(undefined);
  redirect.add(top, "/folder");
  const text = (at: string) =>
    `open("${at}/${fs.readdirSync(top)[0]}"); chdir('${at}'); >${at}/kiwi-out "${at}/kiwi.txt"`;
  const url = ` get("${top}/kiwi-login/:id")`;
  expect(redirect.text(text(top) + url, { mayHaveUrls: true })).toBe(text("/folder") + url);

  // Another author has deleted it from the checkout.
  const [folder, other] = [scratch(), new Redirect(undefined)];
  writeFiles(folder, { "kiwi-gone": "" });
  other.add("/kiwi-app", folder);
  expect(other.text('"/kiwi-app/kiwi-gone"', { mayHaveUrls: true })).toBe(`"${folder}/kiwi-gone"`);
});

test("a Python that a script names is copied if it is a venv, and refused if not", async () => {
  const { root, a, env, run, printed } = await shared();
  const [venv, conda] = [join(env.HOME, "my venvs/app"), scratch()];
  const install = { "lib/python3.12/site-packages/app.pth": `${root}\n` };
  writeFiles(venv, { ...install, "pyvenv.cfg": "" });
  writeFiles(conda, install);
  await a.write("README.md", `Or use ${conda}/bin/python.\n`);
  await a.write("check.sh", 'VENV="$HOME/my venvs/app"\ngrep by "$(cat "$VENV"/lib/*/*/app.pth)/a.ts"\n');
  expect(await printed("sh check.sh")).toBe("by a");
  await a.write("Makefile", `test:\n\t${conda}/bin/pytest\n`);
  expect((await run("true")).stderr).toContain(`${conda} has an editable install`);
});

test("a venv that is a link to another place, and a link with a document's name, lead to the folder", async () => {
  const { root, a, printed } = await shared({ ".gitignore": ".venv\n" });
  const venv = scratch();
  writeFiles(venv, { "pyvenv.cfg": "", "bin/where": `cat ${venv}/app.pth\n`, "app.pth": `${root}\n` });
  fs.symlinkSync(venv, join(root, ".venv"));
  await a.run(`ln -s ${root}/a.ts link.md`);
  expect(await printed('grep -h by "$(sh .venv/bin/where)/a.ts" link.md')).toBe("by a\nby a");
});
