/** Applies a selection to the record. As in `git commit -a`, a person's untracked files count only where paths are named. */

import { KiwiError } from "../core/errors.js";
import { indexEntries } from "../git/add.js";
import { submodulesWithWork } from "../git/submodules.js";
import { append } from "../maps.js";
import type { ChangeRecord } from "../record/record.js";
import type { Change, Share } from "../record/shares.js";
import { pathFrom } from "../workspace/stat.js";
import type { FileAuthors } from "./api.js";
import { commitsAfterRestart, leftByUndo } from "./earlier-work.js";
import { isPerson, listOf, type Selection } from "./selection.js";

export interface Selected {
  /** What to ask the record for. Absent for every file. */
  paths?: string[];
  /** Everyone's changes in those paths. */
  changes: Change[];
  /** The person's new files that were left out. */
  untracked: string[];
  warnings: string[];
}

interface Options {
  env?: NodeJS.ProcessEnv;
  /** Takes a renamed file although its new name is untracked, as `undo` must to move it back. */
  followsRenames?: boolean;
}

/** As of the last scan. */
export function selectedIn(record: ChangeRecord, top: string, selection: Selection, options: Options): Selected {
  const { paths } = selection;
  const all = record.changes(paths);
  const isNew = ({ kind }: Change): boolean => kind === "new" || (kind === "renamed" && !options.followsRenames);
  const added = paths || !selection.isForPerson ? [] : addedByPerson(record, selection, all.filter(isNew));
  const tracked = indexEntries(top, added, { env: options.env });
  const untracked = added.filter((path) => !tracked.has(path));
  const warnings = record.warnings();
  if (untracked.length === 0) return { paths, changes: all, untracked, warnings };
  const left = new Set(untracked);
  const changes = all.filter(({ path }) => !left.has(path));
  return { paths: [...new Set(changes.map(({ path }) => path))], changes, untracked, warnings };
}

/** The error for authors with nothing to `verb`. It names all that may explain that. */
export function nothingTo(verb: string, top: string, selection: Selection, selected?: Selected): KiwiError {
  const { changes = [], untracked = [], warnings = [] } = selected ?? {};
  const others = [...new Set(changes.flatMap(({ authors }) => authors))].filter((actor) => !selection.owns(actor));
  const has = selection.authors.length > 1 ? "have" : "has";
  const where = selection.paths ? " in those paths" : "";
  const but = untracked.length > 0 ? ` but new files, which count only if named or staged: ${listOf(untracked)}` : "";
  const sentences = [
    `${selection.author} ${has} no uncommitted changes${where}${but}`,
    ...(others.length > 0 ? [`There are changes by ${listOf(others)}: see kiwi status`] : []),
    ...(verb === "undo" ? leftByUndo(selection, changes) : commitsAfterRestart(selection, others)),
    ...warnings,
    ...(selection.paths ? [] : submoduleNote(top)),
  ];
  return new KiwiError("conflict", `nothing to ${verb}`, { detail: sentences.join(". ") });
}

/** A submodule has a record of its own. */
export function submoduleNote(top: string): string[] {
  const paths = submodulesWithWork(top).map((folder) => pathFrom(top, folder));
  return paths.length > 0 ? [`there are uncommitted changes in the submodule ${listOf(paths)}: run kiwi there`] : [];
}

/** The files in which these shares have an earlier form of lines, and who has reworded those since. */
export function rewordedIn(shares: Share[]): FileAuthors[] {
  return shares.flatMap(({ path, rewordedBy }) => (rewordedBy?.length ? { path, authors: rewordedBy } : []));
}

/** The new files that a person made. An uncertain one counts too, unless a selected agent may have made it. */
function addedByPerson(record: ChangeRecord, selection: Selection, inNewFiles: Change[]): string[] {
  const isPersons = ({ authors }: Pick<Change, "authors">): boolean => {
    const selected = authors.filter(selection.owns);
    return selected.length > 0 && selected.every(isPerson);
  };
  const files = new Map<string, Change[]>();
  for (const change of inNewFiles) append(files, change.path, change);
  // Lines that a person adds to an agent's new file rest on that agent's.
  const isCreator = (path: string): boolean => record.shares(isPersons, [path])[0]?.restsOn.length === 0;
  return [...files].flatMap(([path, changes]) =>
    changes.every(isPersons) || (changes.some(isPersons) && isCreator(path)) ? path : [],
  );
}
