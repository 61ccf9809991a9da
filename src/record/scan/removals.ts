/**
 * The losses of one scan, before they are entered. Their file may yet turn up under another name, and their lines may
 * be in a commit that HEAD has since left, or in the stash.
 */

import { committedAmong } from "../../authorship/carry.js";
import { isDistinctive } from "../../authorship/lines.js";
import { fileLines, headLines, type Line, type Weave } from "../../authorship/weave.js";
import { weaveOf } from "../../authorship/write.js";
import { sameEntry } from "../../git/objects.js";
import { type HeadMark, movesSince, stashSignature } from "../../git/reflog.js";
import { autostashOf } from "../../git/unfinished.js";
import { append } from "../../maps.js";
import { elapsedMs } from "../../sleep.js";
import { isOwnDoing, isUnseenRemoval } from "../accidents.js";
import type { Evidence } from "../evidence.js";
import { linesOfEntries, treeEntries } from "../head.js";
import { type Loss, lostLines, narrowed, noteLosses } from "../losses.js";
import type { OpenRecord } from "../open-record.js";
import { blamePredecessor } from "../removed-worktrees.js";
import type { TreeEntry } from "../storage/state.js";
import { readFile, type WorkingFile } from "../working-file.js";
import { noteDroppedStashes } from "./dropped-stashes.js";

const MOST_COMMITS = 5;

/** A file that may have been moved. */
export interface Source {
  path: string;
  /** Its path in HEAD. */
  origin?: string;
  /** Absent if it had no changes. */
  weave?: Weave;
  size: number;
  isTaken?: true;
}

export class Removals {
  readonly #record: OpenRecord;
  readonly #evidence: Evidence;
  readonly #reflogStart?: HeadMark;
  readonly #losses = new Map<string, Loss[]>();
  readonly #byPath = new Map<string, Source>();
  /** The deleted files, by their content and by each of their lines. */
  readonly #byBlob = new Map<string, Source>();
  readonly #byLine = new Map<string, Source>();

  /** `reflogStart`: where HEAD's reflog ended at the last scan, if it has grown. */
  constructor(record: OpenRecord, evidence: Evidence, reflogStart: HeadMark | undefined) {
    this.#record = record;
    this.#evidence = evidence;
    this.#reflogStart = reflogStart;
  }

