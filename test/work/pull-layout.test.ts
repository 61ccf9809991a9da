/** Upstream has the same change as the checkout, but not line for line. */
import { expect, test } from "vitest";
import { rebase } from "../../src/authorship/rebase.js";
import { sharedCopy } from "../support/authors.js";
import { remoteFor } from "../support/remote.js";

const HEAD = "one();\ntwo();\nthree();\n";
const after = (text: string, added: string) => HEAD.replace(text, text + added);

test.each([
  ["other quotes", "say('hello')\n", 'say("hello");\n'],
  ["wrapped", "await combine(first, options);\n", "await combine(\n  first,\n  options,\n);\n"],
  ["joined", "await combine(\n  first,\n  options,\n);\n", "await combine(first, options);\n"],
  ["indented", "if (ready) {\ngo();\n}\n", "if (ready) {\n  go();\n}\n"],
])("lines that upstream has in another layout drop out: %s", async (_, local, upstream) => {
  const { a, b, read, root, git } = sharedCopy({ "a.ts": HEAD });
  a.replace("a.ts", "one();\n", `one();\n${local}`);
  b.replace("a.ts", "three();\n", "three();\nmine( )\n");
  remoteFor(root).push({ "a.ts": after("one();\n", upstream) });
  await a.dismiss();
  await b.pull();
  expect(read("a.ts")).toBe(`${after("one();\n", upstream)}mine( )\n`);
  await b.commit("Mine");
  expect(git("status", "--porcelain")).toBe("");
});

test("a line that differs within a string is not dropped, nor doubled", async () => {
  const { a, read, root } = sharedCopy({ "a.ts": HEAD });
  a.replace("a.ts", "one();\n", "one();\nsay('a, b');\n");
  remoteFor(root).push({ "a.ts": after("one();\n", "say('a b');\n") });
  await expect(a.pull()).rejects.toThrow(/conflict/);
  expect(read("a.ts")).toBe(after("one();\n", "say('a, b');\n"));
});

test("where both sides removed one block, each with a different closing bracket, that is a conflict", () => {
  const removed = { authors: ["A"], serial: 1, at: 0, ctime: 0 };
  const weave = ["a() {", "- }", "", "- b() {", "-   stop();", "}"].map((line) =>
    line.startsWith("- ") ? { text: `${line.slice(2)}\n`, removed } : { text: `${line}\n` },
  );
  const mode = "mode 100644";
  expect(rebase([{ text: mode }, ...weave], [mode, "a() {\n", "}\n", "\n"])).toEqual({ inTheWay: ["A"] });
});
