/** `status`, `diff`, `commit`, `undo` and `restore` for one caller, behind the commands and the library. */

import type { Paths } from "../client/claims.js";
import { badInput, KiwiError, messageOf } from "../core/errors.js";
import { stamp } from "../core/time.js";
import { bareRepositoryAround, type Repository, repositoryAround, worktreesOf } from "../git/repository.js";
import { requireFitGit } from "../git/version.js";
import { agentsAmong } from "../record/accidents.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import { removedWorktrees } from "../record/removed-worktrees.js";
import type { RestoreScope } from "../record/restore-scope.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { resolvePath } from "../workspace/paths.js";
import { isWritable } from "../workspace/stat.js";
import type * as api from "./api.js";
import { type ChangesContext, type ClaimCheck, logOverwrites, readClaims, wordFor } from "./caller.js";
import { diffAll, diffChanges, diffLastTurn } from "./diff.js";
import { leftByUndo } from "./earlier-work.js";
import { inseparableError, type Refused } from "./inseparable.js";
import { withWholeNames } from "./names.js";
import { permittedSelection, type Verb } from "./permission.js";
import { stepPatch } from "./plain-patch.js";
import { rewriteWhenFree } from "./rewrite-when-free.js";
import { type Scope, scopeOf } from "./scope.js";
import { nothingTo, type Selected, selectedIn } from "./selected.js";
import { Selection } from "./selection.js";
import { type StagedFile, stagedAmong, stageUndo } from "./staging.js";
import type { TryOptions } from "./try/try.js";

export class Changes implements api.Changes {
  readonly #context: ChangesContext;

  constructor(context: ChangesContext) {
    this.#context = context;
  }

  async status(): Promise<api.Status> {
    const { workspace, folder = workspace.root } = this.#context;
    const { statusOf } = await import("./status.js");
    return statusOf(repositoryAround(folder) ?? bareRepositoryAround(folder), "local", Date.now(), folder);
  }

