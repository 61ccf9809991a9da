/** `kiwi pull` meets a fault at each of its file-system calls and git processes in turn. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedCopy, TEN } from "../../support/authors.js";
import { remoteFor } from "../../support/remote.js";
import { scratch } from "../../support/scratch.js";
import { numbered } from "../../support/stage.js";
import { TORTURE } from "../chance.js";
import { FAULTS, type Interceptor, interceptGit, intercepting, unseen } from "./calls.js";

const STRIDE = Number(process.env.PULL_STRIDE ?? (TORTURE ? 1 : 190));
/** The test's process lives on, and would seem to hold these. */
const LOCKS = ["scratch/lock", "changes/lock", "committing"];
const HERE = numbered("here");
const PULLED = { "a.ts": `${TEN.replace("3", "three")}theirs\n`, "b.ts": TEN.replace("7\n", ""), "c.ts": "theirs\n" };

test.each(Object.keys(FAULTS))(
  "a pull loses nothing after %s at any point, and the next one finishes it",
  async (name) => {
    const { root, a, b, git, read } = sharedCopy({
      "a.ts": TEN,
      "b.ts": TEN,
      "c.ts": TEN,
      "old.ts": numbered("old"),
      "here.ts": HERE,
    });
    const up = remoteFor(root);
    b.write("local.ts", "local\n");
    await b.commit("local");
    a.replace("a.ts", "2\n", "two\n");
    b.replace("a.ts", "10\n", "10\nmine\n");
    b.replace("b.ts", "5\n", "five\n");
    git("add", "b.ts");
    b.replace("old.ts", "old1\n", "renamed\n");
    up.git("mv", "old.ts", "new.ts");
    a.run([{ path: "here.ts", how: "remove" }, "moved.ts"], () => git("mv", "here.ts", "moved.ts"));
    b.replace("moved.ts", "here1\n", "first\n");
    await a.dismiss();
    up.push({ ...PULLED, "here.ts": HERE.replace("here5\n", "fifth\n") });
    const saved = join(scratch(), "copy");
    const inCopy = (path: string) => !path.endsWith(".kiwi");
    fs.cpSync(root, saved, { recursive: true, filter: inCopy });

    for (
      let first = Object.keys(FAULTS).indexOf(name) * Math.floor(STRIDE / 3), wasMet = true;
      wasMet;
      first += STRIDE
    ) {
      for (const entry of fs.readdirSync(root).filter(inCopy)) fs.rmSync(join(root, entry), { recursive: true });
      fs.cpSync(saved, root, { recursive: true });
      let calls = 0;
      const intercept: Interceptor = (call) => {
        const distance = calls++ - first;
        return unseen(() => (distance < 0 ? call.proceed() : FAULTS[name]!(call, distance)));
      };
      const restoreGit = interceptGit(intercept);
      const error = await intercepting(root, intercept, () => a.pull()).then(
        () => undefined,
        (thrown) => thrown,
      );
      restoreGit();
      wasMet = calls > first;
      for (const lock of LOCKS) fs.rmSync(join(root, ".git/kiwi", lock), { recursive: true, force: true });

      const where = `at call ${first}: ${error}`;
      expect(error, where).not.toBeInstanceOf(TypeError);
      expect(read("a.ts") + read("b.ts") + git("show", ":b.ts"), where).toMatch(/two.*mine.*five.*five/s);
      expect(read(fs.existsSync(join(root, "new.ts")) ? "new.ts" : "old.ts"), where).toContain("renamed");
      // Upstream's lines must not go into anybody's commit.
      if (read("a.ts").includes("theirs") && !git("show", "HEAD:a.ts").includes("theirs"))
        await expect(a.commit("early"), where).rejects.toThrow(/run kiwi pull/);
      expect((await a.status()).lost, where).toEqual([]);
      if (error) await a.pull();

      expect(git("log", "--format=%s", "-2"), where).toBe("local\nupstream\n");
      const staged = PULLED["b.ts"].replace("5", "five");
      expect([read("a.ts"), read("b.ts"), read("c.ts"), git("show", ":b.ts")], where).toEqual([
        `${PULLED["a.ts"].replace("2", "two")}mine\n`,
        staged,
        "theirs\n",
        staged,
      ]);
      expect([git("status", "-s"), git("worktree", "list").split("\n").length], where).toEqual([
        " M a.ts\nM  b.ts\nRM here.ts -> moved.ts\n M new.ts\n",
        2,
      ]);
      const moved = HERE.replace("here5\n", "fifth\n");
      expect([git("show", ":moved.ts"), read("moved.ts")], where).toEqual([moved, moved.replace("here1\n", "first\n")]);
      const { changes, lost } = await a.status();
      const shares = changes.map(({ authors }) => authors.map(({ actor, added, removed }) => [actor, added, removed]));
      expect([shares, lost], where).toEqual([
        [
          [
            [a.actor, 1, 1],
            [b.actor, 1, 0],
          ],
          [[b.actor, 1, 1]],
          [[a.actor, 0, 0]],
          [
            [a.actor, 0, 0],
            [b.actor, 1, 1],
          ],
          [[b.actor, 1, 1]],
        ],
        [],
      ]);
    }
  },
  3_600_000,
);
