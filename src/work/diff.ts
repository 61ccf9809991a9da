/** `kiwi diff`: what `kiwi commit` would commit, as a patch on HEAD. It writes nothing in the git folder's objects. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { headOf, type Repository } from "../git/repository.js";
import { gitBytes } from "../git/run.js";
import { type ChangeRecord, type Share, withRecord } from "../record/record.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { isWritable } from "../workspace/stat.js";
import type { Diff } from "./api.js";
import { plainPatch } from "./plain-patch.js";
import { rewordedIn, selectedIn } from "./selected.js";
import { byFile, type Selection } from "./selection.js";
import { emptyTree, restingOnOthers, treeWith } from "./share-tree.js";

interface DiffOptions {
  binary?: boolean;
  env?: NodeJS.ProcessEnv;
}

export function diffChanges(repository: Repository, selection: Selection, options: DiffOptions = {}): Diff {
  const read = (record: ChangeRecord): Omit<Diff, "patch"> & { shares: Share[] } => {
    scanUnlessCommitting(record, repository, selection.paths);
    record.requireScanned();
    const { paths, changes, untracked } = selectedIn(record, repository.top, selection, options);
    selection.requireKnown(changes);
    const shares = record.shares(selection.picks, paths);
    return {
      author: selection.author,
      shares,
      uncertain: byFile(selection.undecided(changes)),
      inseparable: restingOnOthers(shares),
      reworded: rewordedIn(shares),
      untracked,
      warnings: record.warnings(),
    };
  };
  const { shares, ...diff } = withRecord(repository, read, options);
  const shown = shares.filter(({ includesOthers }) => !includesOthers);
  return { ...diff, patch: shown.length > 0 ? patchOf(repository, shown, options) : Buffer.alloc(0) };
}

function patchOf(repository: Repository, shares: Share[], { binary = true, env }: DiffOptions): Buffer {
  if (!isWritable(tmpdir())) return plainPatch({ top: repository.top, options: { env } }, shares);
  const objects = fs.mkdtempSync(join(tmpdir(), "kiwi-diff-"));
  try {
    fs.mkdirSync(join(objects, "info"));
    fs.writeFileSync(join(objects, "info", "alternates"), `${join(repository.commonFolder, "objects")}\n`);
    const context = { top: repository.top, options: { env, extraEnv: { GIT_OBJECT_DIRECTORY: objects } } };
    const head = headOf(repository);
    const trees = [head ?? emptyTree(context), treeWith(context, head, shares)];
    return gitBytes(context.top, ["diff-tree", "-p", "-M", ...(binary ? ["--binary"] : []), ...trees], context.options);
  } finally {
    fs.rmSync(objects, { recursive: true, force: true });
  }
}
