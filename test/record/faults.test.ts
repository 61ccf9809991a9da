import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RecordFolder } from "../../src/record/storage/folder.js";
import { processOf } from "../../src/workspace/processes.js";
import { FAULTS, type Interceptor, intercepting, unseen } from "../faults/disk/calls.js";
import { by, type Checkout, checkout, filesIn, TEN } from "./checkout.js";

const DEUX = TEN.replace("two", "deux");
const BOTH = DEUX.replace("nine", "neuf");
const PATHS = ["a.txt", "b.txt", "new/n.txt"];
/** Every call when torturing, and otherwise a sample. */
const STRIDE = process.env.KIWI_TORTURE ? 1 : 13;

function busy() {
  const copy = checkout();
  copy.edit("A", "a.txt", "two", "deux");
  copy.edit("B", "a.txt", "nine", "neuf");
  copy.write("A", "new/n.txt", "new\n");
  return copy;
}

const contents = (copy: Checkout) => PATHS.map((path) => copy.read(path));

/** Each prepares a copy, and gives the step that meets the fault. */
const STEPS: Record<string, (copy: Checkout) => () => unknown> = {
  "the end of an edit": (copy) => {
    const call = copy.beginEdit("B", "b.txt", { content: "wasp\n" });
    copy.save("b.txt", "wasp\n");
    return () => copy.end(call);
  },
  "the end of a command that discards": (copy) => {
    const call = copy.beginCommand("C");
    copy.sh("git checkout -q .; git clean -qfd");
    return () => copy.end(call);
  },
  undo: (copy) => () => copy.undo("A"),
  restore: (copy) => {
    copy.run("C", "git checkout -q .; git clean -qfd");
    copy.edit("C", "a.txt", "five", "cinq");
    return () => copy.restore("A");
  },
};

describe.each(Object.entries(STEPS))("%s", (name, prepare) => {
  test.each(Object.entries(FAULTS))(
    "harms no file, and loses no kept line, after %s at any point",
    async (_, fault) => {
      const copy = busy();
      const step = prepare(copy);
      copy.sh("mkdir .git/saved; cp -a * .git/saved; cp -a .git/kiwi .git/saved-record");
      const reset = () =>
        copy.sh("rm -rf *.txt new .git/kiwi; cp -a .git/saved/* .; cp -a .git/saved-record .git/kiwi");
      const before = contents(copy);
      step();
      const after = contents(copy);

      for (let first = 0, wasMet = true; wasMet; first += STRIDE) {
        reset();
        let calls = 0;
        const intercept: Interceptor = (call) => {
          const distance = calls++ - first;
          return unseen(() => (distance < 0 ? call.proceed() : fault(call, distance)));
        };
        const error = await intercepting(copy.top, intercept, async () => step()).then(
          () => undefined,
          (thrown) => thrown,
        );
        wasMet = calls > first;
        const where = `at call ${first}`;
        if (error && name.startsWith("the end")) throw error;
        if (error) expect(error, where).not.toBeInstanceOf(TypeError);
        contents(copy).forEach((content, index) => {
          expect([before[index], after[index]], where).toContain(content);
        });

        const isKept = (path: string, text: string) =>
          copy.read(path) === text ||
          copy.versions(path).some(({ id }) => copy.holding(text).some((file) => file.includes(id)));
        expect([isKept("a.txt", BOTH), isKept("new/n.txt", "new\n")], where).toEqual([true, true]);
        // Authors may be lost, but none is wrong for certain.
        expect(copy.share("B", "a.txt") ?? "", where).not.toMatch(/deux|cinq/);
        expect(copy.share("C", "a.txt") ?? "", where).not.toMatch(/deux|neuf/);
        expect(copy.share("A", "a.txt") ?? "", where).not.toMatch(/neuf|cinq/);
      }
    },
  );
});

