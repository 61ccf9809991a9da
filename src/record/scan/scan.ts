/**
 * A scan brings the record up to date with the working tree.
 *
 * Afterwards each scanned file that differs from HEAD has an entry, a weave that says whose each line is, and a kept
 * version, and every line that left a file since the last scan is accounted for. A scan only reads the working tree and
 * git. Whatever goes wrong in it is reported, and leaves the file's entry as it was, for the next scan to try again.
 *
 * 1. Find the suspects: the files that git, or `lstat`, or a move of HEAD shows may have changed (`suspects.ts`).
 * 2. Read them in batches, deleted ones first, so that a file which turns up elsewhere is known to have been moved.
 * 3. Follow each from its last weave to its present lines (`follow.ts`), and keep its version.
 * 4. Explain the lines that went: committed, stashed or lost (`removals.ts`, `dropped-stashes.ts`).
 * 5. Drop what has become ignored, or too old.
 */

import type { Stats } from "node:fs";
import { join } from "node:path";
import { linesOf, sameLines } from "../../authorship/lines.js";
import { fileLines, headLines, markOf } from "../../authorship/weave.js";
import { codeOf, messageOf } from "../../core/errors.js";
import { unreportedAmong } from "../../git/add.js";
import { sameEntry } from "../../git/objects.js";
import { markHead, stashSignature } from "../../git/reflog.js";
import { headOf, isBare } from "../../git/repository.js";
import { append } from "../../maps.js";
import { elapsedMs } from "../../sleep.js";
import { statOf } from "../../workspace/stat.js";
import { abandonedCalls, type CallStates, Evidence, endCalls } from "../calls.js";
import type { Copy } from "../copy.js";
import { linesOfEntries, type Wanted } from "../head.js";
import { enter, forgetChange, reportUnkept } from "../keep.js";
import { mixEndings } from "../line-endings.js";
import { noteRemoval } from "../losses.js";
import { isFolder } from "../model.js";
import { pruneIfDue } from "../retention.js";
import type { ChangedFile, StoredCall } from "../storage/state.js";
import { fileOf, readFile, type WorkingFile } from "../working-file.js";
import { EarlierVersions } from "./earlier-versions.js";
import { follow, type Sighting } from "./follow.js";
import { inOneForm } from "./head-form.js";
import { dropIgnored, haveRulesChanged, isIgnoreFile } from "./ignored.js";
import { Removals } from "./removals.js";
import { findSuspects, isSettled, type Suspect, wantsKeeping } from "./suspects.js";

/** How long a file that was emptied may be waiting for its content: if the write was foreseen, and if it was not. */
const LONGEST_WRITE_MS = 10_000;
const UNFORESEEN_WRITE_MS = 2000;
const REREAD_AFTER_MS = 50;
const BATCH_FILES = 500;
const BATCH_BYTES = 16 * 1024 * 1024;

type Draft = Omit<Sighting, "headLines"> & { headLines?: string[]; isReported?: boolean; suspect: Suspect };

export function scan(copy: Copy, paths: string[] | undefined, states: CallStates = {}): void {
  const { summary } = copy.state;
  const { head, reflog } = summary;
  const isLinked = copy.repository.gitFolder !== copy.repository.commonFolder;
  try {
    if (statOf(join(copy.repository.top, ".git"), { follow: false }) || !isLinked) new Scan(copy, states).run(paths);
    else noteRemovedWorktree(copy, new Evidence(copy, states));
  } catch (error) {
    Object.assign(summary, { head, reflog });
    // The top of a bare repository has no files to look at.
    if (!isLinked && isBare(copy.repository)) return;
    copy.scanFailure = messageOf(error);
    copy.folder.report(`could not look at the changes in ${copy.repository.top}: ${copy.scanFailure}`);
  }
}

/** All its changes are lost. They can be restored in a new worktree of the same name. */
function noteRemovedWorktree(copy: Copy, evidence: Evidence): void {
  for (const [path, before] of copy.state.files.entries()) {
    const { by, how } = evidence.writerOf(path);
    const weave = copy.weaveOf(before);
    const lines = weave?.filter(markOf) ?? [];
    noteRemoval(copy, { path, before, weave, lines, by, how: "discarded", foreseen: how.length > 0 });
    enter(copy, { path, file: { lines: [] }, weave: [], by });
  }
}

class Scan {
  readonly #copy: Copy;
  readonly #abandoned: StoredCall[];
  readonly #evidence: Evidence;
  readonly #removals: Removals;
  readonly #versions: EarlierVersions;
  readonly #headMoved: boolean;
  readonly #deadline: number;
  /** The paths that were not kept, by reason. */
  readonly #unkept = new Map<string, string[]>();
  #hasPaused = false;