  /** Takes the losses of one write or commit. `from` is the path that their file was once moved from. */
  add(losses: Loss[], { isDeleted, from }: { isDeleted: boolean; from?: string }): void {
    if (!losses[0]) return;
    const { path, before, how } = losses[0];
    for (const loss of losses) append(this.#losses, path, loss);
    const weave = this.#record.weaveOf(before);
    if (how === "committed" || !before.file) return;
    const lines = weave ? fileLines(weave).filter(isDistinctive) : [];
    const source: Source = { path, origin: before.head ? path : from, weave, size: lines.length };
    this.#byPath.set(path, source);
    if (!isDeleted) return;
    this.#byBlob.set(before.file.blob, source);
    for (const line of lines) this.#byLine.set(line, source);
  }

  noteCleanDeletion(path: string, { blob }: TreeEntry): void {
    const source = { path, origin: path, size: 0 };
    this.#byPath.set(path, source);
    if (!this.#byBlob.has(blob)) this.#byBlob.set(blob, source);
  }

  /** The file that was moved here: as foreseen, or with the same content, or, if this one `isNew`, with most of it. */
  takeSource(path: string, file: WorkingFile, isNew: boolean): Source | undefined {
    const from = this.#evidence.sourceOf(path);
    const same = file.info?.size ? this.#byBlob.get(file.info.blob) : undefined;
    const source = from === undefined ? (same ?? (isNew ? this.#mostLike(file) : undefined)) : this.#byPath.get(from);
    if (!source || source.isTaken) return undefined;
    source.isTaken = true;
    return source;
  }

  /** What came along with a moved file is not lost. */
  noteArrival({ path, weave = [] }: Source, lines: string[]): void {
    const arrived = new Set(lines);
    const isMissing = ({ text, removed }: Line): boolean => !removed && !arrived.has(text);
    const rest = (loss: Loss): Loss[] => (loss.how === "committed" ? [loss] : narrowed(loss, weave, isMissing));
    this.#losses.set(path, this.#losses.get(path)?.flatMap(rest) ?? []);
  }

  get hasUnseenRemoval(): boolean {
    return [...this.#losses.values()].flat().some((loss) => isUnseenRemoval(loss) && !isOwnDoing(loss));
  }

  /** Looks for the lines in new commits and in the stash, and enters the rest as lost. */
  explain(deadline: number): void {
    const record = this.#record;
    let losses = [...this.#losses.values()].flat();
    const isOpen = ({ how, lines }: Loss): boolean => lines.length > 0 && /discarded|overwritten/.test(how);
    const lookIn = (commit: string, event: Partial<Loss>, picks = isOpen): void => {
      if (!losses.some(picks) || elapsedMs() > deadline) return;
      const found = new Map(this.#foundIn(commit, losses.filter(picks)));
      losses = losses.flatMap((loss) => {
        const [held, weave = []] = [new Set(found.get(loss)), record.weaveOf(loss.before)];
        if (held.size === 0) return loss;
        const missing = narrowed(loss, weave, (line) => !held.has(line));
        return [...missing, ...narrowed({ ...loss, cause: undefined, ...event }, weave, (line) => held.has(line))];
      });
    };
    if (losses.some(isOpen)) {
      for (const commit of this.#newCommits()) lookIn(commit, { how: "committed", ...this.#evidence.committers() });
      const stash = stashSignature(record.repository);
      // A stash's third parent holds its untracked files.
      const stashes = stash && stash !== record.state.summary.stashSignature ? ["refs/stash", "refs/stash^3"] : [];
      for (const commit of stashes) lookIn(commit, { how: "stashed" });
    }
    // Git brings an autostash back when the merge or rebase is over.
    const mayBeSetAside = (loss: Loss): boolean => isOpen(loss) || loss.how === "stashed";
    const autostash = losses.some(mayBeSetAside) ? autostashOf(record.repository) : undefined;
    if (autostash) lookIn(autostash, { how: "stashed", cause: "merge" }, mayBeSetAside);
    blamePredecessor(record, losses);
    noteLosses(record, losses);
    noteDroppedStashes(record, () => this.#newCommits());
  }

  #newCommits(): string[] {
    const { repository, gitOptions } = this.#record;
    const moves = this.#reflogStart ? movesSince(repository, this.#reflogStart, gitOptions) : [];
    return moves.flatMap(({ id, reason }) => (/^commit\b/.test(reason) ? id : [])).slice(0, MOST_COMMITS);
  }

  #foundIn(commit: string, losses: Loss[]): [Loss, Line[]][] {
    const record = this.#record;
    try {
      const entries = treeEntries(record, commit, [...new Set(losses.map(({ path }) => path))]);
      const wanted = losses.flatMap(({ path, before }) => {
        const entry = entries.get(path);
        const differs = entry && !sameEntry(entry, before.head) && !sameEntry(entry, before.file);
        return differs ? { path, entry, file: readFile(record, path, entry) } : [];
      });
      const contents = linesOfEntries(record, wanted);
      return losses.flatMap((loss): [Loss, Line[]][] => {
        const { path, before } = loss;
        const weave = record.weaveOf(before) ?? [];
        const lines = lostLines(loss, weave);
        // The third parent of a stash lacks every tracked file, which is no sign that one was deleted.
        if (sameEntry(entries.get(path), before.file) && (before.file || !commit.endsWith("^3")))
          return [[loss, lines]];
        const content = contents.get(path);
        return content ? [[loss, committedAmong(lines, weaveOf(headLines(weave), content, record.stamp([], 0)))]] : [];
      });
    } catch {
      // There is no such commit, or no longer.
      return [];
    }
  }

  #mostLike({ lines }: WorkingFile): Source | undefined {
    if (this.#byLine.size === 0) return undefined;
    const distinctive = lines.filter(isDistinctive);
    const votes = new Map<Source, number>();
    for (const line of distinctive) {
      const source = this.#byLine.get(line);
      if (source) votes.set(source, (votes.get(source) ?? 0) + 1);
    }
    return [...votes].find(([source, count]) => count * 2 > Math.max(source.size, distinctive.length))?.[0];
  }
}
