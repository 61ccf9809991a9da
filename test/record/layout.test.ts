import { execFileSync, spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { compareLayout } from "../../src/authorship/layout/groups.js";
import { languageOf } from "../../src/authorship/layout/languages.js";
import { linesOf } from "../../src/authorship/lines.js";
import { type Checkout, checkout, lines } from "./checkout.js";

const isLayout = (name: string, ...texts: string[]) => {
  const [before, after] = texts.map((text) => linesOf("100644", "0", Buffer.from(`${text}\n`)));
  return compareLayout(before!, after!, languageOf(name)).isAll;
};

test.each([
  ["a.ts", "call('a',b)", 'call(\n  "a",\n  b,\n);'],
  ["a.ts", "x => x + 1", "(x) => x + 1;"],
  ["a.ts", "return a && b || c", "return (\n  (a && b) ||\n  c\n);"],
  ["a.ts", "x = { 'a': 'it\\'s' } //note", 'x = { a: "it\'s" }; // note'],
  ["a.ts", "`${list.join(', ')}!`", '`${ list.join(", ") }!`'],
  ["a.ts", "type A = 'a' | 'b'", 'type A =\n  | "a"\n  | "b";'],
  ["A.TS", "\ufeffone()\r\ntwo()\r", "one()\n\ntwo()"],
  ["a.py", "from a import b, c", "from a import (\n    b,\n    c,\n)"],
  ["a.py", "if (a):\n  b = u'x' + \\\n    y", 'if a:\n    b = "x" + y'],
  ["a.go", "if (a) {\n    b:=1 }", "if a {\n\tb := 1\n}"],
  ["a.rs", "fn f<'a, 'b>(a: &'a str) {}", "fn f<'a, 'b>(\n    a: &'a str,\n) {\n}"],
  ["a.yml", "a:\n    b: 'x'\n    c:  [d]", 'a:\n  b: "x"\n  c: [ d ]'],
  ["a.css", "a{color:red}", "a {\n  color: red;\n}"],
  ["a.md", "|a|b|\n|---|---|", "| a    | b   |\n| ---- | --- |"],
  ["a.txt", "one  \ntwo", "one\n\ntwo"],
])("in %s, %j and %j differ only in layout", (name, before, after) => {
  expect(isLayout(name, before, after)).toBe(true);
});

test.each([
  ["a.ts", '"a b"', '"a  b"'],
  ["a.ts", '"a, b"', '"a b"'],
  ["a.ts", "`a\n  b`", "`a\nb`"],
  ["a.ts", "x = /a b/", "x = /a  b/"],
  ["a.ts", "'a'", "`a`"],
  ["a.ts", "(a + b) * c", "a + b * c"],
  ["a.ts", "a - (b - c)", "a - b - c"],
  ["a.ts", "!(a && b)", "!a && b"],
  ["a.ts", "(await a).b", "await a.b"],
  ["a.ts", "(a & b) === 0", "a & b === 0"],
  ["a.ts", "(a ? b : c) ? d : e", "a ? b : c ? d : e"],
  ["a.ts", "run()", "run"],
  ["a.ts", "f((a, b))", "f(a, b)"],
  ["a.ts", "// note\nrun()", "// note run()"],
  ["a.ts", "return\nvalue", "return value"],
  ["a.py", "if a:\n    b\n    c", "if a:\n    b\nc"],
  ["a.py", "x = (a,)", "x = (a)"],
  ["a.py", "f(a, (b, c))", "f(a, b, c)"],
  ["a.py", 'x = """a\n  b"""', 'x = """a\nb"""'],
  ["a.go", "x := 'a'", 'x := "a"'],
  ["a.rs", "fn f() { a }", "fn f() { a; }"],
  ["a.yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"],
  ["a.yml", "a: b c", "a: b  c"],
  ["a.yml", "a: true", "a: 'true'"],
  ["a.yml", "a: |\n  echo 'x'", 'a: |\n  echo "x"'],
  ["a.css", "a .b {}", "a.b {}"],
  ["a.css", "a :hover {}", "a:hover {}"],
  ["Makefile", "a:\n\tb", "a:\n  b"],
])("in %s, %j and %j differ in more", (name, before, after) => {
  expect(isLayout(name, before, after)).toBe(false);
});

const BIOME = resolve("node_modules/@biomejs/biome/bin/biome");
const biome = (input: string) =>
  execFileSync(process.execPath, [BIOME, "format", "--stdin-file-path=a.ts"], { input, cwd: "/", encoding: "utf8" });
const black = (input: string) => execFileSync("black", ["-q", "-l", "40", "-"], { input, encoding: "utf8" });
const hasBlack = spawnSync("black", ["--version"]).status === 0;

const RUNNERS: Record<string, (copy: Checkout, path: string, format: () => void) => void> = {
  "a person's editor": (_copy, _path, format) => format(),
  "another agent": (copy, path, format) => copy.run("B", format, { [path]: "write" }),
  "a script": (copy, _path, format) => copy.run("B", format),
};

describe.each(Object.entries(RUNNERS))("when %s formats", (_, run) => {
  test("each block stays whole, and its author's", () => {
    const head = lines("const a = 1;", "const b = 2;", "", "const c = 3;");
    const [byA, byB] = [`run(()=>{\n go('${"x".repeat(60)}','${"y".repeat(30)}') })\n`, "const c=4\n"];
    const copy = checkout({ "a.ts": head });
    copy.edit("A", "a.ts", "const b", `${byA}const b`);
    copy.edit("B", "a.ts", "const c = 3;\n", byB);
    run(copy, "a.ts", () => copy.save("a.ts", biome(copy.read("a.ts")!)));
    expect(copy.status()).toEqual(["a.ts A +6 -0", "a.ts B +1 -1"]);
    expect(copy.share("A", "a.ts")).toBe(biome(head.replace("const b", `${byA}const b`)));
    expect(copy.losses).toEqual([]);
    copy.undo("A");
    expect(copy.read("a.ts")).toBe(head.replace("3", "4"));
  });

  test.skipIf(!hasBlack)("two wrapped imports each keep their closing bracket", () => {
    const head = lines("from a import first, second, third", "", "from b import first, second, third");
    const copy = checkout({ "a.py": head });
    copy.edit("A", "a.py", "a import first,", "a import added_by_a, first,");
    copy.edit("B", "a.py", "b import first,", "b import added_by_b, first,");
    run(copy, "a.py", () => copy.save("a.py", black(copy.read("a.py")!)));
    expect(copy.share("A", "a.py")).toBe(black(head.replace("a import", "a import added_by_a,")));
    copy.undo("A");
    expect(copy.read("a.py")).toBe(black(head.replace("b import", "b import added_by_b,")));
  });
});

test("HEAD's line is the formatter's, and the line below it keeps its place", () => {
  const copy = checkout({ "a.py": lines("def f(a, b):", "    return 1") });
  copy.edit("A", "a.py", "return 1", "return 2");
  const wrapped = lines("def f(", "    a, b", "):");
  copy.write("B", "a.py", `${wrapped}    return 2\n`);
  expect(copy.status()).toEqual(["a.py A +1 -1", "a.py B +3 -1"]);
  copy.undo("A");
  expect(copy.read("a.py")).toBe(`${wrapped}    return 1\n`);
});

test("a line that was indented along with HEAD's cannot go without them, where that decides its nesting", () => {
  const copy = checkout({ "a.py": lines("def f():", "  if a:", "    b()", "  c()") });
  copy.edit("A", "a.py", "  c()\n", "  mine()\n  c()\n");
  copy.write("B", "a.py", copy.read("a.py")!.replaceAll("  ", "    "));
  expect(copy.shares("A")[0]?.restsOn).toEqual(["B"]);
});

test("a line that joins two agents' lines is the later one's, and needs the other's", () => {
  const copy = checkout({ "a.ts": lines("call(", "  one,", ")") });
  copy.edit("A", "a.ts", "  one,\n", "  one,\n  fromA,\n");
  copy.edit("B", "a.ts", "  fromA,\n", "  fromA,\n  fromB,\n");
  copy.save("a.ts", "call(one, fromA, fromB)\n");
  expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
  expect(copy.share("A", "a.ts")).toBe(lines("call(", "  one,", "  fromA,", ")"));
});

test("an edit is certain though a formatter ran before its hook", () => {
  const copy = checkout({ "a.ts": lines("one();", "two();") });
  const edit = copy.beginEdit("A", "a.ts", { replacements: [{ old: "two();", new: "three('x')" }] });
  copy.save("a.ts", lines("one();", 'three("x");'));
  copy.end(edit);
  expect(copy.status()).toEqual(["a.ts A +1 -1"]);
});

test("an edit that never reports its end is its agent's, also once it is formatted", () => {
  const copy = checkout({ "a.ts": "one();\n" });
  copy.beginEdit("A", "a.ts", { replacements: [{ old: "one();\n", new: "one();\nsay('two')\n" }] });
  copy.save("a.ts", 'one();\nsay("two");\n');
  expect(copy.share("A", "a.ts")).toBe(copy.read("a.ts"));
});

test("an edit that a person refuses is not made by their own line that has its words", () => {
  const copy = checkout({ "a.ts": "one();\nretry(request);\n" });
  copy.beginEdit("A", "a.ts", { replacements: [{ old: "retry(request);", new: "retry(request, 3);" }] });
  copy.save("a.ts", "one();\nretry(request, 3, exponentialBackoff);\n");
  expect(copy.status()).toEqual(["a.ts outside +1 -1"]);
});

test("a person's deletion from among formatted lines of HEAD is not the formatter's", () => {
  const copy = checkout({ "a.ts": lines("if (a) {", "start();", "check();", "finish();", "}") });
  const formatted = lines("if (a) {", "  start();", "  check();", "  finish();", "}");
  copy.run("A", `printf '${formatted}' > a.ts`, { "a.ts": "write" });
  copy.save("a.ts", formatted.replace("  check();\n", ""));
  expect(copy.share("A", "a.ts")).toBe(formatted.replace("  check", "check"));
});
