/** `kiwi commit` meets a fault at each of its file-system calls and git processes in turn. */
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedCopy, TEN } from "../../support/authors.js";
import { scratch } from "../../support/scratch.js";
import { TORTURE } from "../chance.js";
import { FAULTS, type Interceptor, interceptGit, intercepting, unseen } from "./calls.js";

const STRIDE = Number(process.env.COMMIT_STRIDE ?? (TORTURE ? 1 : 71));
const ONLY_A = TEN.replace("2", "two");
const BOTH = ONLY_A.replace("9", "nine");
const STAGED = TEN.replace("5", "five");
/** The test's process lives on, and would seem to hold these. */
const LOCKS = ["scratch/lock", "changes/lock", "committing"];

/** A and B have each changed a line of `a.ts`, A has a new file, and B has staged a change to `b.ts`. */
function busy(hasHook: boolean) {
  const copy = sharedCopy();
  copy.a.replace("a.ts", "2\n", "two\n");
  copy.b.replace("a.ts", "9\n", "nine\n");
  copy.a.write("new.ts", "new\n");
  copy.b.write("b.ts", STAGED);
  copy.git("add", "b.ts");
  if (hasHook) copy.hook("pre-commit", "true");
  return copy;
}

describe.each([
  ["with no hook", false],
  ["with a hook", true],
])("a commit %s", (_, hasHook) => {
  test.each(Object.entries(FAULTS))("is whole or absent, and harms nobody, after %s at any point", async (_, fault) => {
    const { root, a, b, git, read } = busy(hasHook);
    const [gitFolder, saved] = [join(root, ".git"), join(scratch(), "git")];
    const start = git("rev-parse", "HEAD");
    const filesIn = (tree: string) => git("show", ...["a.ts", "b.ts", "new.ts"].map((path) => `${tree}:${path}`));
    fs.cpSync(gitFolder, saved, { recursive: true });

    for (let first = hasHook ? STRIDE >> 1 : 0, wasMet = true; wasMet; first += STRIDE) {
      fs.rmSync(gitFolder, { recursive: true });
      fs.cpSync(saved, gitFolder, { recursive: true });
      let calls = 0;
      const intercept: Interceptor = (call) => {
        const distance = calls++ - first;
        return unseen(() => (distance < 0 ? call.proceed() : fault(call, distance)));
      };
      const restoreGit = interceptGit(intercept);
      const error = await intercepting(root, intercept, () => a.commit("work")).then(
        () => undefined,
        (thrown) => thrown,
      );
      restoreGit();
      wasMet = calls > first;
      for (const lock of LOCKS) fs.rmSync(join(gitFolder, "kiwi", lock), { recursive: true, force: true });

      const where = `at call ${first}: ${error}`;
      const hasLanded = git("rev-parse", "HEAD") !== start;
      expect(error, where).not.toBeInstanceOf(TypeError);
      expect([read("a.ts"), read("b.ts"), read("new.ts")], where).toEqual([BOTH, STAGED, "new\n"]);
      expect(git("show", ":b.ts"), where).toBe(STAGED);
      if (!error) expect(hasLanded, where).toBe(true);
      if (!hasLanded) await a.commit("work");
      expect(filesIn("HEAD"), where).toBe(`${ONLY_A}${TEN}new\n`);
      // A plain commit would revert nothing.
      expect(filesIn(""), where).toBe(`${ONLY_A}${STAGED}new\n`);
      // A version that could not be read may have made B's lines uncertain, but not another's.
      await b.commit("the rest", { uncertain: "include" });
      expect(git("status", "-s"), where).toBe("");
    }
  });
});

test("a commit to a branch is whole or absent after a kill at any point, and the next one notes it", async () => {
  const { root, a, git, read } = busy(false);
  const [gitFolder, saved] = [join(root, ".git"), join(scratch(), "git")];
  const before = git("rev-parse", "HEAD") + git("ls-files", "-s");
  fs.cpSync(gitFolder, saved, { recursive: true });
  for (let first = STRIDE - 1, wasMet = true; wasMet; first += STRIDE) {
    fs.rmSync(gitFolder, { recursive: true });
    fs.cpSync(saved, gitFolder, { recursive: true });
    let calls = 0;
    const intercept: Interceptor = (call) =>
      unseen(() => (calls++ < first ? call.proceed() : FAULTS["a kill"]!(call, 0)));
    const restoreGit = interceptGit(intercept);
    await intercepting(root, intercept, () => a.commit("work", { branch: "one" })).catch(() => {});
    restoreGit();
    wasMet = calls > first;
    for (const lock of LOCKS) fs.rmSync(join(gitFolder, "kiwi", lock), { recursive: true, force: true });

    const where = `at call ${first}`;
    await a.commit("work", { branch: "one" }).catch((error) => expect(error.message, where).toMatch(/has all/));
    expect(git("show", "one:a.ts", "one:new.ts") + git("rev-list", "--count", "HEAD..one"), where).toBe(
      `${ONLY_A}new\n1\n`,
    );
    expect([git("rev-parse", "HEAD") + git("ls-files", "-s"), read("a.ts")], where).toEqual([before, BOTH]);
    await expect(a.commit("here"), where).rejects.toThrow(/on a branch/);
  }
}, 3_600_000);
