/** Finds who is meant by `--by`: a name, a part that only one name has, or a tmux pane. */

import { actorName, OUTSIDE, withParents } from "../core/actors.js";
import { badInput } from "../core/errors.js";
import type { Repository } from "../git/repository.js";
import { withRecord } from "../record/record.js";
import { listAgents, readAgent } from "../sessions/agents.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { earlierSessions } from "../sessions/succession.js";
import { authorOf, listOf } from "./selection.js";

export interface Candidates {
  caller: string;
  repository?: Repository;
  /** Those that have something for the command to take, besides the agents that are here. */
  present: string[];
  /** They count only where nobody else fits. */
  past?: string[];
}

/** Whether it is somebody's whole name, as far as that shows without a look at changes or claims. */
function isKnownName(name: string, caller: string, repository?: Repository): boolean {
  return name === caller || authorOf(name) === OUTSIDE || (!!repository && readAgent(repository, name) !== undefined);
}

/** The options, with the whole name of each author. For `restore`, those that have lost lines are `present` too. */
export function withWholeNames<T extends { by?: string | string[] }>(
  options: T,
  context: { caller: string; repository: Repository; env?: NodeJS.ProcessEnv; restores?: boolean },
): T {
  const { caller, repository, restores } = context;
  const names = [options.by ?? []].flat();
  // A selection says what is wrong with anything but names.
  if (names.some((name) => typeof name !== "string")) return options;
  if (names.every((name) => isKnownName(name, caller, repository))) return options;
  const candidates = withRecord(
    repository,
    (record): Candidates => {
      scanUnlessCommitting(record);
      record.requireScanned();
      const present = [...record.changes(), ...(restores ? record.losses() : [])].flatMap(({ authors }) => authors);
      return { caller, repository, present: [...new Set(present)], past: record.pastAuthors() };
    },
    { env: context.env },
  );
  return { ...options, by: names.map((name) => actorMeantBy(name, candidates)) };
}

/** Throws if it fits nobody, or several. */
export function actorMeantBy(typed: string, { caller, repository, present, past = [] }: Candidates): string {
  const part = actorName(typed);
  const agents = repository ? listAgents(repository, Date.now(), present) : [];
  const here = [...agents.map(({ actor }) => actor), ...present];
  const [names, earlier] = [here.flatMap(withParents), past.flatMap(withParents)];
  if (isKnownName(part, caller, repository) || names.includes(part) || earlier.includes(part)) return part;

  const inPane = agents.filter(({ terminal }) => terminal === part || terminal === `tmux ${part}`);
  const hasPart = (name: string): boolean => name.toLowerCase().includes(part.toLowerCase());
  const fits = [
    inPane.filter(({ state }) => state !== "ended").map(({ actor }) => actor),
    inPane.map(({ actor }) => actor),
    // A server's token puts its own name in front.
    names.filter((name) => name.endsWith(`/${part}`)),
    names.filter(hasPart),
    [...earlier, OUTSIDE].filter(hasPart),
  ].find((list) => list.length > 0);
  const [found, ...others] = heads(fits ?? [], repository);
  if (found === undefined) {
    const known = heads(here, repository);
    throw badInput(`nobody is called ${part}`, known.length > 0 ? `there are ${listOf(known)}` : "see kiwi status");
  }
  if (others.length > 0) throw badInput(`${part} fits more than one name`, listOf([found, ...others]));
  return found;
}

/** Without the sub-agents and the earlier sessions of those that are among them. */
function heads(names: string[], repository?: Repository): string[] {
  const all = new Set(names);
  const earlier = new Set(repository ? [...all].flatMap((name) => earlierSessions(repository, name)) : []);
  const isCovered = (name: string): boolean =>
    withParents(name).some((other) => earlier.has(other) || (other !== name && all.has(other)));
  return [...all].filter((name) => !isCovered(name)).sort();
}
