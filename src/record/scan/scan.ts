/**
 * A scan brings the record up to date with the working tree.
 *
 * Afterwards each scanned file that differs from HEAD has an entry, a weave that says whose each line is, and a kept
 * version, and every line that left a file since the last scan is accounted for. A scan only reads the working tree and
 * git. Whatever goes wrong in it is reported, and leaves the file's entry as it was, for the next scan to try again.
 *
 * 1. Find the candidates: the files that git, or `lstat`, or a move of HEAD shows may have changed (`candidates.ts`).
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
import type { OpenCall } from "../../sessions/calls.js";
import { elapsedMs, pause } from "../../sleep.js";
import { statOf } from "../../workspace/stat.js";
import { callsThatAreOver, endCalls } from "../calls.js";
import { type CallStates, Evidence } from "../evidence.js";
import { linesOfEntries, type Wanted } from "../head.js";
import { enter, forgetChange, reportUnkept } from "../keep.js";
import { mixEndings } from "../line-endings.js";
import { lossesOf } from "../losses.js";
import type { OpenRecord } from "../open-record.js";
import { isFolder } from "../paths.js";
import { noteRemovedWorktree } from "../removed-worktrees.js";
import { pruneIfDue } from "../retention.js";
import type { ChangedFile } from "../storage/state.js";
import { fileOf, readFile, type WorkingFile } from "../working-file.js";
import { logWrite } from "../writes.js";
import { type Candidate, findCandidates, isSettled, wantsKeeping } from "./candidates.js";
import { EarlierVersions } from "./earlier-versions.js";
import { follow, type Sighting } from "./follow.js";
import { inOneForm } from "./head-form.js";
import { dropIgnored, haveRulesChanged, isIgnoreFile } from "./ignored.js";
import { asOutput, Outputs } from "./outputs.js";
import { Removals } from "./removals.js";

/** How long a file that was emptied may be waiting for its content: if the write was foreseen, and if it was not. */
const LONGEST_WRITE_MS = 10_000;
const UNFORESEEN_WRITE_MS = 2000;
const REREAD_AFTER_MS = 50;
const BATCH_FILES = 500;
const BATCH_BYTES = 16 * 1024 * 1024;

type Draft = Omit<Sighting, "headLines"> & { headLines?: string[]; isReported?: boolean; candidate: Candidate };

export function scan(record: OpenRecord, paths: string[] | undefined, states: CallStates = {}): void {
  const { summary } = record.state;
  const { head, reflog } = summary;
  const isLinked = record.repository.gitFolder !== record.repository.commonFolder;
  try {
    if (statOf(join(record.repository.top, ".git"), { follow: false }) || !isLinked)
      new Scan(record, states).run(paths);
    else noteRemovedWorktree(record, new Evidence(record, states));
  } catch (error) {
    Object.assign(summary, { head, reflog });
    // The top of a bare repository has no files to look at.
    if (!isLinked && isBare(record.repository)) return;
    record.scanFailure = messageOf(error);
    record.folder.report(`could not look at the changes in ${record.repository.top}: ${record.scanFailure}`);
  }
}

class Scan {
  readonly #record: OpenRecord;
  readonly #over: OpenCall[];
  readonly #evidence: Evidence;
  readonly #removals: Removals;
  readonly #versions: EarlierVersions;
  readonly #outputs: Outputs;
  readonly #headMoved: boolean;
  readonly #deadline: number;
  /** The paths that were not kept, by reason. */
  readonly #unkept = new Map<string, string[]>();
  #hasPaused = false;

