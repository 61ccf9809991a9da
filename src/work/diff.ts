/** `kiwi diff`: what `kiwi commit` would commit, as a patch on HEAD. It writes nothing in the git folder's objects. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isAgentName } from "../agents/names.js";
import { withParents } from "../core/actors.js";
import { headOf, type Repository } from "../git/repository.js";
import { entriesOf, git, gitBytes } from "../git/run.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import type { Change, FileStep, Share } from "../record/shares.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { isWritable } from "../workspace/stat.js";
import type { Diff } from "./api.js";
import { plainPatch, stepPatch } from "./plain-patch.js";
import { rewordedIn, selectedIn } from "./selected.js";
import { byFile, type Selection } from "./selection.js";
import { emptyTree, restingOnOthers, treeWith } from "./share-tree.js";

interface DiffOptions {
  binary?: boolean;
  stat?: boolean;
  env?: NodeJS.ProcessEnv;
}

export function diffChanges(repository: Repository, selection: Selection, options: DiffOptions = {}): Diff {
  const read = (record: ChangeRecord): Omit<Diff, "patch"> & { shares: Share[] } => {
    scanned(record, selection);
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
  return { ...diff, ...shown(repository, patchOf(repository, shares, options), options) };
}

/** An agent's changes come with its sub-agents'. */
export function diffAll(repository: Repository, selection: Selection, options: DiffOptions): Diff[] {
  const read = (record: ChangeRecord): { author: string; shares: Share[]; warnings: string[] }[] => {
    const changes = scanned(record, selection).changes(selection.paths);
    selection.requireKnown(changes);
    const agentOf = (actor: string): string => withParents(actor).findLast(isAgentName) ?? actor;
    const nameOf = ({ authors }: { authors: string[] }): string => [...new Set(authors.map(agentOf))].join(" or ");
    return [...new Set(changes.map(nameOf))].sort().map((author) => ({
      author,
      shares: record.shares((change) => nameOf(change) === author, selection.paths),
      warnings: record.warnings(),
    }));
  };
  return withRecord(repository, read, options).map(({ shares, ...diff }) => ({
    ...{ ...diff, uncertain: [], inseparable: restingOnOthers(shares), reworded: rewordedIn(shares), untracked: [] },
    ...shown(repository, patchOf(repository, shares, options), options),
  }));
}

export function diffLastTurn(repository: Repository, selection: Selection, options: DiffOptions): Diff {
  const undecided: Change[] = [];
  const warnings: string[] = [];
  const read = (record: ChangeRecord): FileStep[][] => {
    warnings.push(...scanned(record, selection).warnings());
    return record.lastTurn(selection.lastTurn((changes) => undecided.push(...changes)));
  };
  const files = withRecord(repository, read, options);
  // A file that others changed in between has several steps, and one patch holds a file only once.
  const count = files.reduce((most, steps) => Math.max(most, steps.length), 0);
  const patches = Array.from({ length: count }, (_, round) => {
    const steps = files.flatMap((each) => each[round] ?? []);
    if (!isWritable(tmpdir())) return Buffer.concat(steps.flatMap(stepPatch));
    const side = (name: "before" | "after"): Share[] =>
      steps.map((step) => ({ path: step.path, after: step[name], restsOn: [] }));
    return patchBetween(repository, side("before"), side("after"), options);
  });
  return {
    ...{
      author: selection.author,
      uncertain: byFile(undecided),
      inseparable: [],
      reworded: [],
      untracked: [],
      warnings,
    },
    ...shown(repository, Buffer.concat(patches), options),
  };
}

function scanned(record: ChangeRecord, { paths }: Selection): ChangeRecord {
  scanUnlessCommitting(record, paths);
  record.requireScanned();
  return record;
}

function shown({ top }: Repository, patch: Buffer, { stat, env }: DiffOptions): Pick<Diff, "patch" | "stat"> {
  if (!stat) return { patch };
  const args = ["apply", "--numstat", "-z", "--whitespace=nowarn"];
  const rows = patch.length > 0 ? entriesOf(git(top, args, { env, input: patch })) : [];
  const count = (text?: string): number | null => (text === "-" ? null : Number(text));
  const fields = rows.map((row) => row.split("\t"));
  return {
    patch,
    stat: fields.map(([added, removed, ...path]) => ({
      path: path.join("\t"),
      added: count(added),
      removed: count(removed),
    })),
  };
}

function patchOf(repository: Repository, all: Share[], options: DiffOptions): Buffer {
  const shares = all.filter(({ includesOthers }) => !includesOthers);
  if (shares.length === 0) return Buffer.alloc(0);
  if (!isWritable(tmpdir())) return plainPatch({ top: repository.top, options: { env: options.env } }, shares);
  return patchBetween(repository, [], shares, options);
}

/** Each side is HEAD with these files. */
function patchBetween(repository: Repository, from: Share[], to: Share[], { binary = true, env }: DiffOptions): Buffer {
  const objects = fs.mkdtempSync(join(tmpdir(), "kiwi-diff-"));
  try {
    fs.mkdirSync(join(objects, "info"));
    fs.writeFileSync(join(objects, "info", "alternates"), `${join(repository.commonFolder, "objects")}\n`);
    const context = { top: repository.top, options: { env, extraEnv: { GIT_OBJECT_DIRECTORY: objects } } };
    const head = headOf(repository);
    const trees = [from, to].map((shares) =>
      shares.length > 0 ? treeWith(context, head, shares) : (head ?? emptyTree(context)),
    );
    return gitBytes(context.top, ["diff-tree", "-p", "-M", ...(binary ? ["--binary"] : []), ...trees], context.options);
  } finally {
    fs.rmSync(objects, { recursive: true, force: true });
  }
}
