import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Checkout, checkout, lines } from "./checkout.js";

const FILES = ["a", "b", "c"];
const GIT = {
  "git add -A; git commit -qm all": "git",
  "git commit -qm one $FILE": "git",
  "git stash -qu": "stash",
  "git stash pop -q || git reset -q": "git",
  "git reset -q HEAD^": "git",
  "git reset -q --hard": "discard",
  "git checkout -q HEAD -- $FILE": "discard",
  "git switch -q other || git switch -q main": "git",
  "git switch -q main": "git",
  "git clean -qf": "discard",
} as const;

const step = fc.record({
  actor: fc.constantFrom("A", "B", "outside"),
  file: fc.constantFrom(...FILES),
  at: fc.nat(50),
  isForeseen: fc.boolean(),
  kind: fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom("insert", "insert", "replace", "delete", "overwrite") },
    { weight: 3, arbitrary: fc.constantFrom(...Object.keys(GIT)) },
    fc.constantFrom("undo", "restore"),
  ),
});

const linesIn = (copy: Checkout, file: string) => copy.read(file)?.match(/.*\n/g) ?? [];

test("through any run of writes and git commands, no line gets a wrong author or goes without a trace", () => {
  const property = fc.property(fc.array(step, { minLength: 12, maxLength: 20 }), (steps) => {
    const copy = checkout({ a: lines("a1", "a2", "a3", "a4"), b: lines("b1", "b2", "b3", "b4") });
    copy.git("branch", "other");
    const owners = new Map<string, string[]>();
    steps.forEach(({ actor, file, at, isForeseen, kind }, serial) => {
      const before = FILES.map((each) => linesIn(copy, each));
      const present = linesIn(copy, file);
      const fresh = `${actor}_${serial}\n`;
      const act = (action: () => void, foreseen: any) =>
        actor === "outside" ? action() : copy.run(actor, action, isForeseen ? foreseen : []);
      if (kind === "undo") copy.undo(actor);
      else if (kind === "restore") copy.restore(actor);
      else if (kind in GIT) act(() => copy.sh(`FILE=${file}; ${kind} || true`), { "": GIT[kind as keyof typeof GIT] });
      else {
        const start = at % (present.length + 1);
        const base = kind === "overwrite" ? present.filter((line) => !line.includes("_")) : present;
        const written = base.toSpliced(start, Number(/replace|delete/.test(kind)), kind === "delete" ? "" : fresh);
        if (actor !== "outside" && isForeseen && at % 2) copy.write(actor, file, written.join(""));
        else act(() => copy.save(file, written.join("")), { [file]: "write" });
      }

      const changes = copy.scanned((record) => record.changes().map((each) => ({ ...each, text: each.diff() })));
      for (const { authors, text } of changes) {
        // Git can bring back a committed line as a change, and its author may be forgotten by then.
        const writers = [...text.matchAll(/^\+\d+: (\w+)_\d+$/gm)].map(([, writer]) => writer!);
        const isKnown = (writer: string) => authors.includes(writer) || authors.includes("outside");
        expect(
          writers.filter((writer) => !isKnown(writer)),
          `step ${serial}: ${authors}`,
        ).toEqual([]);
      }
      const losses = copy.losses.splice(0);
      FILES.forEach((path, index) => {
        for (const line of before[index]!.filter((each) => each.includes("_") && !copy.read(path)?.includes(each))) {
          if (copy.git("log", "--reflog", "--all", "-m", "-p", "--format=", "--", path).includes(line)) continue;
          expect(copy.holding(line), `step ${serial}: ${line}`).not.toEqual([]);
          const [writer] = line.split("_");
          // A line that may be the remover's own, or that git brought back, is nobody's loss for certain.
          const owner = owners.get(line) ?? [];
          if (writer === actor || owner.join() !== writer) continue;
          expect(
            losses.filter((each) => each.path === path).flatMap(({ authors }) => authors),
            `step ${serial}: ${line}`,
          ).toContain(writer);
        }
      });
      owners.clear();
      for (const { authors, text } of changes)
        for (const [, line] of text.matchAll(/^\+\d+: (.*\n)/gm)) owners.set(line!, authors);
    });
    expect(copy.problems).toEqual([]);
    fs.rmSync(copy.top, { recursive: true });
  });
  fc.assert(property, { seed: 6, numRuns: process.env.KIWI_TORTURE ? 150 : 4, endOnFailure: true });
});
