/** Plays a script, and then holds kiwi to its promises through the commands that a user has. */
import type { LostWork } from "../../src/work/api.js";
import { includes, PERSON } from "./checker.js";
import { wordsIn } from "./code.js";
import type { Line } from "./facts.js";
import { parseCommand, tryCommand, withClient } from "./kiwi-command.js";
import type { Copy } from "./project.js";
import type { Step } from "./script.js";
import { type Setup, Simulation } from "./simulation.js";

export async function simulate(script: Step[], { hasKiwi = true, hasGuard = hasKiwi, hooks }: Partial<Setup> = {}) {
  const simulation = new Simulation({ hasKiwi, hasGuard, hooks });
  try {
    await simulation.play(script);
    const { referee, trace, counts, checker } = simulation;
    const destroyed = checker.destroyed();
    counts.lines = [...checker.lines.values()].filter(({ authors }) => authors.size > 0).length;
    counts.destroyed = destroyed.length;
    if (hasKiwi) {
      await hearEverything(simulation);
      for (const copy of simulation.project.copies) {
        const here = destroyed.filter(({ place }) => place?.copy === copy);
        for (const fate of await fatesIn(simulation, copy, here)) counts[fate]++;
      }
    } else counts.lost = destroyed.length;
    return { faults: referee.faults, trace, counts };
  } finally {
    simulation.close();
  }
}

/** Each agent runs one more command, and takes turns until it has been told all that there is. */
async function hearEverything(simulation: Simulation) {
  const tool = { kind: "shell", command: "npm test" } as const;
  simulation.trace.push("the script is over");
  for (const agent of simulation.agents.values()) {
    await simulation.hook(agent, { kind: "before", tool, callId: "last" });
    await simulation.hook(agent, { kind: "after", tool, callId: "last" });
  }
  for (const agent of simulation.agents.values()) {
    while ((await simulation.hook(agent, { kind: "turn" })).context);
    await simulation.hook(agent, { kind: "end", of: "turn" });
  }
}

async function fatesIn(simulation: Simulation, copy: Copy, destroyed: Line[]) {
  const status = await withClient(PERSON, copy, (client) => client.status());
  const isHere = ({ worktree }) => (worktree ?? "one") === copy.name;
  const authors = status.changes.filter(isHere).flatMap((file) => file.authors.filter(({ certain }) => certain));
  for (const by of new Set(authors.map(({ actor }) => actor))) await checkAuthor(simulation, copy, by);
  for (const problem of status.problems) simulation.referee.faults.push(`the record has a problem: ${problem}`);

  const listed = status.lost.filter(isHere);
  const ways = await waysBack(simulation, copy, destroyed);
  return destroyed.map((line) => {
    const way = ways.get(line.word);
    if (way && line.isCorrected && line.removal?.bystanders.includes(PERSON)) return way;
    const isEnough = way === "restored" || (way && !simulation.checker.wasJustRemoved(line));
    if (isEnough && wasTold(simulation, line, listed)) return way;
    if (way && (seemsOwnDoing(line) || line.seemsTypedOver)) return "restoredUntold";
    if (!line.isSeen) return "lostUnseen";
    // The notice went to the agent whose command was writing that file at the same time.
    if (way && [...line.lookalikes].some((actor) => actor !== PERSON)) return "restoredUntold";
    const what = isEnough ? "its author was not told" : way ? "a plain restore misses it" : "it cannot be restored";
    const { word, authors, place, removal } = line;
    simulation.referee.faults.push(`${what}: ${word} by ${[...authors]} in ${place?.path}, removed by ${removal?.by}`);
    return "lost";
  });
}

/** Every new line in an author's certain changes must be its own. */
async function checkAuthor(simulation: Simulation, copy: Copy, by: string) {
  const diff = await withClient(PERSON, copy, (client) => client.diff({ by, uncertain: "skip" }));
  const added = wordsIn(diff.patch.toString().match(/^\+.*/gm)?.join("\n"));
  const { checker } = simulation;
  const lines = added.flatMap((word) => (!checker.isInHead(copy, word) && checker.lines.get(word)) || []);
  simulation.referee.requireAuthor([by], lines, "a wrong author is marked certain");
}

