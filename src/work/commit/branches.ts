/**
 * `kiwi commit --branch`, and what it means for every later commit. The record notes each file as it went to a branch.
 * With that, each question is a three-way merge:
 *
 *     base        merged with   and          gives
 *     noted file  HEAD's file   the share    the share without that branch's lines
 *     noted file  the branch's  the share    the branch with only what is new
 */
import { join } from "node:path";
import { distance } from "../../authorship/line-diff.js";
import { badInput, KiwiError } from "../../core/errors.js";
import { quoteWord } from "../../core/quoting.js";
import { branchTips } from "../../git/branches.js";
import type { Difference } from "../../git/differences.js";
import { readObjects, sameEntry } from "../../git/objects.js";
import { branchOf, worktreesOf } from "../../git/repository.js";
import { gitFailure, runGit, startGit } from "../../git/run.js";
import { coreFlag } from "../../git/settings.js";
import type { OnBranch } from "../../record/on-branch.js";
import { covers } from "../../record/paths.js";
import type { ChangeRecord } from "../../record/record.js";
import { readText } from "../../workspace/stat.js";
import { CONFLICT, linesAt, mergeEntries, readAhead, type Side } from "../merge-entries.js";
import type { Selected } from "../selected.js";
import { listOf, type Selection } from "../selection.js";
import { differences, treeOf } from "../share-tree.js";
import type { CommitContext } from "./context.js";

export interface OnTarget {
  tree: string;
  changes: Difference[];
  /** What became of the lines that are no longer in the files. */
  warnings: string[];
}

export class Branches {
  /** The selected files that the authors have put on the target before. They may have no change any more. */
  readonly sentBefore: string[];
  readonly #context: CommitContext;
  readonly #selection: Selection;
  /** The branch to commit to. Absent for the one that is checked out. */
  readonly #target: string | undefined;
  readonly #tips: Map<string, string>;
  /** By path. A branch that was deleted has no lines. */
  readonly #notes: Map<string, OnBranch[]>;
  /** The notes of deleted branches, also of an earlier one of the target's name. */
  readonly #outdated: { path: string; branch: string }[];
  /** The selected files whose lines were cleared from the copy, and stay on the target. */
  readonly #cleared: string[];
  /** The branches whose lines were left out, by path. */
  readonly #leftOut = new Map<string, string[]>();