  constructor(copy: Copy, states: CallStates) {
    const { summary } = copy.state;
    const [head, reflog] = [headOf(copy.repository), markHead(copy.repository, summary.reflog, copy.gitOptions)];
    const hasGrown = reflog.newest !== summary.reflog?.newest;
    this.#copy = copy;
    this.#abandoned = abandonedCalls(copy).filter((call) => !states.finished?.includes(call));
    this.#evidence = new Evidence(copy, { ...states, abandoned: [...this.#abandoned, ...(states.abandoned ?? [])] });
    this.#removals = new Removals(copy, this.#evidence, hasGrown ? (summary.reflog ?? {}) : undefined);
    this.#versions = new EarlierVersions(copy);
    this.#headMoved = head !== summary.head || hasGrown;
    this.#deadline = elapsedMs() + copy.limits.scanMs;
    Object.assign(summary, { head, reflog });
    if (this.#headMoved) summary.headMoved = true;
  }

  run(paths: string[] | undefined): void {
    const copy = this.#copy;
    const { summary } = copy.state;
    const named = paths?.filter((path) => !isFolder(path)) ?? [];
    const { suspects, ignored, listed, isWhole } = findSuspects(copy, this.#evidence, {
      named,
      isWhole: named.length !== paths?.length || this.#abandoned.length > 0,
      headMoved: this.#headMoved,
    });
    const toRead: Suspect[] = [];
    for (const suspect of suspects) {
      if (suspect.isSurplus && suspect.stats) this.#noteSurplus(suspect.path, suspect.stats);
      else toRead.push(suspect);
    }
    for (const batch of batchesOf(toRead)) this.#lookAt(batch);
    this.#removals.explain(this.#deadline);
    reportUnkept(copy, this.#unkept);

    const rulesChanged = suspects.some(({ path, isUntouched }) => !isUntouched && isIgnoreFile(path));
    dropIgnored(copy, ignored, (isWhole && haveRulesChanged(copy)) || rulesChanged, listed);
    if (!isWhole) return;
    Object.assign(summary, { headMoved: undefined, stashSignature: stashSignature(copy.repository) });
    endCalls(copy, this.#abandoned);
    pruneIfDue(copy);
  }

  #lookAt(batch: Suspect[]): void {
    const copy = this.#copy;
    const isLate = elapsedMs() > this.#deadline;
    const sightings: Draft[] = [];
    const wanted: Wanted[] = [];
    for (const suspect of batch) {
      const { path, before, head } = suspect;
      if (isSettled(suspect) && (isLate || !wantsKeeping(copy, suspect))) continue;
      if (suspect.isUntouched && before?.file && sameEntry(before.file, head) && !sameEntry(before.head, head)) {
        this.#noteWhollyCommitted(path, before);
        continue;
      }
      const skims = (isLate || suspect.isSurplus === true) && (!before || before.unkept === true);
      const file = this.#tryOn(path, () => this.#readWhole(suspect, skims));
      const sighting = file && this.#sightingOf(suspect, file, skims);
      if (!sighting) continue;
      sightings.push(sighting);
      if (head && !sighting.headLines) wanted.push({ path, entry: head, file });
    }
    // One question to git for the whole batch, in place of one for each version.
    copy.folder.cipher.filterOf(sightings.flatMap(({ path, file }) => (file.content ? path : [])));
    const fetched = linesOfEntries(copy, wanted);
    // Asking git costs a process, so an edit of a file whose HEAD is known leaves that to the next look at the whole copy.
    const doubtful = sightings.flatMap(({ path, file, isReported }) => {
      const lines = isReported ? undefined : fetched.get(path);
      return lines && !sameLines(lines, file.lines) ? path : [];
    });
    const unreported = unreportedAmong(copy.repository.top, doubtful, copy.gitOptions);
    for (const draft of sightings) {
      const { path } = draft;
      const sighting = { ...draft, headLines: draft.headLines ?? fetched.get(path) ?? [] };
      if (unreported.has(path)) forgetChange(copy, path);
      else this.#tryOn(path, () => this.#update(draft.headLines ? sighting : inOneForm(sighting), draft.suspect));
    }
  }

  /** Most programs empty a file before they write it. Seen in between, all its lines would count as lost, so it is left for later. */
  #readWhole({ path, head, before }: Suspect, skims: boolean): WorkingFile | undefined {
    const file = readFile(this.#copy, path, head, skims);
    if (file.content?.length !== 0) return file;
    const age = Date.now() - (file.stats?.ctimeMs ?? 0);
    if (age < LONGEST_WRITE_MS && this.#evidence.isBeingWritten(path)) return undefined;
    if (age >= UNFORESEEN_WRITE_MS || !before?.file?.size || !this.#evidence.isCommandRunning) return file;
    if (!this.#evidence.isLastLook) return undefined;
    // The call that ends now may have emptied it for good, and must be told in this hook.
    if (!this.#hasPaused) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, REREAD_AFTER_MS);
    this.#hasPaused = true;
    return readFile(this.#copy, path, head, skims);
  }

  /** A new file that is not read has no lines to follow, only an author. */
  #noteSurplus(path: string, stats: Stats): void {
    const copy = this.#copy;
    const { authors, by } = this.#evidence.writerOf(path);
    const file = fileOf(copy, stats);
    const added = copy.stamp(authors, stats.ctimeMs);
    this.#evidence.noteChange(path, by);
    const reason = enter(copy, { path, file, weave: file.lines.map((text) => ({ text, added })), by, inCrowd: true });
    if (reason) append(this.#unkept, reason, path);
  }

  /** HEAD now has the file just as it was last seen, so it need not be read or compared. */
  #noteWhollyCommitted(path: string, before: ChangedFile): void {
    const weave = this.#copy.weaveOf(before);
    const lines = weave?.filter(markOf) ?? [];
    const removal = { path, before, weave, lines, how: "committed" as const, ...this.#evidence.committers() };
    this.#removals.add(removal, { isDeleted: false });
    enter(this.#copy, { path, file: { lines: [] }, weave: [], by: removal.by });
  }

  /** `undefined` if it turns out unchanged. HEAD's lines are filled in where git need not be asked for them. */
  #sightingOf(suspect: Suspect, file: WorkingFile, skims: boolean): Draft | undefined {
    const copy = this.#copy;
    const { path, before, head, seemsClean } = suspect;
    const isSame = before !== undefined && (suspect.isUntouched || sameEntry(before.file, file.info));
    const hasSameHead = before !== undefined && sameEntry(before.head, head);
    const knowsHead = hasSameHead && before.checked && !seemsClean;
    if (isSame && knowsHead && !wantsKeeping(copy, suspect)) {
      if (file.signature) copy.state.files.set(path, { ...before, signature: file.signature });
      return undefined;
    }
    const earlier = before && copy.weaveOf(before, sameEntry(before.file, file.info) ? file.lines : undefined);
    if (before && !earlier && !before.unkept && !copy.folder.cipher.isLockedOut) copy.folder.reportDamage();
    let lines = before ? undefined : this.#evidence.headFileOf(path)?.lines;
    if (earlier && knowsHead) lines = headLines(earlier);
    const last = earlier ? fileLines(earlier) : lines;
    // Git's conversions may make HEAD's lines look otherwise beside this file than beside the last.
    if (last && file.info && (last.length === 0 || mixEndings([...last, ...file.lines]))) lines = undefined;
    if (skims && head) lines = linesOf(head.mode, head.blob);
    return { path, before, earlier, head, headLines: lines, file, isSame, isReported: suspect.isReported, suspect };
  }

  #update(sighting: Sighting, { inCrowd }: Suspect): void {
    const copy = this.#copy;
    const { path, head, file, before, headLines: lines } = sighting;
    if (!before && sameLines(lines, file.lines)) {
      if (!head || file.content) copy.cleanFiles.set(path, { entry: head, lines });
      return;
    }
    const followed = follow(
      { copy, evidence: this.#evidence, removals: this.#removals, versions: this.#versions },
      sighting,
    );
    if (!sighting.isSame) this.#evidence.noteChange(path, followed.by);
    const reason = enter(copy, { path, head, file, inCrowd, ...followed });
    if (reason) append(this.#unkept, reason, path);
  }

  #tryOn<T>(path: string, look: () => T): T | undefined {
    try {
      return look();
    } catch (error) {
      // It went while it was being read, and the next scan will see that.
      if (codeOf(error) !== "ENOENT")
        append(this.#unkept, `reading failed (${codeOf(error) ?? messageOf(error)})`, path);
      return undefined;
    }
  }
}

function* batchesOf(suspects: Suspect[]): Generator<Suspect[]> {
  let batch: Suspect[] = [];
  let bytes = 0;
  for (const suspect of suspects) {
    batch.push(suspect);
    bytes += suspect.size ?? 0;
    if (batch.length < BATCH_FILES && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  yield batch;
}