  constructor(record: OpenRecord, states: CallStates) {
    const { summary } = record.state;
    const [head, reflog] = [headOf(record.repository), markHead(record.repository, summary.reflog, record.gitOptions)];
    const hasGrown = reflog.newest !== summary.reflog?.newest;
    this.#record = record;
    this.#over = callsThatAreOver(record).filter((call) => !states.finished?.includes(call));
    // A command that went on in the background has certainly run.
    this.#evidence = new Evidence(record, {
      ...states,
      ending: [...this.#over, ...(states.ending ?? [])],
      abandoned: [...this.#over.filter((call) => !call.background?.process), ...(states.abandoned ?? [])],
    });
    this.#removals = new Removals(record, this.#evidence, hasGrown ? (summary.reflog ?? {}) : undefined);
    this.#versions = new EarlierVersions(record);
    this.#outputs = new Outputs(record, this.#evidence);
    this.#headMoved = head !== summary.head || hasGrown;
    this.#deadline = elapsedMs() + record.limits.scanMs;
    Object.assign(summary, { head, reflog });
    if (this.#headMoved) summary.headMoved = true;
  }

  run(paths: string[] | undefined): void {
    const record = this.#record;
    const { summary } = record.state;
    const named = paths?.filter((path) => !isFolder(path)) ?? [];
    const { candidates, ignored, listed, isWhole } = findCandidates(record, this.#evidence, {
      named,
      isWhole: named.length !== paths?.length || this.#over.length > 0,
      headMoved: this.#headMoved,
    });
    const toRead: Candidate[] = [];
    for (const candidate of candidates) {
      if (candidate.isSurplus && candidate.stats) this.#noteSurplus(candidate.path, candidate.stats);
      else toRead.push(candidate);
    }
    for (const batch of batchesOf(toRead)) this.#lookAt(batch);
    // Whether that was an accident depends on whose other lines went at the same time.
    if (!isWhole && this.#removals.hasUnseenRemoval) {
      this.run(undefined);
      return;
    }
    this.#removals.explain(this.#deadline);
    this.#outputs.save();
    reportUnkept(record, this.#unkept);

    const rulesChanged = candidates.some(({ path, isUntouched }) => !isUntouched && isIgnoreFile(path));
    dropIgnored(record, ignored, (isWhole && haveRulesChanged(record)) || rulesChanged, listed);
    if (!isWhole) return;
    Object.assign(summary, { headMoved: undefined, stashSignature: stashSignature(record.repository) });
    endCalls(record, this.#over);
    pruneIfDue(record);
  }

  #lookAt(batch: Candidate[]): void {
    const record = this.#record;
    const isLate = elapsedMs() > this.#deadline;
    const sightings: Draft[] = [];
    const wanted: Wanted[] = [];
    for (const candidate of batch) {
      const { path, before, head } = candidate;
      if (isSettled(candidate) && (isLate || !wantsKeeping(record, candidate))) continue;
      if (candidate.isUntouched && before?.file && sameEntry(before.file, head) && !sameEntry(before.head, head)) {
        this.#noteWhollyCommitted(path, before);
        continue;
      }
      const skims = (isLate || candidate.isSurplus === true) && (!before || before.unkept === true);
      const file = this.#tryOn(path, () => this.#readWhole(candidate, skims));
      const sighting = file && this.#sightingOf(candidate, file, skims);
      if (!sighting) continue;
      sightings.push(sighting);
      if (head && !sighting.headLines) wanted.push({ path, entry: head, file });
    }
    // One question to git for the whole batch, in place of one for each version.
    record.folder.cipher.filterOf(sightings.flatMap(({ path, file }) => (file.content ? path : [])));
    const fetched = linesOfEntries(record, wanted);
    // Asking git costs a process, so an edit of a file whose HEAD is known leaves that to the next look at the whole copy.
    const doubtful = sightings.flatMap(({ path, file, isReported }) => {
      const lines = isReported ? undefined : fetched.get(path);
      return lines && !sameLines(lines, file.lines) ? path : [];
    });
    const unreported = unreportedAmong(record.repository.top, doubtful, record.gitOptions);
    for (const draft of sightings) {
      const { path } = draft;
      const sighting = { ...draft, headLines: draft.headLines ?? fetched.get(path) ?? [] };
      if (unreported.has(path)) forgetChange(record, path);
      else this.#tryOn(path, () => this.#update(draft.headLines ? sighting : inOneForm(sighting), draft.candidate));
    }
  }

  /** Most programs empty a file before they write it. Seen in between, all its lines would count as lost, so it is left for later. */
  #readWhole({ path, head, before }: Candidate, skims: boolean): WorkingFile | undefined {
    const file = readFile(this.#record, path, head, skims);
    if (file.content?.length !== 0) return file;
    const age = Date.now() - (file.stats?.ctimeMs ?? 0);
    if (age < LONGEST_WRITE_MS && this.#evidence.isBeingWritten(path)) return undefined;
    if (age >= UNFORESEEN_WRITE_MS || !before?.file?.size || !this.#evidence.isCommandRunning) return file;
    if (!this.#evidence.isLastLook) return undefined;
    // The call that ends now may have emptied it for good, and must be told in this hook.
    if (!this.#hasPaused) pause(REREAD_AFTER_MS);
    this.#hasPaused = true;
    return readFile(this.#record, path, head, skims);
  }

  /** A new file that is not read has no lines to follow, only an author. */
  #noteSurplus(path: string, stats: Stats): void {
    const record = this.#record;
    const { authors, by } = this.#evidence.writerOf(path);
    const file = fileOf(record, stats);
    const added = record.stamp(authors, stats.ctimeMs);
    this.#evidence.noteChange(path, by);
    const weave = file.lines.map((text) => ({ text, added }));
    const reason = enter(record, { path, file, weave, by, inCrowd: true });
    logWrite(record, { path, weave, by });
    if (reason) append(this.#unkept, reason, path);
  }

  /** HEAD now has the file just as it was last seen, so it need not be read or compared. */
  #noteWhollyCommitted(path: string, before: ChangedFile): void {
    const weave = this.#record.weaveOf(before);
    const lines = weave?.filter(markOf) ?? [];
    const event = { path, before, how: "committed" as const, ...this.#evidence.committers() };
    this.#removals.add(lossesOf(this.#record, event, weave, lines), { isDeleted: false });
    enter(this.#record, { path, file: { lines: [] }, weave: [], by: event.by });
  }

  /** `undefined` if it turns out unchanged. HEAD's lines are filled in where git need not be asked for them. */
  #sightingOf(candidate: Candidate, file: WorkingFile, skims: boolean): Draft | undefined {
    const record = this.#record;
    const { path, before, head, seemsClean } = candidate;
    const isSame = before !== undefined && (candidate.isUntouched || sameEntry(before.file, file.info));
    const hasSameHead = before !== undefined && sameEntry(before.head, head);
    const knowsHead = hasSameHead && before.checked && !seemsClean;
    if (isSame && knowsHead && !wantsKeeping(record, candidate) && !this.#outputs.isRewritten({ path, before, file })) {
      if (file.signature) record.state.files.set(path, { ...before, signature: file.signature });
      return undefined;
    }
    const earlier = before && record.weaveOf(before, sameEntry(before.file, file.info) ? file.lines : undefined);
    if (before && !earlier && !before.unkept && !record.folder.cipher.isLockedOut) record.folder.reportDamage();
    let lines = before ? undefined : this.#evidence.headFileOf(path)?.lines;
    if (earlier && knowsHead) lines = headLines(earlier);
    const last = earlier ? fileLines(earlier) : lines;
    // Git's conversions may make HEAD's lines look otherwise beside this file than beside the last.
    if (last && file.info && (last.length === 0 || mixEndings([...last, ...file.lines]))) lines = undefined;
    if (skims && head) lines = linesOf(head.mode, head.blob);
    return { path, before, earlier, head, headLines: lines, file, isSame, isReported: candidate.isReported, candidate };
  }

  #update(sighting: Sighting, { inCrowd }: Candidate): void {
    const record = this.#record;
    const { path, head, file, before, headLines: lines } = sighting;
    if (!before && sameLines(lines, file.lines)) {
      if (!head || file.content) record.cleanFiles.set(path, { entry: head, lines });
      return;
    }
    const isWritten = !sighting.isSame || this.#outputs.isRewritten(sighting);
    const proof = isWritten ? this.#outputs.noteChange(sighting) : undefined;
    const followed = follow(
      { record, evidence: this.#evidence, removals: this.#removals, versions: this.#versions },
      { ...sighting, isOutput: proof !== undefined },
    );
    if (!sighting.isSame) this.#evidence.noteChange(path, followed.by);
    if (proof) Object.assign(followed, { weave: asOutput(followed.weave, proof), by: [proof.latest.actor] });
    const reason = enter(record, { path, head, file, inCrowd, ...followed });
    if (!sighting.isSame) logWrite(record, { path, head, before, ...followed });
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

function* batchesOf(candidates: Candidate[]): Generator<Candidate[]> {
  let batch: Candidate[] = [];
  let bytes = 0;
  for (const candidate of candidates) {
    batch.push(candidate);
    bytes += candidate.size ?? 0;
    if (batch.length < BATCH_FILES && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  yield batch;
}