test("a full disk is reported, and what is known is still shown", async () => {
  const copy = busy();
  const full: Interceptor = (call) => FAULTS["a full disk"]!(call, 0);
  const readsOnly: Interceptor = (call) =>
    call.name === "openSync" && /^r?$/.test(call.args[1] ?? "") ? call.proceed() : full(call);
  const status = await intercepting(copy.top, readsOnly, async () => copy.status());
  expect(status).toEqual(["a.txt A +1 -1", "a.txt B +1 -1", "new/n.txt A +1 -0"]);
  expect(copy.problems).toEqual([expect.stringMatching(/cannot be written \(ENOSPC/)]);
});

describe("a damaged record", () => {
  const DAMAGES: Record<string, (file: string) => void> = {
    emptied: (file) => fs.truncateSync(file),
    "cut short": (file) => fs.truncateSync(file, fs.statSync(file).size >> 1),
    "filled with zeros": (file) => fs.writeFileSync(file, Buffer.alloc(fs.statSync(file).size)),
    "of the wrong shape": (file) =>
      fs.writeFileSync(file, '{"format":1,"calls":[]}\n"a.txt"\t7\n"b.txt"\tnull\n[]\n{}'),
    deleted: (file) => fs.rmSync(file),
  };

  test.each(Object.entries(DAMAGES))("costs no file and mends itself, with any of its files %s", (_, damage) => {
    const copy = busy();
    copy.run("C", "rm new/n.txt");
    copy.beginEdit("A", "a.txt", { replacements: [{ old: "one", new: "un" }] });
    copy.sh("cp -a .git/kiwi .git/saved");
    for (const file of filesIn(copy.folder)) {
      copy.sh("rm -rf .git/kiwi new; cp -a .git/saved .git/kiwi");
      copy.save("a.txt", BOTH);
      damage(file);
      copy.edit("D", "a.txt", "five", "cinq");
      expect(copy.share("B", "a.txt") ?? "", file).not.toMatch(/deux|cinq/);
      copy.scanned((record) => [
        record.losses().map(record.quoteLoss),
        record.restore({ by: by("A") }, { actor: "A" }),
      ]);
      expect(copy.read("a.txt"), file).toBe(BOTH.replace("five", "cinq"));
      copy.edit("E", "a.txt", "seven", "sept");
      expect(copy.share("E", "a.txt"), file).toBe(TEN.replace("seven", "sept"));
    }
  });

  test("is reported", () => {
    const copy = busy();
    fs.writeFileSync(join(copy.folder, "state"), "rubbish");
    expect(copy.status()).toEqual(["a.txt outside +2 -2", "new/n.txt outside +1 -0"]);
    expect(copy.problems).toEqual([expect.stringMatching(/is damaged/)]);
  });

  test("never gives back other bytes than it kept", () => {
    const copy = busy();
    copy.run("C", "rm new/n.txt");
    fs.writeFileSync(copy.holding("new\n")[0]!, "old\n");
    expect([copy.restore("A").files, copy.read("new/n.txt")]).toEqual([[], undefined]);
    expect(copy.problems).toEqual([expect.stringMatching(/is damaged/)]);
  });
});

test("the record of a later kiwi is left as it is", () => {
  const copy = busy();
  fs.writeFileSync(join(copy.folder, "state"), '{"format":99}');
  copy.edit("A", "b.txt", "bee", "wasp");
  expect(fs.readFileSync(join(copy.folder, "state"), "utf8")).toBe('{"format":99}');
  expect(copy.problems[0]).toMatch(/from a later kiwi/);
});

describe("the lock", () => {
  const giveLock = ({ folder }: { folder: string }, pid: number) =>
    fs.renameSync(
      join(folder, "lock/free"),
      join(folder, `lock/${pid}+${processOf(pid)?.started.match(/.*@.*/) ?? ""}+${Date.now()}+x`),
    );

  test("replaces the file that kiwi 0.2 left", () => {
    const copy = busy();
    fs.rmSync(join(copy.folder, "lock"), { recursive: true });
    fs.writeFileSync(join(copy.folder, "lock"), "{}");
    copy.edit("B", "b.txt", "bee", "wasp");
    expect([copy.share("B", "b.txt"), copy.problems]).toEqual(["wasp\n", []]);
  });

  test("is taken from a frozen holder, which changes nothing when it resumes", () => {
    const copy = busy();
    const frozen = new RecordFolder(copy.repository);
    frozen.lock(0);
    const staged = frozen.staged("late");
    copy.options.limits = { lockWaitMs: 3900 };
    copy.edit("B", "b.txt", "bee", "wasp");
    expect(() => fs.writeFileSync(staged, "")).toThrow("ENOENT");
    expect([frozen.write("state", ""), frozen.append("history", [{}]), frozen.remove("state")]).toEqual([
      false,
      false,
      false,
    ]);
    expect(frozen.problems).toEqual([expect.stringMatching(/another took over/)]);
    expect([copy.share("B", "b.txt"), copy.problems]).toEqual(["wasp\n", []]);
  });

  test("is taken from a process that has died", () => {
    const copy = busy();
    giveLock(copy, spawnSync("true").pid);
    copy.edit("B", "b.txt", "bee", "wasp");
    expect([copy.share("B", "b.txt"), copy.problems]).toEqual(["wasp\n", []]);
  });

  test("of a living one is waited for only so long, and then the record is only read", () => {
    const copy = busy();
    copy.options.limits = { lockWaitMs: 10 };
    giveLock(copy, process.ppid);
    expect(copy.share("A", "a.txt")).toBe(DEUX);
    expect(copy.problems[0]).toMatch(`process ${process.ppid} has kept it locked`);
    expect(() => copy.undo("A")).toThrow("cannot keep a version");
    expect(copy.read("a.txt")).toBe(BOTH);
  });
});

test.skipIf(process.geteuid?.() !== 0)("what root records in a user's checkout belongs to that user", () => {
  const copy = checkout();
  copy.sh("git config --file .git/safe safe.directory '*'; chown -R 12345:12345 .");
  copy.options.env = { ...copy.options.env, GIT_CONFIG_GLOBAL: copy.file(".git/safe") };
  copy.edit("A", "a.txt", "two", "deux");
  copy.edit("B", "a.txt", "nine", "neuf");
  copy.undo("A");
  const owners = [copy.folder, copy.file("a.txt"), ...filesIn(copy.folder)].map((file) => fs.statSync(file).uid);
  expect([new Set(owners), copy.problems]).toEqual([new Set([12345]), []]);
});
