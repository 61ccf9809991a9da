// Ten worktrees of 20,000 files. Each has a commit of its own and 20 changed files, and two of them conflict.
import fs from "node:fs";
import { join } from "node:path";
import { Agent, hooksOf } from "../agent.js";
import { backgroundPath, git, gitMs, inTurn, kiwiMs, settle, sourceRepository, temporaryFolder } from "../harness.js";
import { ms, report } from "../table.js";

const WORKTREES = 10;
const CHANGED = 20;

export default async function ({ quick }) {
  const size = quick ? 2000 : 20_000;
  const [single, main, folder] = [sourceRepository(size), sourceRepository(size), temporaryFolder()];
  const linked = Array.from({ length: WORKTREES - 1 }, (_, n) => join(folder, `topic${n}`));
  for (const top of linked) git(main, "worktree", "add", "-q", top);
  const tops = [main, ...linked];
  settle(...linked);
  for (const [position, top] of [...tops, single].entries()) {
    const append = (n) => fs.appendFileSync(join(top, backgroundPath(n)), `changed in ${position}\n`);
    append(1000 + position);
    git(top, "commit", "-qam", "work");
    for (let n = 0; n < CHANGED; n++) append(100 + position * CHANGED + n);
    if (position === 1 || position === 2) append(0);
  }
  const [alone, amongTen] = [await new Agent(single, "one").begin(), await new Agent(main, "one").begin()];
  const shared = backgroundPath(100 + CHANGED);
  const { node, ...times } = await inTurn(quick ? 5 : 11, {
    alone: (round) => hooksOf(alone.edit(backgroundPath(1 + round), "line 7;", "edited;")),
    amongTen: (round) => hooksOf(amongTen.edit(backgroundPath(1 + round), "line 7;", "edited;")),
    shared: (round) => hooksOf(amongTen.edit(shared, `line ${round};`, "edited;")),
    conflicts: async () => {
      const { ms, stdout } = await amongTen.kiwi("conflicts", "--json");
      if (JSON.parse(stdout).conflicts.length !== 1) throw new Error(`expected one conflict, got ${stdout}`);
      return ms;
    },
    status: () => kiwiMs(amongTen, "status"),
    async gitStatus() {
      let sum = 0;
      for (const top of tops) sum += await gitMs(top, "--no-optional-locks", "status", "--porcelain", "-uall");
      return sum;
    },
  });
  const line = (label, time, value, atMost) => report(label, value, { atMost, detail: ms(time) });
  line("An edit's hooks, to those with one worktree", times.amongTen, times.amongTen / times.alone, 1.3);
  line("The same, in a file that another worktree changed", times.shared, times.shared / times.alone);
  line(
    "`kiwi conflicts`, less 3 `node -e 0`, to ten `git status`",
    times.conflicts,
    (times.conflicts - 3 * node) / times.gitStatus,
    1.5,
  );
  line("`kiwi status`, less ten `git status`", times.status, (times.status - times.gitStatus) / node, 2.5);
}
