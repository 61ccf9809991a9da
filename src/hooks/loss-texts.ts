/** What agents and the person are told of lost lines. */

import { OUTSIDE } from "../core/actors.js";
import { quoted, sanitize, sentences, some } from "../core/quoting.js";
import { groupBy } from "../maps.js";
import { agentsAmong } from "../record/accidents.js";
import { isRestorable, type Loss } from "../record/losses.js";
import type { Remedy } from "../record/lost-work.js";
import { restoreFlags } from "../work/lost.js";
import { shellWord } from "../work/selection.js";
import { type CommandWriter, DIFF_ROOM, MOST_IN_COMMAND } from "./notice-texts.js";

const UNKEPT = "kiwi could not keep a version of them";
/** These say more than "discarded". */
const WORDS_FOR_CAUSES: Partial<Record<NonNullable<Loss["cause"]>, string>> = {
  "removed worktree": "removed with their worktree",
  undo: "undone",
};

/** What a text needs to name a `kiwi restore` command that works from the agent's folder. */
export interface Advice {
  run: CommandWriter;
  remedies(losses: Loss[]): Remedy[];
}

/** For their author. */
export function linesLost(losses: Loss[], diff: string, advice: Advice): string {
  const removed = losses.filter(({ how }) => how !== "committed");
  const advised = removed.filter(({ report }) => report !== "mentioned");
  const text = sentences(
    `kiwi: your uncommitted lines in ${whatHappened(losses)} by ${namesOf(losses.flatMap(({ by }) => by))}`,
    removed.length > 0 ? "Read the file again before you go on" : "They are in that commit now: see git log",
    ...waysBack(advised, advice, (command) => `If that was a mistake, ${command} brings them back`),
    advised.some(({ before }) => before.unkept) && UNKEPT,
  );
  return text + quoted(diff, DIFF_ROOM);
}

/** For the agent whose command did it. */
export function linesHarmed(losses: Loss[], advice: Advice): string {
  return sentences(
    `kiwi: while your command ran, uncommitted lines of ${authorsOf(losses)} in ${whatHappened(losses)}`,
    ...waysBack(losses, advice, (command) => `If your command did that by mistake, run ${command} to bring them back`),
  );
}

/** For the person. Lines are called theirs only if that is certain. */
export function accidents(losses: Loss[], advice: Advice): string {
  const agents = agentsAmong(losses.flatMap(({ by }) => by));
  const isPersons = losses.every(({ authors }) => authors.join() === OUTSIDE);
  const lines = isPersons ? "your uncommitted lines" : `uncommitted lines of ${authorsOf(losses)}`;
  const isCertain = losses.every(({ by }) => by.length === 1);
  const culprit = isCertain ? `by ${namesOf(agents)}` : `while a command of ${namesOf(agents)} ran`;
  return sentences(
    `kiwi: ${lines} in ${whatHappened(losses)} ${agents.length > 0 ? culprit : "by you or another program"}`,
    ...waysBack(losses, advice, (command) => `To bring them back, run ${command}`),
    losses.some(({ before }) => before.unkept) && UNKEPT,
  );
}

/** `sentenceWith` words the command that restores them. Those that no longer merge get the one that shows them. */
function waysBack(all: Loss[], { run, remedies }: Advice, sentenceWith: (command: string) => string): string[] {
  const losses = all.filter(isRestorable);
  const paths = [...new Set(losses.map(({ path }) => path))];
  if (paths.length > MOST_IN_COMMAND || paths.join().length >= 300) {
    const authors = new Set(losses.map(({ authors }) => agentsAmong(authors)[0] ?? OUTSIDE));
    const scope = losses.some(({ how }) => how === "replaced") ? ["."] : [];
    return [sentenceWith(run("restore", ...scope, ...[...authors].map((author) => `--by ${shellWord(author)}`)))];
  }
  const commandsFor = (list: Remedy[]): string =>
    [...groupBy(list, (remedy) => restoreFlags(remedy).join(" "))]
      .map(([flags, group]) =>
        run("restore", ...new Set(group.map(({ loss }) => shellWord(loss.path))), ...(flags ? [flags] : [])),
      )
      .join(" and ");
  const found = groupBy(remedies(losses), ({ merges }) => merges);
  const [merging, unmerged] = [found.get(true), found.get(false)];
  return [
    ...(merging ? [sentenceWith(commandsFor(merging))] : []),
    ...(unmerged ? [`${merging ? "Some" : "They"} no longer merge, and ${commandsFor(unmerged)} prints them`] : []),
  ];
}

function whatHappened(losses: Loss[]): string {
  const files = some(
    losses.map(({ path }) => sanitize(path)),
    MOST_IN_COMMAND,
  );
  const hows = losses.map(({ how, cause }) => (cause && WORDS_FOR_CAUSES[cause]) ?? how);
  return `${files} were ${some(hows)}`;
}

function authorsOf(losses: Loss[]): string {
  return [...new Set(losses.map(({ authors }) => namesOf(authors)))].slice(0, MOST_IN_COMMAND).join(" and ");
}

function namesOf(actors: string[]): string {
  const names = [...new Set(actors)].map((actor) =>
    actor === OUTSIDE ? "outside (a person or another program)" : sanitize(actor),
  );
  return names.slice(0, MOST_IN_COMMAND).join(" or ");
}
