/** What one agent and a person do in a day, each move with its weight. */
import { type Day, linesIn, MADE, PATHS, SOURCES, wordOf } from "./lone-day.js";

function withLine(day: Day, path: string, line: string) {
  const lines = linesIn(day.text(path));
  lines.splice(day.dice.below(lines.length + 1), 0, line);
  return lines.join("");
}

function personAdds(day: Day, path: string, words = day.persons) {
  const line = day.newLine();
  words.add(wordOf(line));
  day.s.save(path, withLine(day, path, line));
}

async function edit(day: Day, replace: (old: string) => string) {
  const path = day.dice.pick(SOURCES);
  const old = day.dice.pick(linesIn(day.text(path)));
  const fresh = replace(old);
  // A person can still commit a line that the agent has reworded, so it is their work while the rewording stands.
  const isPersons = [day.persons, day.doubtful].some((words) => words.has(wordOf(old)));
  if (isPersons && !fresh.includes(old) && day.added(path).includes(old)) day.doubtful.add(wordOf(fresh));
  day.hear(await day.agent.edit(path, old, fresh));
}

async function make(day: Day, path: string) {
  // One run in three gives the same output as the last.
  if (!day.s.text(".schema") || !day.dice.oneIn(3) || path !== "api.ts") day.s.save(".schema", day.newLine());
  const before = day.text(path);
  if (path === "api.ts") day.isExcused = day.runs[path] < 0;
  day.giveUp([path]);
  await day.run(MADE[path]);
  // The output of a first run is all that shows the second to be one.
  const isClean = day.text(path) === day.head[path];
  if (day.runs[path] >= 0 && !(isClean && before === day.head[path])) day.runs[path]++;
}

async function format(day: Day, run: () => unknown) {
  for (const line of SOURCES.flatMap((path) => linesIn(day.head[path]))) {
    if (line.includes("  = ")) day.doubtful.add(wordOf(line));
  }
  await run();
}

/** Takes lines out of these files. A refusal is given once, so the agent repeats the call. */
async function take(day: Day, paths: string[], call: () => Promise<{ deny?: string }>, { mustAsk = false } = {}) {
  const isGuarded = mustAsk && paths.some(day.hasPersons);
  const hasLines = paths.some((path) => day.changed().includes(path));
  day.isExcused = paths.some(day.mayHavePersons);
  day.giveUp(paths);
  if ((await call()).deny) {
    day.counts.refusals++;
    if ((await call()).deny) day.faults.push("refused twice");
  } else if (isGuarded) day.faults.push("the person's lines went without a refusal");
  if (hasLines && !day.isExcused) day.counts.quietDiscards++;
}

/** Now and then the person thinks better of a reset. */
async function perhapsRestore(day: Day, before: Record<string, string>) {
  const path = day.dice.pick(SOURCES);
  if (before[path] === day.head[path] || day.dice.oneIn(2)) return;
  // A listed entry would come back first, however old it is.
  if ((await day.asPerson((client) => client.status())).lost.some((entry) => entry.path === path)) {
    await day.asPerson((client) => client.dismiss({ paths: [path] }));
  }
  await day
    .asPerson((client) => client.restore({ paths: [path] }))
    .catch((error) => day.faults.push(`restore: ${error}`));
  const missing = linesIn(before[path]).filter((line) => !day.text(path).includes(line));
  if (missing.length > 0) day.faults.push(`restore did not bring back ${missing.map(wordOf)} in ${path}`);
  day.counts.restores++;
}

async function newSession(day: Day, { restarts }: { restarts: boolean }) {
  day.hear(await day.agent.stop());
  if (!restarts || day.dice.oneIn(2)) day.hear(await day.agent.quit());
  if (restarts) {
    day.program.child.kill("SIGKILL");
    await day.program.done;
    day.program = day.launch();
  }
  day.agent = await day.session(day.program.child.pid);
  day.hear({ context: day.agent.briefing });
}

