/**
 * One agent and a person in a checkout, and what is true of their lines whatever kiwi says. Each line holds a word such
 * as `w17` that no other has, and that corrections and formatters leave alone.
 */
import { join } from "node:path";
import { blobId } from "../../src/git/objects.js";
import { chance } from "../faults/chance.js";
import { start } from "../support/processes.js";
import { stage } from "../support/stage.js";
import { PERSON } from "./checker.js";
import { withClient } from "./kiwi-command.js";

export const SOURCES = ["a.ts", "b.ts", "src/c.ts"];
/** Each file that a command makes, and that command. */
export const MADE: Record<string, string> = { "api.ts": "sh generate.sh", "deps.lock": "sh install.sh" };
export const PATHS = [...SOURCES, ...Object.keys(MADE)];

const SCRIPTS = {
  ".gitignore": "node_modules/\n.schema\n",
  "generate.sh": "cat .schema > api.ts\n",
  "install.sh": "mkdir -p node_modules && date > node_modules/stamp && cat .schema >> deps.lock\n",
  "format.sh": `grep -l '  = ' ${SOURCES.join(" ")} | xargs -r sed -i 's/  *= / = /'\n`,
  "check.sh": "true\n",
};

export const linesIn = (text = "") => text.split(/(?<=\n)/).filter(Boolean);
export const wordOf = (line: string) => /w\d+/.exec(line)?.[0] ?? "";

export type Day = Awaited<ReturnType<typeof beginDay>>;

export async function beginDay(seed: number) {
  let words = 0;
  const newLine = (gap = " ") =>
    `const w${++words}${gap}= ${words.toString(36)}Of("${(words * 7919).toString(36)}", 1);\n`;
  const head = Object.fromEntries(PATHS.map((path) => [path, Array.from({ length: 8 }, () => newLine()).join("")]));
  const s = await stage({ ...head, ...SCRIPTS });
  await Promise.all([s.a.quit(), s.b.quit()]);
  const launch = () => start("sleep", ["86400"], { cwd: s.root });
  const session = (pid?: number) => s.newcomer("claude", { pid, env: { ...s.env, TMUX_PANE: "%1" } });
  const program = launch();

  const day = {
    ...{ s, head, newLine, launch, session, program },
    dice: chance(seed),
    agent: await session(program.child.pid),
    /** The words of the lines that the person wrote, and of those that nothing shows they did not. */
    persons: new Set<string>(),
    doubtful: new Set<string>(),
    /** How often its command has written each made file, with no other change. Below 0 while it has the person's. */
    runs: Object.fromEntries(Object.keys(MADE).map((path) => [path, 0])),
    /** The sources as they were at the start of each turn since the last commit. */
    checkpoints: [] as Record<string, string>[],
    /** Each uncommitted text that was taken out of a file. */
    taken: new Map<string, { path: string; text: string }>(),
    faults: [] as string[],
    counts: { refusals: 0, quietDiscards: 0, restores: 0 },
    /** Whether the present step takes what is or may be the person's. */
    isExcused: false,

    text: (path: string) => s.text(path) ?? "",
    texts: (paths = PATHS) => Object.fromEntries(paths.map((path) => [path, day.text(path)])),
    changed: () => PATHS.filter((path) => day.text(path) !== head[path]),
    added: (path: string) => linesIn(day.text(path)).filter((line) => !head[path].includes(line)),
    hasPersons: (path: string) => day.added(path).some((line) => day.persons.has(wordOf(line))),
    mayHavePersons(path: string) {
      if (path in MADE) return day.text(path) !== head[path] && day.runs[path] < 2;
      const removed = linesIn(head[path]).filter((line) => !day.text(path).includes(line));
      return day.hasPersons(path) || [...day.added(path), ...removed].some((line) => day.doubtful.has(wordOf(line)));
    },
    /** Notes the texts that are about to go. */
    giveUp(paths: string[]) {
      for (const path of paths.filter((each) => day.changed().includes(each))) {
        day.taken.set(blobId(Buffer.from(day.text(path))), { path, text: day.text(path) });
      }
    },
    /** Whatever kiwi says is a false alarm, unless the step is excused. */
    hear<T extends { deny?: string; warning?: string; context?: string }>(heard: T) {
      const said = [heard.deny, heard.warning, heard.context].filter(Boolean).join("\n");
      if (said && !day.isExcused) day.faults.push(`a false alarm: ${said}`);
      return heard;
    },
    async run(command: string) {
      const heard: any = day.hear(await day.agent.run(command));
      if (heard.status) throw new Error(`${command} failed: ${heard.printed}`);
      return heard;
    },
    /** The person acts while the agent waits for a prompt. */
    async betweenTurns(act: () => unknown) {
      day.hear(await day.agent.stop());
      await act();
      day.checkpoints.push(day.texts(SOURCES));
      day.hear(await day.agent.turn());
    },
    asPerson: <T>(work: Parameters<typeof withClient<T>>[2]) =>
      withClient(PERSON, { name: "one", top: s.root, branches: [] }, work),
    file: (path: string) => join(s.root, path),
  };
  return day;
}
