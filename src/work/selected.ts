/** Applies a selection to the record. As in `git commit -a`, a person's untracked files count only where paths are named. */
import { entriesOf, git } from "../git/run.js";
import { append } from "../maps.js";
import type { Change, ChangeRecord, Share } from "../record/model.js";
import type { FileAuthors } from "./api.js";
import { isPerson, type Selection } from "./selection.js";

/** With more, listing the whole index is quicker than matching each name, and no command line grows too long. */
const MOST_PATHSPECS = 50;

export interface Selected {
  /** What to ask the record for. Absent for every file. */
  paths?: string[];
  /** Everyone's changes in those paths. */
  changes: Change[];
  /** The person's new files that were left out. */
  untracked: string[];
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
  const untracked = notInIndex(top, added, options);
  if (untracked.length === 0) return { paths, changes: all, untracked };
  const left = new Set(untracked);
  const changes = all.filter(({ path }) => !left.has(path));
  return { paths: [...new Set(changes.map(({ path }) => path))], changes, untracked };
}

/** The files in which these shares hold an earlier form of lines, and who has reworded those since. */
export function rewordedIn(shares: Share[]): FileAuthors[] {
  return shares.flatMap(({ path, rewordedBy }) => (rewordedBy?.length ? { path, authors: rewordedBy } : []));
}

/** One that may be the person's or an unselected agent's counts too, since it is left out either way. */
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

function notInIndex(top: string, paths: string[], { env }: Options): string[] {
  if (paths.length === 0) return [];
  const args = ["--literal-pathspecs", "ls-files", "-z", "--", ...(paths.length > MOST_PATHSPECS ? [] : paths)];
  const tracked = new Set(entriesOf(git(top, args, { env })));
  return paths.filter((path) => !tracked.has(path));
}