export const MOVES: Record<string, [weight: number, move: (day: Day) => unknown]> = {
  "the agent adds a line": [8, (day) => edit(day, (old) => old + day.newLine(day.dice.pick([" ", "   "])))],
  "the agent rewords a line": [4, (day) => edit(day, () => day.newLine())],
  "the agent writes a file afresh": [
    1,
    (day) => {
      const path = day.dice.pick(SOURCES);
      const text = day.head[path] + day.newLine();
      return take(day, [path], async () => day.hear(await day.agent.write(path, text)));
    },
  ],
  "the agent generates": [4, (day) => make(day, "api.ts")],
  "the agent installs": [2, (day) => make(day, "deps.lock")],
  "the agent formats": [2, (day) => format(day, () => day.run("sh format.sh"))],
  "the agent resets": [
    3,
    async (day) => {
      const before = day.texts();
      await take(day, PATHS, () => day.run("git reset -q --hard"), { mustAsk: true });
      await day.betweenTurns(() => perhapsRestore(day, before));
    },
  ],
  "the agent discards a file": [
    2,
    (day) => {
      const path = day.dice.pick(PATHS);
      return take(day, [path], () => day.run(`git checkout -q -- ${path}`));
    },
  ],
  "the agent stashes, tests and pops": [
    2,
    async (day) => {
      if (day.changed().length === 0) return;
      day.isExcused = PATHS.some(day.mayHavePersons);
      for (const command of ["git stash -q", "sh check.sh", "git stash pop -q"]) await day.run(command);
    },
  ],
  "someone commits": [
    2,
    async (day) => {
      const command = "git commit -qam work --allow-empty";
      await (day.dice.oneIn(2) ? day.run(command) : day.betweenTurns(() => day.s.sh(command)));
      Object.assign(day.head, day.texts());
      day.persons.clear();
      day.doubtful.clear();
      day.checkpoints.length = 0;
    },
  ],
  "the person adds a line": [2, (day) => personAdds(day, day.dice.pick(SOURCES))],
  "the person saves while a command runs": [
    1,
    async (day) => {
      const save = () => personAdds(day, day.dice.pick(SOURCES), day.doubtful);
      day.hear(await day.agent.use({ kind: "shell", command: "sh check.sh" }, save));
    },
  ],
  "the person edits a made file": [
    1,
    (day) => {
      const path = day.dice.pick(Object.keys(MADE));
      if (!day.dice.oneIn(3)) return;
      personAdds(day, path);
      day.runs[path] = -1;
    },
  ],
  "the person corrects a line": [
    3,
    (day) => {
      const path = day.dice.pick(SOURCES);
      const fresh = day.added(path).filter((line) => !day.head[path].includes(`${wordOf(line)} `));
      if (fresh.length === 0) return;
      const line = day.dice.pick(fresh);
      day.s.save(path, day.text(path).replace(line, line.replace(/\d\);/, `${day.dice.below(10)});`)));
    },
  ],
  "the person formats": [1, (day) => format(day, () => day.s.sh("sh format.sh"))],
  "the person rewinds": [
    2,
    (day) =>
      day.betweenTurns(() => {
        if (day.checkpoints.length === 0) return;
        day.giveUp(SOURCES);
        for (const [path, text] of Object.entries(day.dice.pick(day.checkpoints.slice(-3)))) day.s.save(path, text);
      }),
  ],
  "the person resets": [
    1,
    (day) =>
      day.betweenTurns(async () => {
        const before = day.texts();
        day.giveUp(PATHS);
        day.s.git("reset", "-q", "--hard");
        await perhapsRestore(day, before);
      }),
  ],
  "the person stashes for a turn": [
    1,
    async (day) => {
      if (day.changed().length === 0) return;
      await day.betweenTurns(() => day.s.git("stash", "-q"));
      await day.betweenTurns(() => day.s.git("stash", "pop", "-q"));
    },
  ],
  "a new turn": [3, (day) => day.betweenTurns(() => {})],
  "/clear": [2, (day) => newSession(day, { restarts: false })],
  "a restart": [1, (day) => newSession(day, { restarts: true })],
};