  async conflicts({ sides }: { sides?: boolean } = {}): Promise<api.MergeConflict[]> {
    const { everyConflict } = await import("../conflicts/conflicts.js");
    return everyConflict(this.scope(undefined).repository, { sides, fetches: true, env: this.#context.env });
  }

  async diff(options: api.DiffOptions = {}): Promise<api.Diff> {
    const scope = this.scope(options.paths);
    const { repository } = scope;
    const { caller, env } = this.#context;
    const selection = new Selection(caller.actor, scope, this.#named(repository, options));
    return (options.lastTurn ? diffLastTurn : diffChanges)(repository, selection, {
      binary: options.binary,
      stat: options.stat,
      env,
    });
  }

  async diffAll({ paths, binary, stat }: api.DiffOptions = {}): Promise<api.Diff[]> {
    const scope = this.scope(paths);
    const { caller, env } = this.#context;
    return diffAll(scope.repository, new Selection(caller.actor, scope, {}), { binary, stat, env });
  }

  async try(options: TryOptions): Promise<void> {
    const scope = this.scope(undefined);
    const { caller, env, workspace, folder: cwd = workspace.root } = this.#context;
    const named = this.#named(scope.repository, { by: options.by, uncertain: "include" });
    const selection = new Selection(caller.actor, scope, named);
    const { tryChanges } = await import("./try/try.js");
    await tryChanges(scope.repository, { ...options, selection, cwd, env });
  }

  async commit(message: string, options: api.CommitOptions = {}): Promise<api.Commit> {
    if (typeof message !== "string" || (message.trim() === "" && !options.dryRun))
      throw badInput("the commit message is empty");
    const { trailers = [] } = options;
    if (!Array.isArray(trailers)) throw badInput("trailers must be a list");
    const scope = this.scope(options.paths);
    const { repository } = scope;
    requireFitGit(repository.top, this.#context);
    const selection = this.#selectOwn(scope, options, "commit");
    const { commitChanges } = await import("./commit/commit.js");
    const checkClaims = async (paths: string[]): Promise<void> => {
      const requireFree = await readClaims(this.#context, repository);
      // A commit changes no file, so it is no danger to an agent that is editing one.
      requireFree(paths, ({ auto, claimed_by }) => !auto && !selection.owns(claimed_by));
    };
    return commitChanges(repository, { ...options, ...this.#typing(repository), selection, message, checkClaims });
  }

  async pull({ remote, branch, signal }: api.PullOptions = {}): Promise<api.Pulled> {
    const { repository } = this.scope(undefined);
    const { caller, env } = this.#context;
    requireFitGit(repository.top, this.#context);
    const { pull } = await import("./pull/pull.js");
    const read = (): Promise<ClaimCheck> => readClaims(this.#context, repository);
    return pull(repository, { remote, branch, signal, actor: caller.actor, env, readClaims: read });
  }

  async undo(options: api.UndoOptions = {}): Promise<api.Undone> {
    const scope = this.scope(options.paths);
    const { repository } = scope;
    const selection = this.#selectOwn(scope, options, "undo");
    const { env } = this.#context;
    let staged: StagedFile[] = [];
    let selected: Selected | undefined;
    const { files } = await rewriteWhenFree(
      this.#context,
      repository,
      { paths: selection.paths, merges: true },
      (record, how) => {
        record.requireScanned();
        const noteStaged = (paths: string[]): void => {
          if (!how.dryRun && isWritable(repository.gitFolder)) staged = stagedAmong(repository, paths, { env });
        };
        if (options.lastTurn) {
          const [hint] = leftByUndo(selection, record.changes(selection.paths), ["--last-turn"]);
          const turn = { ...selection.lastTurn((changes) => selection.requireDecided(changes)), hint };
          if (!how.dryRun)
            noteStaged(record.undoLastTurn(turn, { ...how, dryRun: true }).files.map(({ path }) => path));
          return record.undoLastTurn(turn, how);
        }
        selected = selectedIn(record, repository.top, selection, { env, followsRenames: true });
        const { paths, changes } = selected;
        selection.requireClear(changes);
        if (!changes.some(selection.picks)) throw nothingTo("undo", repository.top, selection, selected);
        noteStaged(changes.filter(selection.picks).map(({ path }) => path));
        const rewrite = record.undo(selection.picks, { ...how, paths });
        // The record learns only now of changes that git has ceased to report.
        if (rewrite.files.length + rewrite.conflicts.length === 0) throw nothingTo("undo", repository.top, selection);
        if (rewrite.conflicts.length === 0) return rewrite;
        const obstaclesTo = (other: Selection): api.FileAuthors[] =>
          record.undo(other.picks, { ...how, paths: other.paths, dryRun: true }).conflicts;
        const refused: Refused = { ...this.#typing(repository), verb: "undo", repository, selection, obstaclesTo };
        throw inseparableError(record, refused, rewrite.conflicts).error;
      },
    );
    const { untracked = [], warnings = [], changes = [] } = selected ?? {};
    warnings.push(...leftByUndo(selection, changes));
    await stageUndo(repository, staged, { env }).catch((error) =>
      warnings.push(`the changes are still staged: ${messageOf(error)}`),
    );
    return {
      authors: selection.authors,
      files,
      earlier: selection.earlierIn(changes.filter(selection.picks)),
      untracked,
      warnings,
    };
  }

  async restore(options: api.RestoreOptions): Promise<api.Rewritten> {
    const { repository, lost, selection } = this.#lostIn(options);
    const { paths } = lost;
    if (!paths && !selection) throw badInput("give paths or an author", "kiwi status lists what was lost");
    return rewriteWhenFree(this.#context, repository, { paths, merges: true }, (record, how) => {
      const rewrite = record.restore(lost, how);
      if (rewrite.conflicts.length > 0) requireUndamaged(record, rewrite.conflicts);
      if (rewrite.files.length + rewrite.conflicts.length > 0) return rewrite;
      // A look at a few files may not have needed git, and so not have shown that it fails.
      record.scan();
      record.requireScanned();
      const what = `no lost changes${selection ? ` by ${selection.author}` : ""} are kept${paths ? " for those paths" : ""}`;
      const hint = `kiwi restore ${paths?.[0] ? wordFor(this.#context, repository, paths[0]) : "PATH"} --list shows a file's versions`;
      throw new KiwiError("conflict", "nothing to restore", { detail: `${what}. ${hint}` });
    });
  }

  async showLost(options: api.RestoreOptions = {}): Promise<{ patch: Buffer }> {
    const { repository, lost } = this.#lostIn(options);
    const changes = this.#scanned(repository, lost.paths, (record) => record.lostChanges(lost));
    if (changes.length === 0)
      throw new KiwiError("conflict", "nothing to show", { detail: "no such lost changes are kept" });
    return { patch: Buffer.concat(changes.flatMap(stepPatch)) };
  }

  async dismiss(options: api.RestoreOptions = {}): Promise<number> {
    const { repository, lost } = this.#lostIn(options);
    const copies = lost.paths ? [repository] : worktreesOf(repository).filter(({ missing }) => !missing);
    return copies.reduce((sum, copy) => sum + this.#scanned(copy, lost.paths, (record) => record.dismiss(lost)), 0);
  }

  /** Puts in the history what went outside any hook, if no hook has done so yet. */
  async logLosses(): Promise<void> {
    const { repository } = this.scope(undefined);
    const losses = this.#scanned(repository, undefined, (record) => record.takeDue("log"));
    await logOverwrites(this.#context, repository, losses, agentsAmong, true);
  }

  #lostIn({ paths: typed, by }: api.RestoreOptions): {
    repository: Repository;
    lost: RestoreScope;
    selection?: Selection;
  } {
    const { repository, paths } = this.scope(typed);
    const named = by === undefined ? undefined : this.#named(repository, { by, uncertain: "include" }, true);
    const selection = named && new Selection(this.#context.caller.actor, { paths }, named);
    return { repository, selection, lost: { paths, by: selection?.picks } };
  }

  #scanned<T>(repository: Repository, paths: string[] | undefined, work: (record: ChangeRecord) => T): T {
    const scanFirst = (record: ChangeRecord): T => {
      scanUnlessCommitting(record, paths);
      return work(record);
    };
    return withRecord(repository, scanFirst, this.#context);
  }

  async restoreVersion(typed: string, id: string): Promise<api.Rewritten> {
    const { repository, path } = this.#oneFile(typed);
    return rewriteWhenFree(this.#context, repository, { paths: [path], merges: false }, (record, how) => {
      return record.restoreVersion(path, id.trim(), how);
    });
  }

  async versions(typed: string): Promise<api.Version[]> {
    const { repository, path } = this.#oneFile(typed);
    const versions = this.#scanned(repository, [path], (record) => record.versions(path));
    return versions.map(({ id, actor, at }) => ({ id, actor, at: stamp(at) }));
  }

  async forget(typed: string): Promise<number> {
    if (this.#context.caller.isAgent) {
      throw new KiwiError("forbidden", "a coding agent cannot delete versions", { detail: "ask the user to" });
    }
    const { repository, paths = [] } = this.scope(typed);
    const forgetIn = (copy: Repository): number =>
      withRecord(
        copy,
        (record) => {
          // Once the last version is gone, a change since then could not be told from the lines around it.
          if (copy === repository) scanUnlessCommitting(record, paths);
          return paths.reduce((sum, path) => sum + record.forget(path), 0);
        },
        this.#context,
      );
    // No command can be run in a worktree that is gone, so any other copy acts for it.
    return [repository, ...removedWorktrees(repository)].reduce((sum, copy) => sum + forgetIn(copy), 0);
  }

  scope(typed?: Paths): Scope {
    const { workspace, folder = workspace.root } = this.#context;
    return scopeOf(workspace, folder, typed);
  }

  #oneFile(typed: string): { repository: Repository; path: string } {
    const { repository, paths: [path = ""] = [] } = this.scope(typed);
    if (resolvePath(this.#context.workspace, typed, { keepLink: true }).isFolder) {
      throw badInput("versions are of files", `${typed} is a folder`);
    }
    return { repository, path };
  }

  #selectOwn(scope: Scope, options: api.SelectOptions, verb: Verb): Selection {
    const selection = permittedSelection(this.#context.caller, verb, scope, this.#named(scope.repository, options));
    if (selection instanceof KiwiError) throw selection;
    return selection;
  }

  #named(repository: Repository, options: api.SelectOptions, restores = false): api.SelectOptions {
    const { caller, env } = this.#context;
    return withWholeNames(options, { caller: caller.actor, repository, env, restores });
  }

  /** What it takes to write a command for the caller. */
  #typing(repository: Repository): Pick<Refused, "caller" | "env" | "words" | "wordFor"> {
    const { caller, env, words = [] } = this.#context;
    return { caller, env, words, wordFor: (path) => wordFor(this.#context, repository, path) };
  }
}

/** Lines whose version is damaged do not merge either, but nothing is in their way. */
function requireUndamaged(record: ChangeRecord, unmerged: { path: string }[]): void {
  const damaged = record.findDamage().filter((path) => unmerged.some((each) => each.path === path));
  if (damaged.length === 0) return;
  const detail = `the version that was kept of ${damaged.join(", ")} is damaged. Nothing was changed`;
  throw new KiwiError("unavailable", "cannot restore", { detail });
}
