/** Which files were renamed upstream, and which here. Git decides both, as it would in a merge. */
import type { Difference } from "../../git/differences.js";
import { git } from "../../git/run.js";
import type { Incoming } from "../../record/pull.js";
import type { ChangeRecord } from "../../record/record.js";
import { type GitContext, treeWith } from "../share-tree.js";

/** With more new files than this, only those that the record saw being moved are compared. */
const MOST_COMPARED = 1000;

/** Those of these deleted files that the second tree has under another name, by that name. */
export function renamedAmong(
  { top, options }: GitContext,
  trees: [string, string],
  deleted: Difference[],
): Map<string, Difference> {
  if (deleted.length === 0) return new Map();
  const byPath = new Map(deleted.map((change) => [change.path, change]));
  const listed = git(top, ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", ...trees], options);
  return new Map(
    [...listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].flatMap(([, old = "", path = ""]) => {
      const change = byPath.get(old);
      // Where letter case does not count, deleting the old name would delete the new one.
      return change && old.toLowerCase() !== path.toLowerCase() ? [[path, change] as const] : [];
    }),
  );
}

/** The files that were renamed here and that upstream has edited, by upstream's name. `origins` are upstream's renames. */
export function renamesHere(
  context: GitContext,
  record: ChangeRecord,
  { from, base, incoming }: { from?: string; base: string; incoming: Difference[] },
  origins: Map<string, Difference>,
): Map<string, Incoming["renamed"] & object> {
  const kinds = new Map(record.changes().map(({ path, kind }) => [path, kind]));
  const ofKind = (wanted: string): string[] => [...kinds].flatMap(([path, kind]) => (kind === wanted ? path : []));
  const edited = incoming.filter(({ path, after }) => after && kinds.get(path) === "deleted");
  const alike = [...origins].flatMap(([path, old]) =>
    kinds.has(path) && kinds.get(old.path) === "deleted" ? old : [],
  );
  const gone = [...edited, ...alike];
  if (gone.length === 0) return new Map();
  const added = ofKind("new");
  const paths = [...gone.map(({ path }) => path), ...ofKind("renamed"), ...(added.length > MOST_COMPARED ? [] : added)];
  const tree = treeWith(
    context,
    from,
    record.shares(() => true, paths),
  );
  const taken = new Set(incoming.map(({ path }) => path));
  return new Map(
    [...renamedAmong(context, [base, tree], gone)].flatMap(([to, old]) => {
      const isFree = old.after ? !taken.has(to) : origins.get(to) === old;
      return old.before && isFree ? [[old.after ? old.path : to, { to, base: old.before }] as const] : [];
    }),
  );
}
