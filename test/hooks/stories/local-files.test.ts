import { join } from "node:path";
import { expect, test } from "vitest";
import { FILES, stage } from "../../support/stage.js";

const withIgnored = () => stage({ ...FILES, ".gitignore": ".env*\n*.db\n" });

test("a file that the person makes after declining the agent's write is not the agent's", async () => {
  const { a, root, save } = await withIgnored();
  await a.before({ kind: "write", path: join(root, ".env"), content: "KEY=\n" });
  await a.stop();
  save(".env", "KEY=secret\n");
  await a.turn();
  await a.run("source .env && true");
  expect((await a.run("rm .env")).deny).toContain(".env");
});

test("each of two overlapping calls keeps the file that it makes", async () => {
  const { a, root, save } = await withIgnored();
  const writes = [".env", ".env.test"].map((name) => ({
    name,
    tool: { kind: "write", path: join(root, name), content: "A=1\n" } as const,
  }));
  for (const { name, tool } of writes) await a.before(tool, name);
  for (const { name, tool } of writes) {
    save(name, tool.content);
    await a.after(tool, name);
  }
  expect((await a.run("rm .env .env.test")).deny).toBeUndefined();
});

test("a replacement that passed but did not happen does not count as reading the file", async () => {
  const { a, save } = await withIgnored();
  save(".env", "KEY=secret\n");
  const failing = "./missing.sh && cp a.ts .env";
  expect((await a.run(failing)).deny).toContain(".env");
  expect((await a.run(failing)).status).toBe(127);
  expect((await a.write(".env", "KEY=\n")).deny).toContain(".env");
});

test("a file that was edited since the refusal is refused again, but a database in use is not", async () => {
  const { a, save } = await withIgnored();
  for (const name of [".env", "dev.db"]) {
    save(name, "one\n");
    expect((await a.run(`rm ${name}`)).deny).toContain(name);
    save(name, "one\ntwo\n");
  }
  expect((await a.run("rm .env")).deny).toContain(".env");
  expect((await a.run("rm .env dev.db")).status).toBe(0);
});

test("a copy that is made only if the file is missing passes, and no other", async () => {
  const { a, save, text } = await withIgnored();
  save(".env", "KEY=secret\n");
  for (const command of [
    "[ -f .env ] || cp a.ts .env",
    'f=.env; test -e "$f" || { echo making; cp a.ts "$f"; }',
    "[[ ! -f .env ]] && echo making && cp a.ts .env",
    "if [ ! -f .env ]; then cp a.ts .env; fi",
  ]) {
    expect((await a.run(command)).deny, command).toBeUndefined();
  }
  expect(text(".env")).toBe("KEY=secret\n");
  for (const [index, command] of [
    "[ -f .env ] && cp a.ts .env",
    "[ -f .env ] || true && cp a.ts .env",
    "[ ! -f .env ] && true || cp a.ts .env",
    "[ -f .env -a -f missing ] || cp a.ts .env",
    "! [ -f .env ] || cp a.ts .env",
    "if [ ! -f .env ]; then :; else cp a.ts .env; fi",
    "rm b.ts; [ -f b.ts ] || cp a.ts .env",
  ].entries()) {
    save(".env", `KEY=${index}\n`);
    expect((await a.run(command)).deny, command).toContain(".env");
  }
});
