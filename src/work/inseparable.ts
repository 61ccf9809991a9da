/**
 * The refusal of a commit or an undo whose lines cannot be separated from another's. It gives the first of these that
 * works for the caller, having tried it on the record:
 *
 * 1. The same command with the authors together.
 * 2. The same command for the other files, and what a person can run for the rest.
 */
import { KiwiError } from "../core/errors.js";
import { overlap } from "../core/keys.js";
import type { Repository } from "../git/repository.js";
import type { ChangeRecord } from "../record/record.js";
import type { Change } from "../record/shares.js";
import type { FileAuthors, SelectOptions } from "./api.js";
import { type Asker, permittedSelection, type Verb } from "./permission.js";
import { selectedIn } from "./selected.js";
import { isPerson, listOf, listWithAuthors, Selection, shellWord } from "./selection.js";

/** A command names no more of the files that need no other author. */
const MOST_FILES = 100;

/** A command that was refused, and how its caller would type another like it. */
export interface Refused {
  verb: Verb;
  repository: Repository;
  caller: Asker;
  selection: Selection;
  env?: NodeJS.ProcessEnv;
  /** Its options other than `--by` and `--uncertain`, each with its value, quoted for a shell. */
  words: string[];
  wordFor(path: string): string;
  /** The files in which such a selection is still inseparable, and whose lines are in the way. */
  obstaclesTo(selection: Selection): FileAuthors[];
}

interface Way {
  selection: Selection;
  options: SelectOptions;
  paths: string[];
}

/** `isSolvable`: the caller can take every file without anyone's help. */
export function inseparableError(
  record: ChangeRecord,
  refused: Refused,
  obstacles: FileAuthors[],
): { error: KiwiError; isSolvable: boolean } {
  const { verb, repository, caller, selection, env } = refused;
  const { changes } = selectedIn(record, repository.top, selection, { env, followsRenames: verb === "undo" });
  const free = freeFiles(changes, selection, obstacles);
  const together = wayTogether(refused, changes, obstacles, free);
  const isSolvable = together !== undefined && isPermitted(refused, together);
  const others = free.length > 0 ? wayOf(selection, selection.authors, free.slice(0, MOST_FILES)) : undefined;
  const own = isSolvable ? together : others && refused.obstaclesTo(others.selection).length === 0 ? others : undefined;
  const command = own && commandOf(refused, changes, own);
  const asUser = { ...refused, words: refused.words.filter((word) => !word.startsWith("--actor ")) };
  const forUser = together && !isSolvable ? commandOf(asUser, changes, together) : undefined;

  const sentences = [
    `changes by ${selection.author} and another's lines depend on each other in ${listWithAuthors(obstacles)}`,
    "Nothing was changed",
  ];
  if (isSolvable) {
    const named = new Set(together.paths);
    const rest = free.some((path) => !named.has(path)) ? ` (then ${verb} again for the other files)` : "";
    sentences.push(`To ${verb} the changes by ${together.selection.author} together${rest}, run: ${command}`);
  } else {
    const inTheWay = (together?.selection.authors ?? obstacles.flatMap(({ authors }) => authors)).filter(
      (author) => !selection.owns(author) && author !== caller.actor,
    );
    if (inTheWay.length > 0) {
      const agents = inTheWay.filter((author) => !isPerson(author));
      const wait = agents.length > 0 ? `${listOf(agents)} must ${verb} first, or else the user` : "Only the user";
      sentences.push(`${wait} can ${verb} both, by adding --by for each author`);
    }
    if (command) sentences.push(`To ${verb} the other files now, run: ${command}`);
    else if (forUser) sentences.push(`Ask the user to run: ${forUser}`);
  }
  const facts = { detail: sentences.join(". "), files: obstacles, command, user_command: forUser };
  return { error: new KiwiError("conflict", "cannot be separated", facts), isSolvable };
}

/** The selected files that are no part of an obstacle. The old name of a renamed file goes with the new one. */
function freeFiles(changes: Change[], selection: Selection, obstacles: FileAuthors[]): string[] {
  const blocked = new Set(obstacles.map(({ path }) => path));
  const hasRename = changes.some(({ path, kind }) => kind === "renamed" && blocked.has(path));
  const deleted = changes.flatMap(({ path, kind }) => (kind === "deleted" && blocked.has(path) ? path : []));
  const isFree = ({ path, kind }: Change): boolean =>
    !blocked.has(path) &&
    !(hasRename && kind === "deleted") &&
    !deleted.some((each) => overlap(`${each}/`, `${path}/`));
  return pathsOf(changes.filter((change) => selection.picks(change) && isFree(change)));
}

/** Adds authors until nobody is in the way. A file in which they have separable lines is left out, so that those stay. */
function wayTogether(refused: Refused, changes: Change[], first: FileAuthors[], free: string[]): Way | undefined {
  const { selection } = refused;
  const isFree = new Set(free);
  const needed = new Set(pathsOf(changes.filter(selection.picks)).filter((path) => !isFree.has(path)));
  const authors = new Set(selection.authors);
  for (let obstacles = first; ; ) {
    const size = authors.size + needed.size;
    for (const obstacle of obstacles) {
      needed.add(obstacle.path);
      for (const author of obstacle.authors) if (!selection.owns(author)) authors.add(author);
    }
    if (authors.size + needed.size === size) return undefined;
    const { picks } = wayOf(selection, [...authors], []).selection;
    const mixed = new Set(pathsOf(changes.filter((change) => picks(change) && !selection.picks(change))));
    const along = free.filter((path) => !mixed.has(path) && !needed.has(path)).slice(0, MOST_FILES);
    const way = wayOf(selection, [...authors], [...needed, ...along].sort());
    obstacles = refused.obstaclesTo(way.selection);
    if (obstacles.length === 0) return way;
  }
}

/** Naming paths would include uncertain changes, so the first choice about them is carried over. */
function wayOf(first: Selection, by: string[], paths: string[]): Way {
  const options: SelectOptions = { by, uncertain: first.uncertain ?? "skip" };
  return { paths, options, selection: new Selection(first.author, { paths, repository: first.repository }, options) };
}

function isPermitted({ caller, verb, repository }: Refused, { paths, options }: Way): boolean {
  const scope = { repository, paths, missing: [], hasFolder: false };
  return permittedSelection(caller, verb, scope, options) instanceof Selection;
}

function commandOf({ verb, caller, words, wordFor }: Refused, changes: Change[], { selection, paths }: Way): string {
  const named = new Set(paths);
  const skips = changes.some(
    (each) => named.has(each.path) && each.authors.some(selection.owns) && !selection.picks(each),
  );
  const by = selection.author === caller.actor ? [] : selection.authors.map((author) => `--by ${shellWord(author)}`);
  return ["kiwi", verb, ...words, ...by, ...(skips ? ["--uncertain skip"] : []), ...paths.map(wordFor)].join(" ");
}

function pathsOf(changes: Change[]): string[] {
  return [...new Set(changes.map(({ path }) => path))];
}
