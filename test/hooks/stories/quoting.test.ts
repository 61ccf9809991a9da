import { expect, test } from "vitest";
import { FILES, stage } from "../../support/stage.js";

const SECRET = "KEY=hunter2\n";

test("a refusal names a person's lines by number", async () => {
  const { a, save } = await stage();
  save(".env", `${SECRET}OTHER=hunter3\n`);
  const { deny } = await a.run("git clean -fd");
  expect(deny).toMatch(/\.env.*\| \+1-2: \(not shown\)/s);
  expect(deny).not.toContain("hunter");
});

test("a refusal quotes an agent's line, and not the line of HEAD that it replaced", async () => {
  const { a, b } = await stage({ "a.ts": SECRET });
  await a.edit("a.ts", SECRET, "from the environment\n");
  const { deny } = await b.run("git reset --hard");
  expect(deny).toContain("| -1: (not shown)\n| +1: from the environment");
});

test.each(["sed", "edit", "write", "two edits"])("a person's line stays unquoted after an agent's %s", async (tool) => {
  const { a, b, save } = await stage();
  save("keys.txt", SECRET);
  await a.read("keys.txt");
  if (tool === "sed") await a.run("sed -i.bak s/KEY/K/ keys.txt && rm keys.txt.bak");
  else if (tool === "write") await a.write("keys.txt", `export ${SECRET}`);
  else await a.edit("keys.txt", "KEY", "K");
  if (tool === "two edits") await a.edit("keys.txt", "K=", "TOKEN=");
  const { deny } = await b.run("git clean -fd");
  expect(deny).toContain(a.name);
  expect(deny).not.toContain("hunter");
});

test("lines that appeared while a command ran may be a person's", async () => {
  const { a, b, save } = await stage();
  await a.use({ kind: "shell", command: "./build" }, () => save("new.txt", SECRET));
  const { deny } = await b.run("git clean -fd");
  expect(deny).toContain("+1: (not shown)");
});

test("a corrected line is quoted in no refusal, by the guard, or when it is lost", async () => {
  const { a, b, save, text, authors } = await stage({ ...FILES, reset: "git checkout a.ts\n" }, { init: true });
  await a.edit("a.ts", "a1\n", 'a1\nconnect();\nconst password = "xxxx";\nclose();\n');
  save("a.ts", text("a.ts")!.replace("xxxx", "xq7z"));
  expect(authors()).toEqual({ "a.ts": [a.name] });
  const refusal = (await b.run("git reset --hard")).deny;
  const guard = (await b.spawn("git commit -am all").done).stderr.replaceAll("kiwi: ", "");
  await b.run("sh reset");
  for (const said of [refusal, guard, await a.listen()]) {
    expect(said).toContain("| +2: connect();\n| +3: (not shown)\n| +4: close();");
  }
});

test.each(["kiwi commit -m done", "kiwi release a.ts", "git commit -am all"])(
  "after %s, one that waited is shown the agent's lines and not the person's",
  async (command) => {
    const { a, b, save, text } = await stage();
    await a.edit("a.ts", "a1\n", "by a\n");
    expect((await b.edit("a.ts", "by a\n", "x\n")).deny).toBeDefined();
    save("a.ts", text("a.ts")!.replace("a9\n", SECRET));
    expect((await a.run(command)).status).toBe(0);
    const heard = await b.listen();
    expect(heard).toContain("| +1: by a");
    expect(heard).toContain("| +9: (not shown)");
  },
);

test.each([false, true])("a conflict notice quotes only an agent's lines (committed: %s)", async (commits) => {
  const { a, save, text, worktree } = await stage();
  await a.edit("a.ts", "a5\n", "from a\n");
  save("a.ts", text("a.ts")!.replace("a6\n", SECRET));
  if (commits) expect((await a.run("git commit -am all")).status).toBe(0);
  const other = worktree("other");
  if (commits) other.git("reset", "--hard", "HEAD^");
  const { context } = await (await other.newcomer()).edit("a.ts", "a5\na6\n", "elsewhere\n");
  expect(context).toContain("| 5: from a\n| 6: (not shown)");
});

test.each([
  ["cp .env x", "(not shown)"],
  ["mv .env x", "(not shown)"],
  ["cat .env >> x", "(not shown)"],
  ["sort < .env | tee x", "(not shown)"],
  ["git mv a.ts x", "(not shown)"],
  ["echo typed >> x", "typed"],
])("after an agent's %s, the line is given as %s", async (command, shown) => {
  const { a, b, save } = await stage({ "a.ts": SECRET, ".gitignore": ".env\n" });
  save(".env", SECRET);
  await a.run(command);
  expect((await b.run("rm x")).deny).toContain(`| +1: ${shown}`);
});
