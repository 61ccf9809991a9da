import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Checkout, checkout } from "./checkout.js";

const RUNS = process.env.KIWI_TORTURE ? 500 : 15;
const AUTHORS = ["A", "B", "outside"];
const LOOK_ALIKES = ["", "}", "  }", "  return x;", "// é"];

/** The model: every line that the file ever had, and who added and removed it. */
interface Line {
  text: string;
  added?: string;
  removed?: string;
}

const text = fc.option(fc.constantFrom(...LOOK_ALIKES), { freq: 3 });
const texts = (minLength: number, maxLength: number) => fc.array(text, { minLength, maxLength });
const form = fc.record({ ending: fc.constantFrom("\n", "\r\n"), isCut: fc.boolean() });
const steps = fc.array(
  fc.record({ author: fc.constantFrom(...AUTHORS), at: fc.nat(99), removes: fc.nat(2), adds: texts(0, 3) }),
  { minLength: 1, maxLength: 8 },
);

function contentOf(copy: Checkout, author: string, path: string) {
  return copy.share(author, path) ?? copy.git("show", `HEAD:${path}`);
}

test("each author's share is what its edits alone would give, and undo and restore are exact", () => {
  const copy = checkout({});
  const property = fc.property(texts(1, 12), form, steps, fc.nat(), (start, { ending, isCut }, edits, choice) => {
    let serial = 0;
    const named = (each: string | null) => each ?? `line ${++serial}`;
    const model: Line[] = [null, ...start, null].map((each) => ({ text: named(each) }));
    const render = (picks: (author: string) => boolean) =>
      model
        .filter(({ added, removed }) => (!added || picks(added)) && !(removed && picks(removed)))
        .map((line) => line.text)
        .join(ending) + (isCut ? "" : ending);
    const all = () => render(() => true);
    fs.rmSync(copy.folder, { recursive: true, force: true });
    copy.save("f", all());
    copy.sh("git add f; git commit -qm next --allow-empty");

    for (const { author, at, removes, adds } of edits) {
      // Edits go next to a line that occurs once, as a tool's must, and leave other authors' lines and blocks whole.
      const present = model.filter((line) => !line.removed);
      const anchors = present.filter((line) => line.text.startsWith("line") && !line.added);
      const anchor = anchors[at % anchors.length]!;
      const end = present.indexOf(anchor);
      let first = end;
      const mayGo = (line?: Line) => line && !line.text.startsWith("line") && (line.added ?? author) === author;
      // Without a tool's input, only lines that are not look-alikes can be told apart.
      if (author !== "outside") while (end - first < removes && mayGo(present[first - 1])) first--;
      const gone = present.slice(first, end);
      const fresh = adds.map((each) => ({ text: named(author === "outside" ? null : each), added: author }));
      // A replacement has one right reading only if it repeats no line, and nothing was removed from that place before.
      const isUnclear =
        model[model.indexOf(anchor) - 1]?.removed || fresh.some((line) => !line.text.startsWith("line"));
      if (gone.length > 0 && isUnclear) fresh.length = 0;
      // Nothing shows whether a person's line goes above or below a paragraph that was removed there.
      const since = model.slice(model.indexOf(present[end - 1]!) + 1, model.indexOf(anchor));
      if (author === "outside" && since[0]?.text === "") fresh.length = 0;
      // To write a line where another removed the same one is to put it back.
      if (fresh.some((line) => model.some((other) => other.removed && other.text === line.text))) fresh.length = 0;
      const block = (list: Line[]) => [...list, anchor].map((line) => line.text).join(ending);
      const isLast = anchor === present.at(-1) && isCut;
      const [old, replacement] = [gone, fresh].map((list) => block(list) + (isLast ? "" : ending));
      if (old === replacement) continue;
      for (const line of gone) line.removed = author;
      model.splice(model.indexOf(anchor), 0, ...fresh);
      if (author === "outside") copy.replace("f", old!, replacement!);
      else copy.edit(author, "f", old!, replacement!);
      expect(copy.read("f")).toBe(all());
    }

    for (const author of AUTHORS) expect(contentOf(copy, author, "f")).toBe(render((each) => each === author));
    const author = AUTHORS[choice % AUTHORS.length]!;
    expect(copy.undo(author).conflicts).toEqual([]);
    expect(copy.read("f")).toBe(render((each) => each !== author));
    if (copy.read("f") !== all()) copy.restore(author);
    expect(copy.read("f")).toBe(all());

    if (all() !== render(() => false)) copy.run("C", "git checkout -q f", { f: "discard" });
    copy.scanned((record) => record.restore({ by: () => copy.losses.length > 0 }, { actor: "C" }));
    expect(copy.read("f")).toBe(all());
    copy.losses = [];

    copy.save(".git/share", contentOf(copy, author, "f"));
    copy.sh(
      "git update-index --cacheinfo 100644,$(git hash-object -w .git/share),f; git commit -qm part --allow-empty",
    );
    copy.record((record) => record.committed(author));
    for (const other of AUTHORS) {
      expect(contentOf(copy, other, "f")).toBe(render((each) => each === author || each === other));
    }
    copy.losses = [];
    expect(copy.problems).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: RUNS });
});

const bytes = fc.oneof(
  fc.uint8Array({ maxLength: 30 }),
  fc
    .array(fc.constantFrom("a\n", "b\r\n", "}\n", "\n", "\r", "c", "\xff\n"), { maxLength: 8 })
    .map((parts) => Buffer.from(parts.join(""), "latin1")),
);
const entry = fc.oneof(
  { weight: 5, arbitrary: fc.record({ content: bytes.map((each) => Buffer.from(each)), isExecutable: fc.boolean() }) },
  fc.record({ target: fc.constantFrom("here", "../there") }),
  fc.constant(undefined),
);

test("any file that one author turns into any other comes back exact, both ways", () => {
  const copy = checkout({});
  const file = copy.file("f");
  const put = (wanted: any) => {
    fs.rmSync(file, { force: true });
    if (wanted?.target) fs.symlinkSync(wanted.target, file);
    else if (wanted) fs.writeFileSync(file, wanted.content, { mode: wanted.isExecutable ? 0o755 : 0o644 });
  };
  const look = () => {
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return { target: fs.readlinkSync(file) };
    return stats && { content: fs.readFileSync(file), isExecutable: (stats.mode & 0o100) !== 0 };
  };
  const property = fc.property(entry, fc.array(entry, { minLength: 1, maxLength: 3 }), entry, (head, writes, other) => {
    fs.rmSync(copy.folder, { recursive: true, force: true });
    put(head);
    copy.sh("git add -A; git commit -qm next --allow-empty");
    for (const each of writes) copy.run("A", () => put(each), { f: "write" });
    const written = look();
    const { files } = copy.undo("A");
    expect(look()).toEqual(head);
    if (files.length > 0) copy.restore("A");
    expect(look()).toEqual(written);

    copy.run("B", () => put(other), { f: "write" });
    if (files.length > 0 && written) {
      const ids = copy.versions("f").map(({ id }) => id);
      const results = ids.map(
        (id) => copy.scanned((record) => record.restoreVersion("f", id, { actor: "A" })) && look(),
      );
      // Each content is listed once, with the mode that it last had.
      const contentIn = (each: any) => each?.target ?? each?.content;
      expect(results.map(contentIn)).toContainEqual(contentIn(written));
    }
    expect(copy.problems).toEqual([]);
  });
  fc.assert(property, { seed: 2, numRuns: RUNS });
});
