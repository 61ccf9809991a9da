import { expect, test } from "vitest";
import { FILES, stage } from "../support/stage.js";

const SCRIPTS = {
  "grow.sh": "echo $RANDOM$RANDOM >> a.ts; echo $RANDOM$RANDOM > new.ts\n",
  "same.sh": "echo made > a.ts\n",
  "idle.sh": "true\n",
};
const staged = () => stage({ ...FILES, ...SCRIPTS });

test.each(["grow.sh", "same.sh"])("what two runs of %s wrote is the agent's, which may reset it", async (script) => {
  const { a, authors, json } = await staged();
  await a.run(`bash ${script}`);
  expect(authors()["a.ts"]).toEqual([`${a.name} or outside`]);
  await a.run(`bash ${script}`);
  expect(new Set(Object.values(authors()).flat())).toEqual(new Set([a.name]));
  const { deny, warning } = await a.run("git reset --hard && git clean -fd");
  expect([deny, warning, (await json("status")).lost]).toEqual([undefined, undefined, []]);
  await a.run(`bash ${script}`);
  expect(authors()["a.ts"]).toEqual([a.name]);
});

test("a commit between the runs changes no file", async () => {
  const { a, authors, git } = await staged();
  await a.run("bash grow.sh");
  git("commit", "-qam", "made");
  await a.run("bash grow.sh");
  expect(authors()["a.ts"]).toEqual([a.name]);
});

test.each<[string, (s: any) => unknown]>([
  ["a person saves it", (s) => s.save("a.ts", `mine\n${s.text("a.ts")}`)],
  ["a person saves and commits it", (s) => s.sh("echo mine >> a.ts && git commit -qam mine")],
  ["another command changes it", (s) => s.a.run("bash grow.sh again")],
])("a file stays uncertain if between the runs %s", async (_, meanwhile) => {
  const s = await staged();
  await s.a.run("bash grow.sh");
  await meanwhile(s);
  await s.a.run("bash grow.sh");
  expect(s.authors()["a.ts"]).toContain(`${s.a.name} or outside`);
  expect(s.authors()["a.ts"]).not.toContain(s.a.name);
});

test("a save during one run of two stays uncertain, and so does a file that had changed before", async () => {
  const { a, authors, save, text } = await staged();
  save("a.ts", `mine\n${text("a.ts")}`);
  await a.use({ kind: "shell", command: "bash idle.sh" }, () => save("b.ts", "mine\n"));
  for (const script of ["idle.sh", "grow.sh", "grow.sh"]) await a.run(`bash ${script}`);
  const doubt = `${a.name} or outside`;
  expect(authors()).toEqual({ "a.ts": [doubt, "outside"], "b.ts": [doubt], "new.ts": [a.name] });
});

test("where two agents run the command in turn, each has the lines of its run", async () => {
  const { a, b, authors, json } = await staged();
  await a.run("bash grow.sh");
  await b.run("bash grow.sh");
  expect(authors()["a.ts"]).toEqual([a.name, b.name].sort());
  expect([(await json("status")).lost, await a.listen()]).toEqual([[], undefined]);
});

test("a file that kiwi itself rewrites is no output of the command that ran kiwi", async () => {
  const { a, b, authors } = await staged();
  await b.use({ kind: "shell", command: "kiwi undo --uncertain skip" }, () => a.run("bash same.sh"));
  const uncertain = authors()["a.ts"];
  await b.edit("a.ts", "made\n", "made\nmore\n");
  await b.run("kiwi undo --uncertain skip");
  expect(authors()["a.ts"]).toEqual(uncertain);
});
