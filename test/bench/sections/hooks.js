// All the hooks around one tool call, and the commands on changes, with 200 changed files and a second agent at work.
import fs from "node:fs";
import { join } from "node:path";
import { Agent, hooksOf } from "../agent.js";
import { backgroundPath, gitMs, inTurn, kiwiMs, sourceRepository } from "../harness.js";
import { count, ms, report } from "../table.js";

const CHANGED = 200;

export default async function ({ quick }) {
  for (const size of quick ? [2000] : [2000, 20_000, 100_000]) {
    const top = sourceRepository(size);
    const append = (n) => fs.appendFileSync(join(top, backgroundPath(n)), "changed\n");
    for (let n = 0; n < CHANGED; n++) append(n);
    const [agent, other] = [await new Agent(top, "one").begin(), await new Agent(top, "other").begin()];
    await hooksOf(other.edit(backgroundPath(0), "line 3;", "the other's;"));
    const free = (round, use) => backgroundPath(CHANGED + round * 3 + use);
    const rounds = quick ? 5 : size > 20_000 ? 7 : 15;

    const times = await inTurn(rounds, {
      gitStatus: () => gitMs(top, "--no-optional-locks", "status", "--porcelain", "-uall"),
      edit: (round) => hooksOf(agent.edit(free(round, 0), "line 7;", "edited;")),
      again: (round) => hooksOf(agent.edit(free(round, 0), "line 17;", "edited again;")),
      harmless: () => hooksOf(agent.shell("git log --oneline | head -20")),
      command: () => hooksOf(agent.shell("npm test 2>&1 | tail -20")),
      status: () => kiwiMs(agent, "status"),
      commit: (round) => kiwiMs(agent, "commit", "-m", "work", free(round, 0)),
      async gitCommit(round) {
        fs.appendFileSync(join(top, free(round, 1)), "changed\n");
        const time = (await gitMs(top, "add", free(round, 1))) + (await gitMs(top, "commit", "-qm", "work"));
        // The record catches up with this commit here, and not in what is timed next.
        await kiwiMs(agent, "status");
        return time;
      },
    });

    const { node, gitStatus, gitCommit } = times;
    const column = `${count(size)} files`;
    const line = (label, time, atMost, allowance = 0) =>
      report(label, (time - allowance) / node, { column, atMost, detail: ms(time) });
    line("First edit of a file", times.edit, 3.8);
    line("Further edit", times.again, 3.8);
    line("Harmless command", times.harmless, 2.4);
    line("Other command, less two `git status`", times.command, 4.2, 2 * gitStatus);
    line("`kiwi status`, less one `git status`", times.status, 2.5, gitStatus);
    line("`kiwi commit`, less twice git's add and commit", times.commit, 3, 2 * gitCommit);
  }
}
