// Two working agents make the edits of two features in turn, for every pair of features of one task.
import fs from "node:fs";
import { availableParallelism } from "node:os";
import { Agent } from "../agent.js";
import { git } from "../harness.js";
import { Files, NO_SHAPES, readTasks, shareLines } from "../shapes.js";
import { report } from "../table.js";

export default async function ({ shapes, quick }) {
  if (!shapes) return console.log(NO_SHAPES);
  const all = readTasks(shapes).flatMap((features, task) =>
    features.flatMap((one, a) =>
      features
        .slice(a + 1)
        .map((other, b) => ({ name: `task ${task}, features ${a} and ${a + 1 + b}`, pair: [one, other] })),
    ),
  );
  const queue = all.filter((_, position) => !quick || position % 16 === 0).values();
  const results = [];
  const work = async () => {
    for (const { name, pair } of queue) {
      const isApart = !shareLines(...pair);
      const { refusals, faults } = await replay(pair);
      if (isApart && refusals.length > 0) console.error(`${name}: ${refusals[0]}`);
      for (const fault of faults) console.error(`${name}: ${fault}`);
      results.push({
        isApart,
        isRefused: refusals.length > 0,
        isRight: faults.length === 0,
        ...(await mergeApart(pair)),
      });
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));

  for (const [column, isApart] of [
    ["No line in common", true],
    ["Lines in common", false],
  ]) {
    const own = results.filter((result) => result.isApart === isApart);
    const tally = (label, test, atMost) => report(label, own.filter(test).length, { column, unit: "", atMost });
    tally("Pairs", () => true);
    tally("An edit was refused", ({ isRefused }) => isRefused, isApart ? 0 : undefined);
    tally("A line was lost, or is in the wrong commit", ({ isRight }) => !isRight, 0);
    tally("In two worktrees, `git merge` conflicts", ({ conflicts }) => conflicts);
    tally("`kiwi conflicts` disagrees with it", ({ disagrees }) => disagrees, 0);
  }
}

/** One that is refused tries again when the other has finished and committed. */
async function replay(pair) {
  const files = new Files(pair);
  const top = files.repository();
  const agents = [await new Agent(top, "one").begin(), await new Agent(top, "other").begin()];
  const [left, committed, refusals, faults] = [pair.map((blocks) => [...blocks]), [], [], []];
  const commit = async (author) => {
    const { status, stderr } = await agents[author].kiwi("commit", "-m", `feature ${author}`);
    await agents[author].hook("Stop");
    committed.push(author);
    const expected = committed.length === 1 ? alone(pair, author) : files.texts();
    // An insertion among lines that the other has already replaced has no one right place.
    const shown = (text) => (committed.length === 1 && shareLines(...pair) ? text.split("\n").sort().join() : text);
    const wrong = Object.keys(expected).filter(
      (path) => shown(git(top, "show", `HEAD:${path}`)) !== shown(expected[path]),
    );
    if (status !== 0) faults.push(`kiwi commit failed: ${stderr.trim()}`);
    else if (wrong.length > 0) faults.push(`commit ${committed.length}, of agent ${author}, is wrong in ${wrong}`);
  };
  let waiting;
  for (let author = 0; left.some((blocks) => blocks.length > 0); author = 1 - author) {
    if (left[author].length === 0) continue;
    if (waiting === author) {
      if (left[1 - author].length > 0) continue;
      await commit(1 - author);
    }
    const { edit, authors, apply } = files.plan(left[author][0], author);
    const { refusal, result } = await agents[author].edit(...edit);
    if (refusal) {
      refusals.push(refusal);
      if (waiting !== undefined) return { refusals, faults: [...faults, `nobody can go on: ${refusal}`] };
      waiting = author;
      continue;
    }
    if (!result) return { refusals, faults: [...faults, `${edit[0]} is not as the agents left it`] };
    if (authors.some((other) => !committed.includes(other))) faults.push(`agent ${author} replaced uncommitted lines`);
    if (waiting === author) waiting = undefined;
    apply();
    left[author].shift();
  }
  for (const author of [0, 1]) if (!committed.includes(author)) await commit(author);
  if (git(top, "status", "--porcelain")) faults.push("changes are left uncommitted");
  fs.rmSync(top, { recursive: true });
  return { refusals, faults };
}

function alone(pair, author) {
  const files = new Files(pair);
  for (const block of pair[author]) files.plan(block, author).apply();
  return files.texts();
}

/** The same two features in two worktrees, uncommitted for kiwi and then committed for git. */
async function mergeApart(pair) {
  const top = new Files(pair).repository();
  const tops = [top, `${top}/.git/other`];
  git(top, "worktree", "add", "-q", "-b", "other", tops[1]);
  for (const [author, folder] of tops.entries()) {
    for (const [path, text] of Object.entries(alone(pair, author))) fs.writeFileSync(`${folder}/${path}`, text);
  }
  const found = JSON.parse((await new Agent(top, "one").kiwi("conflicts", "--json")).stdout).conflicts;
  for (const folder of tops) git(folder, "commit", "-qam", "feature");
  try {
    git(top, "merge", "--no-edit", "other");
  } catch {
    // The index says where it stopped.
  }
  const real = git(top, "diff", "--name-only", "--diff-filter=U");
  fs.rmSync(top, { recursive: true });
  return { conflicts: real !== "", disagrees: found.map(({ path }) => `${path}\n`).join("") !== real };
}
