import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdit } from "../../src/authorship/edit.js";
import { languageOf } from "../../src/authorship/layout/languages.js";
import { diffLines } from "../../src/authorship/line-diff.js";
import { linesOf, textOf } from "../../src/authorship/lines.js";
import { reapply } from "../../src/authorship/merge.js";
import { restsOn } from "../../src/authorship/separate.js";
import {
  decodeMarks,
  encodeMarks,
  fileLines,
  headLines,
  markOf,
  shareOf,
  unmarked,
  type Weave,
} from "../../src/authorship/weave.js";
import { applyWrite } from "../../src/authorship/write.js";

const numRuns = process.env.KIWI_TORTURE ? 50_000 : 500;

const linesIn = (text: string) => linesOf("100644", "0", Buffer.from(text));
const stampOf = (author: string, serial: number) => ({ authors: [author], serial, at: 0, ctime: 0 });
const only = (author: string) => (stamp: { authors: string[] }) => stamp.authors[0] === author;

const author = fc.constantFrom("A", "B", "outside");
const text = fc
  .array(
    fc.constantFrom(
      "a\n",
      "b c\n",
      "b  c;\n",
      "}\n",
      "\n",
      "d\r\n",
      "e",
      "f g h\n",
      "(\n",
      "x);\n",
      "import z\n",
      "import y\n",
      "  'q',\n",
    ),
    { maxLength: 8 },
  )
  .map((parts) => parts.join(""));

test("whatever is written, a weave holds HEAD and the file, and is stored whole", () => {
  const file = fc.oneof(
    { weight: 8, arbitrary: text.map(linesIn) },
    fc.constantFrom([], ["mode 120000", "blob 1"], ["mode 100755", "blob 2"], ["mode 100755", "a\n"]),
  );
  const write = fc.record({
    author,
    file,
    all: fc.boolean(),
    name: fc.constantFrom("a.ts", "a.py", "a.yml", "a.md", "a.css", "a.rs", "a.txt"),
    quote: fc.option(fc.tuple(fc.nat(), fc.nat(9), text)),
  });
  const property = fc.property(file, fc.array(write, { maxLength: 6 }), (head, writes) => {
    let weave = unmarked(head);
    writes.forEach(({ author, file, all, name, quote }, serial) => {
      const present = textOf(fileLines(weave));
      const old = quote && present.toString().substr(quote[0] % (present.length + 1), quote[1]);
      const edited = old ? applyEdit(present, { replacements: [{ old, new: quote[2], all }] }) : undefined;
      const after = edited ? linesIn(edited.content.toString()) : file;
      const stamp = stampOf(author, serial);
      weave = applyWrite(weave, after, { stamp, struck: edited?.struck, language: languageOf(name) }).weave;
      expect([headLines(weave), fileLines(weave)]).toEqual([head, after]);
      expect(decodeMarks(encodeMarks(weave), after)).toEqual(weave);
      const marked = new Set(weave.filter(markOf));
      expect(reapply(weave, marked, head, true)).toEqual(after);
    });
  });
  fc.assert(property, { seed: 3, numRuns });
});

test("blocks that scripts put between blocks stay whole, though they begin and end alike", () => {
  const insertion = fc.record({ author, at: fc.nat() });
  const property = fc.property(
    fc.nat(3),
    fc.array(insertion, { maxLength: 8 }),
    fc.boolean(),
    (size, insertions, blankFirst) => {
      const block = (name: string) => {
        const body = `function ${name}() {\n  return x;\n}\n`;
        return blankFirst ? `\n${body}` : `${body}\n`;
      };
      const blocks = Array.from({ length: size }, (_, index) => ({ text: block(`head${index}`), author: "" }));
      const render = (picks: (author: string) => boolean) =>
        blocks
          .filter((each) => each.author === "" || picks(each.author))
          .map((each) => each.text)
          .join("");
      let weave: Weave = unmarked(linesIn(render(() => false)));
      insertions.forEach(({ author, at }, serial) => {
        blocks.splice(at % (blocks.length + 1), 0, { text: block(`new${serial}`), author });
        weave = applyWrite(weave, linesIn(render(() => true)), { stamp: stampOf(author, serial) }).weave;
      });
      for (const each of ["A", "B", "outside"]) {
        expect(textOf(shareOf(weave, only(each))).toString()).toBe(render((author) => author === each));
        expect(restsOn(weave, only(each))).toEqual([]);
      }
    },
  );
  fc.assert(property, { seed: 4, numRuns });
});

test("a diff of long lists of look-alike lines is right, and about as short as the change", () => {
  const property = fc.property(fc.integer({ min: 1, max: 1e9 }), fc.constantFrom(2, 5, 1000, 1e9), (seed, kinds) => {
    const random = (limit: number) => {
      seed = (seed * 48271) % 2147483647;
      return seed % limit;
    };
    const before = Array.from({ length: 3000 }, () => `${random(kinds)}\n`);
    const after = [...before];
    for (let count = 0; count < 20; count++) after.splice(random(after.length), random(3), `${random(kinds)}\n`);
    const hunks = diffLines(before, after);
    const patched = [...before];
    for (const { oldStart, oldEnd, newStart, newEnd } of hunks.toReversed()) {
      patched.splice(oldStart, oldEnd - oldStart, ...after.slice(newStart, newEnd));
    }
    expect(patched.join("")).toBe(after.join(""));
    expect(hunks.reduce((sum, hunk) => sum + hunk.newEnd - hunk.newStart, 0)).toBeLessThanOrEqual(40);
  });
  fc.assert(property, { seed: 5, numRuns: numRuns / 25 });
});
