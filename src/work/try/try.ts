/** `kiwi try`: runs a command on HEAD plus one author's changes, in a private folder. It writes nothing in the checkout. */
import { join } from "node:path";
import { KiwiError } from "../../core/errors.js";
import { quoteWord } from "../../core/quoting.js";
import { headOf, type Repository } from "../../git/repository.js";
import { unfinishedIn } from "../../git/unfinished.js";
import { withRecord } from "../../record/record.js";
import type { Change } from "../../record/shares.js";
import { scanUnlessCommitting } from "../../sessions/in-flight.js";
import { isDirectory, pathFrom } from "../../workspace/stat.js";
import type { Diff, FileAuthors } from "../api.js";
import { rewordedIn, selectedIn, submoduleNote } from "../selected.js";
import { listOf, listWithAuthors, type Selection, shellWord } from "../selection.js";
import { differences, emptyTree, inseparable, treeWith } from "../share-tree.js";
import { type FolderOptions, type PrivateFolder, withPrivateFolder } from "./folder.js";

export interface TryOptions extends Pick<FolderOptions, "onProgress"> {
  by?: string | string[];
  merge?: string[];
  command: string[];
  /** Runs the command. The folder is its own until this ends. */
  run(prepared: Prepared): Promise<void>;
}

/** The command as it must be started, and what its caller should know of the tree. */
export interface Prepared extends Pick<Diff, "reworded" | "untracked" | "warnings"> {
  command: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  lost: AbortSignal;
  explainFailure(): string[];
}

interface TryRequest extends TryOptions {
  selection: Selection;
  /** The caller's folder in the checkout. */
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

interface OwnTree extends Pick<Diff, "reworded" | "untracked" | "warnings"> {
  tree: string;
  differing: string[];
}

export async function tryChanges(repository: Repository, request: TryRequest): Promise<void> {
  const { command: unfinished } = unfinishedIn(repository) ?? {};
  if (unfinished) {
    const detail = `its files cannot be split by author. End it with git ${unfinished} --continue or --abort`;
    throw new KiwiError("conflict", `a git ${unfinished} is in progress`, { detail });
  }
  const { command, merge = [] } = request;
  const head = headOf(repository);
  const isDone = await withPrivateFolder(repository, { ...request, head }, async (folder) => {
    const { tree: own, differing, ...notes } = ownTree(repository, folder, head, request);
    // A commit came between, so the changes are not those from `head`.
    if (headOf(repository) !== head) return false;
    let tree = own;
    if (merge.length > 0) {
      tree = (await import("./merge.js")).mergeBranches(repository, folder, { head, tree }, merge);
      differing.push(...differences(folder.checkout, own, tree).map(({ path }) => path));
    }
    const { warnings, explainFailure } = await folder.fill({ tree, differing, command });
    const subfolder = pathFrom(repository.top, request.cwd);
    const cwd = join(folder.top, subfolder);
    if (!isDirectory(cwd)) {
      const detail = `${subfolder}/ has no file of HEAD or of ${request.selection.author}. Start in another folder`;
      throw new KiwiError("conflict", "cannot run alone", { detail });
    }
    const env = folder.environment(cwd);
    await request.run({
      ...notes,
      warnings: [...notes.warnings, ...warnings],
      command: folder.redirect.command(command, env),
      cwd,
      env,
      lost: folder.slot.lost,
      explainFailure,
    });
    return true;
  });
  if (!isDone) await tryChanges(repository, request);
}

function ownTree(
  repository: Repository,
  folder: PrivateFolder,
  head: string | undefined,
  request: TryRequest,
): OwnTree {
  const { selection } = request;
  const { shares, changes, untracked, warnings } = withRecord(
    repository,
    (record) => {
      scanUnlessCommitting(record, undefined);
      record.requireScanned();
      const selected = selectedIn(record, repository.top, selection, request);
      return { ...selected, changes: record.changes(), shares: record.shares(selection.picks, selected.paths) };
    },
    { env: request.env },
  );
  const { checkout } = folder;
  const tree = treeWith(checkout, head, shares);
  const others = changes.filter((change) => !selection.picks(change));
  const authorsOf = (path: string): string[] => others.flatMap((each) => (each.path === path ? each.authors : []));
  // Only a new file can push another's out of the tree.
  const hasNew = changes.some((change) => change.kind && selection.picks(change));
  const made = hasNew ? differences(checkout, head ?? emptyTree(checkout), tree) : [];
  requireSeparable(inseparable(shares, made, authorsOf), request);
  const uncertain = changes.filter((change) => selection.picks(change) && !change.authors.every(selection.owns));
  return {
    tree,
    differing: [...new Set([...pathsOf(others), ...untracked])],
    reworded: rewordedIn(shares),
    untracked,
    warnings: [
      ...(shares.length === 0 ? [`${selection.author} has no uncommitted changes, so this runs on HEAD`] : []),
      ...(uncertain.length > 0 ? [`included changes that may be another's: ${listOf(pathsOf(uncertain))}`] : []),
      ...warnings,
      ...submoduleNote(repository.top),
    ],
  };
}

function requireSeparable(files: FileAuthors[], { selection, merge = [], command }: TryRequest): void {
  if (files.length === 0) return;
  const authors = new Set([...selection.authors, ...files.flatMap((file) => file.authors)]);
  const together = [
    "kiwi try",
    ...[...authors].map((author) => `--by ${shellWord(author)}`),
    ...merge.map((branch) => `--merge ${quoteWord(branch)}`),
    "--",
    ...command.map(quoteWord),
  ].join(" ");
  throw new KiwiError("conflict", "cannot be separated", {
    detail: `changes by ${selection.author} and another's lines depend on each other in ${listWithAuthors(files)}. To try them together, run: ${together}`,
    files,
    command: together,
  });
}

function pathsOf(changes: Change[]): string[] {
  return [...new Set(changes.map(({ path }) => path))];
}
