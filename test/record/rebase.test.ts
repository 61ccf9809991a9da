/** Functions that share their blank lines, calls and braces are added on both sides. None may be lost, doubled or split. */
import { expect, test } from "vitest";
import { linesOf } from "../../src/authorship/lines.js";
import { rebase } from "../../src/authorship/rebase.js";
import { fileLines, headLines, shareOf, unmarked } from "../../src/authorship/weave.js";
import { applyWrite } from "../../src/authorship/write.js";
import { chance, seedsIn } from "../faults/chance.js";

const code = (names: string[]) =>
  linesOf(
    "100644",
    "",
    Buffer.from(names.map((name) => `function ${name}() {\n  log();\n  return ${name};\n}\n\n`).join("")),
  );
const namesIn = (lines: string[]) => lines.flatMap((line) => line.match(/^function (\w+)/)?.[1] ?? []);

test("whole functions keep their authors, and those that upstream has drop out", () => {
  for (const seed of seedsIn(process.env.SEEDS, { torture: "1-20000", quick: "1-300" })) {
    const { below, oneIn } = chance(seed);
    const head = ["h1", "h2", "h3"];
    let [file, weave] = [head, unmarked(code(head))];
    for (let serial = 1; serial <= 3; serial++) {
      const author = oneIn(2) ? "a" : "b";
      file = file.toSpliced(below(file.length + 1), 0, author + serial);
      weave = applyWrite(weave, code(file), { stamp: { authors: [author], serial, at: 0, ctime: 0 } }).weave;
    }
    let upstream = file.filter((name) => name[0] === "h" || (name[0] === "a" && !oneIn(4)));
    for (let count = below(3); count > 0; count--)
      upstream = upstream.toSpliced(below(upstream.length + 1), 0, `u${count}`);

    const where = `seed ${seed}: ${file} under ${upstream}`;
    const rebased = rebase(weave, code(upstream)).weave;
    expect(rebased, where).toBeDefined();
    const merged = namesIn(fileLines(rebased!));
    expect(merged.toSorted(), where).toEqual([...new Set([...file, ...upstream])].sort());
    expect([headLines(rebased!), fileLines(rebased!)], where).toEqual([code(upstream), code(merged)]);
    for (const author of "ab") {
      const own = merged.filter((name) => upstream.includes(name) || name[0] === author);
      expect(
        shareOf(rebased!, ({ authors }) => authors.join() === author),
        where,
      ).toEqual(code(own));
    }
  }
});
