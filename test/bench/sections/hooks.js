// All the hooks around one tool call, and the commands on changes, with 200 changed files and a second agent at work.
import fs from "node:fs";
import { join } from "node:path";
import { hooksOf, installedIn } from "../agent.js";
import { backgroundPath, gitMs, inTurn, kiwiMs, residentMiB, sourceRepository, startServer } from "../harness.js";
import { count, ms, report } from "../table.js";

const CHANGED = 200;

export default async function ({ quick }) {
  for (const size of quick ? [2000] : [2000, 20_000, 100_000]) {
    const top = sourceRepository(size);
    const append = (n) => fs.appendFileSync(join(top, backgroundPath(n)), "changed\n");
    for (let n = 0; n < CHANGED; n++) append(n);
    const installed = await installedIn(top);
    const [agent, other] = [await installed.agent("one"), await installed.agent("other")];
    const cold = await installed.agent("cold", { isCold: true });
    await installed.warmProcess();
    await hooksOf(other.edit(backgroundPath(0), "line 3;", "the other's;"));
    const free = (round, use) => backgroundPath(CHANGED + round * 4 + use);
    const rounds = quick ? 5 : size > 20_000 ? 7 : 15;

    const times = await inTurn(rounds, {
      gitStatus: () => gitMs(top, "--no-optional-locks", "status", "--porcelain", "-uall"),
      edit: (round) => hooksOf(agent.edit(free(round, 0), "line 7;", "edited;")),
      again: (round) => hooksOf(agent.edit(free(round, 0), "line 17;", "edited again;")),
      cold: (round) => hooksOf(cold.edit(free(round, 2), "line 7;", "edited;")),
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
    line("First edit of a file", times.edit, 1.6);
    line("Further edit", times.again, 1.6);
    line("Harmless command", times.harmless, 1.2);
    line("Other command, less two `git status`", times.command, 1.6, 2 * gitStatus);
    line("First edit, with no warm process", times.cold, 4.8);
    line("`kiwi status`, less one `git status`", times.status, 2.5, gitStatus);
    line("`kiwi commit`, less twice git's add and commit", times.commit, 3, 2 * gitCommit);
  }
  await inOwnInstall(quick);
}

/** A project's own kiwi, which each hook must first find. Then the memory of its warm process, on Linux. */
async function inOwnInstall(quick) {
  const installed = await installedIn(sourceRepository(2000), { isLocal: true });
  const agent = await installed.agent("one");
  const warm = await installed.warmProcess();
  const edit = (n) => agent.edit(backgroundPath(n % CHANGED), `line ${1 + Math.floor(n / CHANGED)};`, `edit ${n};`);
  const column = "2,000 files";
  const rounds = 15;
  const times = await inTurn(rounds, { edit: (round) => hooksOf(edit(round)) });
  report("First edit, with kiwi in the project", times.edit / times.node, {
    column,
    atMost: 1.6,
    detail: ms(times.edit),
  });
  if (process.platform !== "linux") return;

  const idle = residentMiB(await startServer(["-e", "console.log('http://idle'); setInterval(() => {}, 1000)"]));
  const memory = (label) =>
    report(label, residentMiB(warm) / idle, { column, atMost: 1.6, detail: `${count(residentMiB(warm))} MiB` });
  memory("Memory of the warm process, to an idle Node's");
  const calls = quick ? 1000 : 10_000;
  // Each tool is two calls.
  for (let n = 0; n < calls / 2; n++) {
    await hooksOf(n % 2 ? edit(rounds + (n - 1) / 2) : agent.shell(n % 20 ? "git log | head" : `npm test ${n}`));
  }
  if ((await installed.warmProcess()).pid !== warm.pid) throw new Error("the warm process was replaced");
  memory(`The same, after ${count(calls)} calls`);
}