  constructor(
    context: CommitContext,
    selection: Selection,
    target: string | undefined,
    record: ChangeRecord,
    { changes, untracked }: Selected,
  ) {
    const notes = record.onBranches();
    this.#context = context;
    this.#selection = selection;
    this.#target = target;
    this.#tips = target !== undefined || notes.size > 0 ? branchTips(context.top, context.options) : new Map();
    const blobs = [...notes.values()].flat().flatMap(({ file }) => file?.blob ?? []);
    const contents = readObjects(context.top, blobs, context.options);
    // Git prunes in time a noted file that no commit has.
    const pruned = new Set<string | undefined>(blobs.filter((_, index) => !contents[index]));
    const noted = [...notes].flatMap(([path, all]) => all.map(({ branch }) => ({ path, branch })));
    const isRemade = noted.some(({ branch }) => branch === target) && !this.#hasOwnCommits();
    const isGone = (branch: string): boolean => !this.#tips.has(branch) || (branch === target && isRemade);
    this.#outdated = noted.filter(({ branch }) => isGone(branch));
    const holds = ({ branch, shares, file }: OnBranch): boolean =>
      !isGone(branch) && shares.some(selection.picks) && !pruned.has(file?.blob);
    this.#notes = new Map([...notes].map(([path, all]) => [path, all.filter(holds)]));
    const { paths = [""] } = selection;
    const isLeft = new Set(untracked);
    const selected = [...notes.keys()].filter((path) => !isLeft.has(path) && paths.some((each) => covers(each, path)));
    // Only a commit that names such files, and has nothing else to do, can be meant to take their lines off.
    const asked = new Set(changes.some(selection.picks) ? [] : paths);
    this.#cleared = selected.filter((path) => !asked.has(path) && this.#sentIn(path).some((note) => note.isCleared));
    for (const path of this.#cleared)
      this.#notes.set(path, this.#notes.get(path)?.filter((note) => !note.isCleared) ?? []);
    this.sentBefore = selected.filter((path) => this.#sentIn(path).length > 0);
  }

  /** Whether the authors have lines on the target in the selected files. */
  get hasSent(): boolean {
    return this.sentBefore.length + this.#cleared.length > 0;
  }

  /** The target's commit, if it exists. */
  get tip(): string | undefined {
    return this.#target === undefined ? undefined : this.#tips.get(this.#target);
  }

  /** `tree` without the lines that are on other branches, unless paths were named. */
  withoutOthers(head: string | undefined, base: string, tree: string): string {
    if (this.#selection.paths || this.#notes.size === 0) return tree;
    const resting = new Map<string, string>();
    const all = differences(this.#context, base, tree);
    this.#readNoted(all);
    const changes = all.map((change) => {
      let { path, before, after } = change;
      const others = this.#notes.get(path)?.filter((note) => note.branch !== this.#target && !note.isWithdrawn) ?? [];
      for (const note of others) {
        const rest = mergeEntries(this.#context, [this.#onHead(note, change), before, after]);
        if (rest === CONFLICT) resting.set(path, note.branch);
        else after = rest;
      }
      if (!sameEntry(after, change.after)) this.#leftOut.set(path, [...new Set(others.map(({ branch }) => branch))]);
      return { path, after };
    });
    const [branch] = resting.values();
    if (branch === undefined) return treeOf(this.#context, head, changes);
    throw new KiwiError("conflict", "some changes build on lines that are on a branch", {
      detail: `${listOf([...resting].map(([path, name]) => `${path} (${name})`))}. Nothing was committed. Add them there with --branch ${quoteWord(branch)} and those paths, or name the paths to commit all of their lines here`,
    });
  }

  warnings(): string[] {
    const list = listOf([...this.#leftOut].map(([path, branches]) => `${path} (${branches.join(", ")})`));
    return list ? [`left out lines that are on a branch: ${list}. Name those paths to commit them here too`] : [];
  }

  /** The target's tree with what is new among these changes to HEAD, and how that differs from its present one. */
  onTarget(head: string | undefined, base: string, own: Difference[]): OnTarget {
    const [context, parent] = [this.#context, this.tip ?? head];
    const there = new Map(differences(context, base, parent ?? base).map((change) => [change.path, change]));
    const changed = new Set(own.map(({ path }) => path));
    const withdrawn = this.sentBefore.flatMap((path) => (changed.has(path) ? [] : (there.get(path) ?? [])));
    const changes = [...own, ...withdrawn.map((change) => ({ ...change, after: change.before }))];
    this.#readNoted(changes, there);
    const conflicts: string[] = [];
    const merged = changes.flatMap((change) => {
      const { path, before, after } = change;
      const result = mergeEntries(context, [
        this.#sent(change),
        there.has(path) ? there.get(path)?.after : before,
        after,
      ]);
      if (result === CONFLICT) conflicts.push(path);
      return result === CONFLICT ? [] : { path, after: result };
    });
    const tree = treeOf(context, parent, merged);
    const made = differences(context, parent ?? base, tree);
    // A file and a folder of one name push each other out.
    const asked = new Set(changes.map(({ path }) => path));
    conflicts.push(...made.flatMap(({ path }) => (asked.has(path) ? [] : path)));
    if (conflicts.length === 0) return { tree, changes: made, warnings: this.#aboutWithdrawn(base, tree, own, made) };
    throw new KiwiError("conflict", `the changes do not merge with ${this.#target}`, {
      detail: `the same lines differ between it and this copy in ${listOf(conflicts)}. Nothing was committed. Bring that branch up to date with HEAD, make its changes here too, or use a new branch and name the paths`,
      files: conflicts.map((path) => ({ path, authors: this.#selection.authors })),
    });
  }

  /** Gives `false`, and changes nothing, if the target has moved meanwhile. */
  async moveTarget(commit: string, subject: string): Promise<boolean> {
    const { top, options } = this.#context;
    const target = this.#target ?? "";
    requireFreeBranch(this.#context, target);
    const args = [
      "update-ref",
      "--no-deref",
      "-m",
      `commit: ${subject}`,
      `refs/heads/${target}`,
      commit,
      this.tip ?? "",
    ];
    const result = await startGit(top, args, { ...options, writes: true, detached: true });
    if (result.status === 0) return true;
    if (branchTips(top, options).get(target) !== this.tip) return false;
    throw gitFailure(args, result);
  }

  /** Notes that the target has these changes to HEAD. */
  note(record: ChangeRecord, changes: Difference[]): void {
    const [{ picks }, branch] = [this.#selection, this.#target ?? ""];
    for (const gone of this.#outdated) record.noteOnBranch(gone.path, () => true, gone.branch);
    for (const path of this.sentBefore) record.noteOnBranch(path, picks, branch);
    for (const change of changes) record.noteOnBranch(change.path, picks, branch, change);
  }

  #aboutWithdrawn(base: string, tree: string, own: Difference[], made: Difference[]): string[] {
    const takenOff = made.flatMap(({ path }) => (this.#sentIn(path).some((note) => note.isWithdrawn) ? path : []));
    const [cleared, here] = [new Set(this.#cleared), new Map(own.map(({ path, after }) => [path, after]))];
    const kept = (cleared.size > 0 ? differences(this.#context, base, tree) : [])
      .filter(
        ({ path, before, after }) => cleared.has(path) && !sameEntry(after, here.has(path) ? here.get(path) : before),
      )
      .map(({ path }) => path);
    const advice = kept.some((path) => here.has(path)) ? "" : ". To take them off, commit there with only those paths";
    return [
      takenOff.length > 0 && `this takes off the branch the lines that are no longer in ${listOf(takenOff)}`,
      kept.length > 0 && `the branch keeps the lines that are no longer in ${listOf(kept)}${advice}`,
    ].flatMap((warning) => warning || []);
  }

  #hasOwnCommits(): boolean {
    const { top, options } = this.#context;
    return (
      this.tip !== undefined && runGit(top, ["merge-base", "--is-ancestor", this.tip, "HEAD"], options).status !== 0
    );
  }

  #readNoted(changes: Difference[], there?: Map<string, Difference>): void {
    const sides = changes.flatMap(({ path, before, after }) => {
      const noted = this.#notes.get(path)?.flatMap(({ head, file }) => [head, file]) ?? [];
      return noted.length > 0 || there?.has(path) ? [...noted, before, after, there?.get(path)?.after] : [];
    });
    readAhead(this.#context, sides);
  }

  /** The notes of what these authors have sent to the target. One that has another's lines too would revert those. */
  #sentIn(path: string): OnBranch[] {
    return (this.#notes.get(path) ?? []).filter(
      ({ branch, shares, isRenamed }) => branch === this.#target && !isRenamed && shares.every(this.#selection.picks),
    );
  }

  /** HEAD's file with what these authors have sent to the target before. */
  #sent(change: Difference): Side {
    return this.#sentIn(change.path).reduce(
      (sent: Side, note) => this.#nearest([change.before, sent, this.#onHead(note, change)], change),
      change.before,
    );
  }

  /** The noted file, with what HEAD has gained since. */
  #onHead({ head, file }: OnBranch, change: Difference): Side {
    return this.#nearest([head, change.before, file], change);
  }

  /** Of two insertions at one place, only the share shows which comes first. After a conflict, the second side stands. */
  #nearest(sides: [Side, Side, Side], { after }: Difference): Side {
    const context = this.#context;
    const [one, other] = [mergeEntries(context, sides, "upstream"), mergeEntries(context, sides, "local")];
    if (one === CONFLICT || other === CONFLICT) return sides[1];
    const away = (side: Side): number => distance(linesAt(context, side), linesAt(context, after));
    return sameEntry(one, other) || away(one) <= away(other) ? one : other;
  }
}

/** Moving a branch that is checked out would leave that copy's files and index behind. */
export function requireFreeBranch(context: CommitContext, name: string): void {
  const isName = typeof name === "string" && !/^(?:-|HEAD$|@$)|\0/.test(name);
  if (!isName || runGit(context.top, ["check-ref-format", `refs/heads/${name}`], context.options).status !== 0)
    throw badInput("invalid branch name", `git does not take ${JSON.stringify(name)} as one`);
  const fold = (text = ""): string => (coreFlag(context, "ignorecase") ? text.toLowerCase() : text);
  const holder = worktreesOf(context).find((copy) => {
    const rebased = ["rebase-merge", "rebase-apply"].map((folder) =>
      readText(join(copy.gitFolder, folder, "head-name"))
        ?.trim()
        .replace("refs/heads/", ""),
    );
    return [branchOf(copy), ...rebased].some((each) => fold(each) === fold(name));
  });
  if (!holder) return;
  const detail =
    holder.top === context.top ? "leave out --branch to commit to it" : `it is in ${holder.top}. Use another name`;
  throw new KiwiError("conflict", `${name} is checked out`, { detail });
}
