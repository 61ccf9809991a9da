// The commands on uncommitted work, each against what git does for the same job in a twin. Two agents share every changed file.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Agent, hooksOf } from "../agent.js";
import { backgroundPath, ENV, git, gitMs, inTurn, kiwiMs, sourceRepository, temporaryFolder } from "../harness.js";
import { report } from "../table.js";

const SHAPES = {
  "One file": { size: 200, changed: 1, blocks: 1, commits: 1 },
  "500 of 50,000": { size: 50_000, changed: 500, blocks: 1, commits: 200 },
  "20,000 lines": { size: 200, changed: 1, blocks: 500, commits: 200 },
};
const ROUNDS = 3;

export default async function ({ quick, row = "" }) {
  for (const [column, shape] of Object.entries(SHAPES).filter(([name]) => name.includes(row))) {
    const scaled = Object.entries(shape).map(([name, value]) => [name, Math.ceil(value / (quick ? 5 : 1))]);
    const times = await measure(Object.fromEntries(scaled), quick ? 1 : ROUNDS);
    const line = (label, time, byGit) => report(label, time / byGit, { column });
    // The slowest of those that only print.
    line("`diff`", Math.max(times.all, times.stat, times.turn, times.show), times.gitDiff);
    line("`undo`", times.undo, times.gitUndo);
    line("`--branch`", times.branch, times.gitCommit);
    line("`--alone`", times.alone, times.gitCommit);
    line("`pull`", times.pull, times.gitPull);
  }
}

/** A changed file has `blocks` of 40 lines, and each edit changes one line of every block. */
async function measure({ size, changed, blocks, commits }, rounds) {
  const paths = Array.from({ length: changed }, (_, n) => backgroundPath(n));
  const textOf = (n) =>
    Array.from({ length: blocks * 40 }, (_, at) => `call(${n}, ${at}, "old${at % 40}");\n`).join("");
  const texts = paths.map((_, n) => textOf(n));
  const [top, twin] = [0, 1].map(() => sourceRepository(size, Object.fromEntries(paths.map((p, n) => [p, texts[n]]))));
  const replace = (root, line) => {
    for (const file of paths.map((path) => join(root, path)))
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll(`"old${line}"`, `"new${line}"`));
  };
  const edit = async (agent, line) => {
    await agent.hook("UserPromptSubmit", { prompt: "go on" });
    await hooksOf(agent.shell(`sed -i s/old${line}/new${line}/ ${paths.join(" ")}`, () => replace(top, line)));
    await agent.hook("Stop");
    replace(twin, line);
  };
  const [agent, other] = [await new Agent(top, "one").begin(), await new Agent(top, "other").begin()];
  agent.env.TMPDIR = temporaryFolder();
  await edit(other, 0);
  for (const root of [top, twin]) {
    fs.writeFileSync(join(root, ".git/hooks/pre-commit"), "#!/bin/sh\n", { mode: 0o755 });
    git(root, "branch", "upstream");
  }

  return inTurn(rounds, {
    async all(round) {
      await edit(agent, 2 + round);
      return kiwiMs(agent, "diff", "--all");
    },
    stat: () => kiwiMs(agent, "diff", "--stat"),
    turn: () => kiwiMs(agent, "diff", "--last-turn"),
    gitDiff: () => gitMs(twin, "diff", "HEAD"),
    undo: () => kiwiMs(agent, "undo", "--last-turn"),
    async gitUndo() {
      const time = await gitMs(twin, "stash", "-q");
      git(twin, "stash", "pop", "-q");
      return time;
    },
    show: () => kiwiMs(agent, "restore", "--show", ...paths),
    async branch(round) {
      await edit(agent, 10 + round);
      return kiwiMs(agent, "commit", "-m", "work", "--branch", "topic");
    },
    pull(round) {
      const script = upstreamCommits(paths, texts, commits, 30 + round);
      for (const cwd of [top, twin]) execFileSync("git", ["fast-import", "--quiet"], { cwd, env: ENV, input: script });
      return kiwiMs(agent, "pull", ".", "upstream");
    },
    gitPull: () => gitMs(twin, "pull", "-q", "--rebase", "--autostash", ".", "upstream"),
    alone: () => kiwiMs(agent, "commit", "-m", "work", "--alone", ...paths),
    gitCommit: () => gitMs(twin, "commit", "-qam", "work"),
  });
}

/** For `git fast-import`: commits that together change this line of every block. It updates `texts`. */
function upstreamCommits(paths, texts, commits, line) {
  const places = texts.flatMap((text, n) => text.match(new RegExp(`"old${line}"`, "g")).map(() => n));
  const commit = (_, at) => {
    const files = places.slice((at * places.length) / commits, ((at + 1) * places.length) / commits);
    for (const n of files) texts[n] = texts[n].replace(`"old${line}"`, `"theirs${line}"`);
    const entries = [...new Set(files)].map(
      (n) => `M 100644 inline ${paths[n]}\ndata ${texts[n].length}\n${texts[n]}\n`,
    );
    const from = at === 0 ? "from refs/heads/upstream^0\n" : "";
    return `commit refs/heads/upstream\ncommitter bench <> ${at} +0000\ndata 0\n${from}${entries.join("")}`;
  };
  return Array.from({ length: commits }, commit).join("");
}