/** Runs the command of each entry of lost work as it is shown. It must work, and end the entry unless it is `--show`. */
async function followEntries(
  { referee, counts, trace }: Simulation,
  copy: Copy,
  afterEach: (restored?: LostWork) => void,
) {
  const keyOf = ({ path, at, authors, by, how }: LostWork) => [path, at, authors, by, how].join(" ");
  const entries = async () => {
    const { lost } = await withClient(PERSON, copy, (client) => client.status());
    return lost.filter(({ worktree }) => (worktree ?? "one") === copy.name);
  };
  const tried = new Set<string>();
  for (let before = await entries(); ; ) {
    const entry = before.find((each) => !tried.has(keyOf(each) + each.restore));
    if (!entry) return;
    tried.add(keyOf(entry) + entry.restore);
    const command = parseCommand(entry.restore);
    const { error, reply } = await tryCommand(PERSON, copy, command);
    trace.push(`the entry ${keyOf(entry)} in ${copy.name} shows ${entry.restore}: ${error?.message ?? "done"}`);
    counts[command.show ? "entriesShown" : "entriesRestored"]++;
    afterEach(command.show ? undefined : entry);
    const after = await entries();
    const countIn = (list: LostWork[]) => list.filter((each) => keyOf(each) === keyOf(entry)).length;
    const isNew = (each: LostWork) => !before.some((other) => keyOf(other) === keyOf(each));
    if (error || (command.show && !/^[-+]|mode/m.test(reply.patch.toString())))
      referee.faults.push(
        `an entry's command does not work: ${entry.restore}: ${error?.message ?? "it prints nothing"}`,
      );
    else if (!command.show && countIn(after) >= countIn(before))
      referee.faults.push(`an entry's command does not end it: ${entry.restore}`);
    if (after.some((each) => isNew(each) && each.how === "replaced"))
      referee.faults.push(`a restore is listed as lost work: ${entry.restore}`);
    before = after;
  }
}

/** Really restores each file, listed or not: first by merging, and then each kept version in turn. */
async function waysBack(simulation: Simulation, copy: Copy, destroyed: Line[]) {
  const { checker } = simulation;
  const ways = new Map<string, "restored" | "restoredByVersion">();
  const look = (way: "restored" | "restoredByVersion") => {
    for (const word of checker.wordsInFiles(copy).keys()) ways.set(word, ways.get(word) ?? way);
  };
  await followEntries(simulation, copy, (entry) => {
    look("restored");
    // Another loss that has come back may be in the way.
    const isOfEntry = ({ authors, removal }: Line) =>
      entry?.authors.some((author) => authors.has(author)) && entry.by.includes(removal?.by ?? "");
    const latest = destroyed.filter((line) => line.place?.path === entry?.path && checker.wasJustRemoved(line));
    if (entry && !latest.some(isOfEntry)) checker.file(copy, entry.path).changedAt = checker.time + 1;
  });
  for (const path of new Set(destroyed.map(({ place }) => place?.path ?? ""))) {
    const missing = () => destroyed.filter(({ word, place }) => place?.path === path && !ways.has(word));
    const restore = async (flags: string, way: "restored" | "restoredByVersion") => {
      await simulation.referee.tryRestore(copy, `kiwi restore ${path} ${flags}`);
      look(way);
    };
    // For lines that an edit or a restore replaced, the notice gives the command with `--by`.
    const restoreBy = async (lines: Line[]) => {
      for (const by of new Set(lines.flatMap(({ authors }) => [...authors]))) await restore(`--by ${by}`, "restored");
    };
    await restoreBy(missing().filter((line) => line.removal?.isByKiwi && checker.wasJustRemoved(line)));
    await restore("", "restored");
    await restoreBy(missing());
    for (const { id } of await withClient(PERSON, copy, (client) => client.versions(path))) {
      if (missing().length > 0) await restore(`--version ${id}`, "restoredByVersion");
    }
  }
  return ways;
}

/** Nobody is told if, by all that hooks can see, whoever removed it may be the one who wrote it. */
function seemsOwnDoing({ authors, lookalikes, bystanders, certainlyBy, removal }: Line) {
  const removers = removal?.bystanders.concat(removal.by) ?? [];
  return [...authors, ...lookalikes, ...(certainlyBy ? [] : bystanders)].some((actor) => removers.includes(actor));
}

/**
 * Of an accident, a running author must hear from a hook, with a command, and the person must be shown it or find it
 * listed. Of any other loss, a running author must hear if others are here.
 */
function wasTold({ heard, agents }: Simulation, line: Line, listed: { path: string; authors: string[] }[]) {
  const { authors, lookalikes, place, removal } = line;
  const path = place?.path ?? "";
  const running = [...agents.values()].map(({ name }) => name);
  // A notice names the first few files, and counts the rest.
  const hasHeard = (reader: string, start: string, end: string) => {
    const notice = new RegExp(`${start}[^\\n]*(?:${path}|\\d more)[^\\n]*${end}`);
    return heard.some(
      ({ actor, text, at }) => includes([reader], actor) && at >= (removal?.at ?? 0) && notice.test(text),
    );
  };
  return [...authors, ...(lookalikes.has(PERSON) ? [PERSON] : [])].some((author) => {
    const isRunning = running.includes(author);
    // An agent may have gone before any hook looked, and then nothing shows that it was working.
    if (!removal?.isAccident || (removal.bystanders.includes(PERSON) && !isRunning && author !== PERSON)) {
      const isAlone = running.every((other) => other.split("/")[0] === author.split("/")[0]);
      return !isRunning || isAlone || hasHeard(author, "your uncommitted lines in ", "");
    }
    const isShown =
      hasHeard(PERSON, "uncommitted lines ", "kiwi restore") ||
      listed.some((loss) => loss.path === path && loss.authors.includes(author));
    // An author whose own command may have done it is told so, with the lines under its name.
    const own = `(?:your uncommitted lines in |uncommitted lines of [^\\n]*${author} )`;
    return isShown && (!isRunning || hasHeard(author, own, "kiwi restore"));
  });
}
