// Six agents in one working copy each build one feature of a task. An edit or a commit takes a fixed pause, and one
// that is refused waits with `kiwi claim --wait`.
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "../agent.js";
import { git } from "../harness.js";
import { Files, NO_SHAPES, readTasks } from "../shapes.js";
import { report } from "../table.js";

const AGENTS = 6;
const PAUSE_MS = 1500;
const MOST_REFUSALS = 50;

/** They start apart, so that who is first at a line is no matter of chance. */
const startOf = (author) => (author * PAUSE_MS) / AGENTS;

export default async function ({ shapes, quick }) {
  if (!shapes) return console.log(NO_SHAPES);
  const fitting = readTasks(shapes).flatMap((features) =>
    features.length < AGENTS ? [] : [features.slice(0, AGENTS)],
  );
  const tasks = fitting.slice(quick ? -1 : 0).sort((a, b) => idealMs(b) - idealMs(a));
  // Agents pause or wait most of the time, so several tasks can run side by side.
  const buildAll = async (shareFiles, lanes) => {
    const [queue, times] = [tasks.values(), []];
    const lane = async () => {
      for (const features of queue) times.push(await build(features, shareFiles));
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    return times;
  };
  const [shared, exclusive] = [await buildAll(true, 2), await buildAll(false, 5)];
  const perMinute = (times) => (tasks.length * AGENTS * 60_000) / times.reduce((sum, time) => sum + time);
  const most = perMinute(tasks.map(idealMs));
  for (const [label, rate, atLeast] of [
    ["The most that the edits allow", most],
    ["Sharing files", perMinute(shared), 0.9],
    ["With `share_files` off", perMinute(exclusive)],
  ]) {
    report(label, rate, { column: "Features a minute", unit: "" });
    report(label, rate / most, { column: "To the most", atLeast });
  }
}

/** The milliseconds until all are committed. */
async function build(features, share_files) {
  const files = new Files(features);
  const top = files.repository({ share_files });
  const agents = [];
  for (const author of features.keys()) agents.push(await new Agent(top, `agent${author}`).begin());
  const started = performance.now();
  const work = async (agent, author) => {
    await sleep(startOf(author));
    for (const block of features[author]) {
      await sleep(PAUSE_MS);
      await makeEdit(agent, () => files.plan(block, author));
    }
    await sleep(PAUSE_MS);
    const { refusal, result } = await agent.shell("kiwi commit -m feature", () =>
      agent.kiwi("commit", "-m", "feature"),
    );
    if (result?.status !== 0) throw new Error(refusal ?? result.stderr);
    await agent.hook("Stop");
  };
  await Promise.all(agents.map(work));
  const elapsed = performance.now() - started;
  const wrong = Object.entries(files.texts()).find(([path, text]) => git(top, "show", `HEAD:${path}`) !== text);
  if (wrong) throw new Error(`the commits do not add up to ${wrong[0]}`);
  return elapsed;
}

async function makeEdit(agent, plan) {
  for (let tries = 0; tries < MOST_REFUSALS; tries++) {
    const { edit, apply } = plan();
    const { refusal, result } = await agent.edit(...edit, apply);
    if (result) return;
    const wait = ["claim", edit[0], "--wait", "10m"];
    // After a write that was still under way, the advice is only to try again.
    if (/\bwait with\b/.test(refusal)) await agent.shell(`kiwi ${wait.join(" ")}`, () => agent.kiwi(...wait));
  }
  throw new Error(`an edit of ${plan().edit[0]} never went through`);
}

/** The same run with hooks that take no time, where an edit waits only for the commit of lines that it replaces. */
function idealMs(features) {
  const files = new Files(features);
  const agents = features.map((blocks, author) => ({ author, left: [...blocks], due: startOf(author) + PAUSE_MS }));
  let now = 0;
  for (;;) {
    const planOf = ({ left, author }) => left[0] && files.plan(left[0], author);
    const isFree = (agent) => !agent.isDone && (planOf(agent)?.authors ?? []).every((other) => agents[other].isDone);
    const [next] = agents.filter(isFree).sort((a, b) => a.due - b.due);
    if (!next) return now;
    now = Math.max(now, next.due);
    planOf(next)?.apply();
    next.isDone = !next.left.shift();
    next.due = now + PAUSE_MS;
  }
}
