/**
 * Follows one file from its last weave to its present lines, and so decides whose each line is.
 *
 * 1. Start from its last weave; or from that of the file which was moved here; or from HEAD.
 * 2. If HEAD has taken in some authors' shares, those are no longer changes. If it changed in any other way, compare
 *    afresh, and look for the old marks among the new.
 * 3. Credit each edit tool with what its input gives, and the rest to whoever the open calls point to.
 * 4. Give lines that had left the file, and are back, to their first authors. So too a version that a person rewinds to.
 */

import { dirname, join } from "node:path";
import { afterMove, committedAmong, committedShare, recognise } from "../../authorship/carry.js";
import { withoutCorrected } from "../../authorship/corrections.js";
import { reusesUnquotable } from "../../authorship/describe.js";
import { applyEdit, isAsEdited } from "../../authorship/edit.js";
import { mayShow, wasMade } from "../../authorship/edit-traces.js";
import { languageOf } from "../../authorship/layout/languages.js";
import { linesOf, sameLines, textOf } from "../../authorship/lines.js";
import {
  afterCommit,
  fileLines,
  headLines,
  type Line,
  markOf,
  type Stamp,
  unionOf,
  unmarked,
  type Weave,
} from "../../authorship/weave.js";
import { applyWrite, type Write, weaveOf } from "../../authorship/write.js";
import { OUTSIDE } from "../../core/actors.js";
import { sameEntry } from "../../git/objects.js";
import { statOf } from "../../workspace/stat.js";
import { isOwnDoing } from "../accidents.js";
import type { Evidence, Writer } from "../evidence.js";
import { endIfWrittenAgain, type Loss, lossesAt, lossesOf, lostLines, withdraw } from "../losses.js";
import { jointStamp, type OpenRecord } from "../open-record.js";
import type { ChangedFile, TreeEntry } from "../storage/state.js";
import type { WorkingFile } from "../working-file.js";
import { causeOf } from "./causes.js";
import type { EarlierVersions } from "./earlier-versions.js";
import type { Removals } from "./removals.js";
import { lossesFrom, withReturns } from "./returns.js";
import { uncommittedAgain } from "./uncommitted.js";

export interface Sighting {
  path: string;
  /** Its entry in the record, and the weave of that if it was kept. */
  before?: ChangedFile;
  earlier?: Weave;
  head?: TreeEntry;
  headLines: string[];
  file: WorkingFile;
  /** The file is as it was, and only HEAD may have changed. */
  isSame: boolean;
  /** The command that wrote it before has written it again. */
  isOutput?: boolean;
}

export interface Followed {
  weave: Weave;
  by: string[];
  from?: string;
  movedFrom?: string;
}

/** What the files of one scan share. */
export interface ScanContext {
  record: OpenRecord;
  evidence: Evidence;
  removals: Removals;
  versions: EarlierVersions;
}

export function follow(context: ScanContext, sighting: Sighting): Followed {
  return new Follower(context, sighting).follow();
}

class Follower {
  readonly #record: OpenRecord;
  readonly #evidence: Evidence;
  readonly #removals: Removals;
  readonly #versions: EarlierVersions;
  readonly #seen: Sighting;
  #weave: Weave;
  #by: string[] = [OUTSIDE];
  /** The stamps of the edits that were found. */
  readonly #edits: Stamp[] = [];

  constructor({ record, evidence, removals, versions }: ScanContext, sighting: Sighting) {
    this.#record = record;
    this.#evidence = evidence;
    this.#removals = removals;
    this.#versions = versions;
    this.#seen = sighting;
    this.#weave = sighting.earlier ?? unmarked(sighting.headLines);
  }

  follow(): Followed {
    const { path, before, earlier, head, file } = this.#seen;
    if (before && !earlier) return this.#withoutWeave(before);
    if (!file.info && !before && head) this.#removals.noteCleanDeletion(path, head);

    // Where a move is discarded, both of its halves are lost. To restore only the deletion would leave no file at all.
    const isPutBack = before && !before.file && sameEntry(before.head, head) && sameEntry(file.info, head);
    const isArrival = file.info !== undefined && !this.#seen.isSame && !isPutBack;
    const source = isArrival ? this.#removals.takeSource(path, file, !before?.file) : undefined;
    const isTransplanted = source?.weave !== undefined && !before && !head;
    if (source?.weave && isTransplanted) {
      this.#weave = afterMove(source.weave, this.#stamp(this.#evidence.writerOf(path).authors));
    }
    const unknown = this.#followHead() ? this.#followWrites() : this.#compareAfresh();
    if (source?.weave) {
      if (unknown && !isTransplanted) this.#weave = recognise(this.#weave, unknown, source.weave, true).weave;
      this.#removals.noteArrival(source, file.lines);
    }
    for (const stamp of this.#edits) this.#welcomeBack(stamp, ["edit"]);
    if (unknown) this.#welcomeBack(unknown, this.#evidence.writerOf(path).how);
    if (!this.#seen.isSame) endIfWrittenAgain(this.#record, path, this.#weave);
    return { weave: this.#weave, by: this.#by, from: source?.origin, movedFrom: source?.path };
  }

  /** Its last version was not kept, so no line can be told from another. */
  #withoutWeave(before: ChangedFile): Followed {
    const { path, head, headLines: base, file, isSame } = this.#seen;
    const edits = isSame ? [] : this.#evidence.editsOf(path);
    const editors = unionOf([edits.map(({ actor }) => actor)]);
    const isEdited = edits.length > 0 && edits.every(({ hasRun }) => hasRun);
    const writer: Writer = isEdited
      ? { authors: editors, by: editors, how: ["edit"] }
      : this.#evidence.writerOf(path, editors);
    const earlier = jointStamp(before);
    const stamp = isSame ? earlier : this.#stamp(unionOf([earlier.authors, writer.authors]));
    if (sameLines(base, file.lines) || (!file.info && !isSame)) {
      if (isSame || !sameEntry(before.head, head)) this.#noteCommitted([]);
      else this.#noteLost([], writer);
    }
    return { weave: weaveOf(base, file.lines, stamp), by: writer.by };
  }

  /** Whether the weave now stands on the present HEAD. */
  #followHead(): boolean {
    const { before, earlier, head, headLines: base } = this.#seen;
    if (!before || !earlier || sameLines(base, headLines(earlier))) return true;
    // Git calls a file unchanged if it differs only in what a filter takes out.
    if (sameEntry(before.head, head)) return false;
    const picks = committedShare(earlier, base, this.#evidence.committers().by);
    if (!picks) return false;
    this.#weave = afterCommit(earlier, picks);
    this.#noteCommitted(earlier.filter((line) => [line.added, line.removed].some((mark) => mark && picks(mark))));
    return true;
  }

  #compareAfresh(): Stamp {
    const { path, before, earlier = [], head, headLines: base, file } = this.#seen;
    const writer = this.#evidence.writerOf(path);
    // Git may have left lines here that the command never wrote, as `reset --soft` does.
    const unknown = this.#stamp([...writer.authors, OUTSIDE]);
    const fresh = weaveOf(base, file.lines, unknown);
    const isSameHead = sameEntry(before?.head, head);
    const { rest, returned } =
      isSameHead || sameLines(base, file.lines)
        ? { rest: earlier, returned: [] }
        : uncommittedAgain(this.#record, { path, head, unknown }, earlier, base);
    const earlierLinesOf = (agent: string): Set<string> => this.#versions.linesOf(path, agent);
    const { weave, found } = recognise(fresh, unknown, rest, true, { earlierLinesOf });
    const missing = without(rest.filter(markOf), found);
    const committed = isSameHead ? [] : committedAmong(missing, weaveOf(headLines(earlier), base, unknown));
    this.#noteCommitted(committed);
    // A line that is still in the file, and no longer differs from HEAD, is not lost.
    if (!this.#seen.isSame) this.#noteLost(without(missing, committed), writer);
    [this.#weave, this.#by] = [recognise(weave, unknown, returned, true).weave, writer.by];
    return unknown;
  }

  /** Gives the stamp of the lines that no edit tool's input explains, if there may be any. */
  #followWrites(): Stamp | undefined {
    const { path, before, head, headLines: base, file } = this.#seen;
    const editors = sameLines(fileLines(this.#weave), file.lines) ? [] : this.#followEdits();
    if (!editors) return undefined;
    const writer = this.#evidence.writerOf(path, editors);
    const stamp = this.#stamp(writer.authors);
    const earlierLinesOf = (agent: string): Set<string> => this.#versions.linesOf(path, agent);
    // A command that changes a clean file may only be making the same output as an earlier one.
    const mayBePerson = before ? writer.how.length === 0 : writer.authors.join() === OUTSIDE;
    const mayRewind = mayBePerson && !sameLines(fileLines(this.#weave), file.lines);
    const rewound = mayRewind && file.info && this.#versions.weaveOf(path, head, file.info);
    if (rewound && sameLines(headLines(rewound), base)) {
      // Going back over another's rewording can look like a correction, but it takes that line away.
      const write = { stamp: this.#record.stamp([], 0), language: languageOf(path) };
      this.#noteLost(withoutCorrected(applyWrite(this.#weave, file.lines, write).lost, this.#weave, rewound), writer);
      withdraw(this.#record, path, lossesFrom(lossesAt(this.#record, path), head, file.info));
      [this.#weave, this.#by] = [rewound, writer.by];
    } else this.#write(file.lines, { stamp, earlierLinesOf }, writer);
    return stamp;
  }

  /** Gives the callers whose edit may explain what is left, or `undefined` if nothing is left. */
  #followEdits(): string[] | undefined {
    const { path, file } = this.#seen;
    // No edit deletes its file.
    if (!file.info) return [];
    const editors: string[] = [];
    for (const { actor, edit, hasRun, markDone } of this.#evidence.editsOf(path)) {
      const present = fileLines(this.#weave);
      const edited = edit && file.content && applyEdit(textOf(present), edit);
      const writer: Writer = { authors: [actor], by: [actor], how: ["edit"] };
      const write = (lines: string[]): void => {
        const stamp = this.#stamp([actor]);
        this.#write(lines, { stamp, struck: edited ? edited.struck : [] }, writer);
        this.#edits.push(stamp);
        markDone();
      };
      // A file that has no lines cannot be checked against the input.
      if (edited && file.content ? isAsEdited(edited, file.content, hasRun) : file.info.opaque && hasRun) {
        write(file.lines);
        return undefined;
      }
      const expected = edited && !file.info.opaque && linesOf(file.info.mode, "", edited.content);
      if (expected && wasMade(present, expected, file.lines, languageOf(path), hasRun)) write(expected);
      else if (expected ? mayShow(this.#weave, expected, file.lines, hasRun) : !edited || hasRun) editors.push(actor);
    }
    return editors;
  }

  #write(lines: string[], write: Write, writer: Writer): void {
    const { weave, lost } = applyWrite(this.#weave, lines, { ...write, language: languageOf(this.#seen.path) });
    const { stamp } = write;
    if (!stamp.authors.includes(OUTSIDE) && reusesUnquotable({ weave, lost }, stamp)) stamp.copied = true;
    [this.#weave, this.#by] = [weave, writer.by];
    this.#noteLost(lost, writer, write.struck !== undefined);
  }

  #welcomeBack(unknown: Stamp, how: Writer["how"]): void {
    const { path, before, head, file } = this.#seen;
    this.#weave = withReturns(this.#record, { path, head, file: file.info, weave: this.#weave, unknown }, how, before);
  }

  #noteCommitted(lines: Line[]): void {
    this.#note(lines, { how: "committed", ...this.#evidence.committers() });
  }

  #noteLost(lines: Line[], { by, how }: Writer, isQuoted = false): void {
    const { before, head, headLines: base, file } = this.#seen;
    const isClean = sameLines(base, file.lines);
    const discards = !file.info || how.includes("discard") || (isClean && !how.includes("edit"));
    const cleanAfter = sameEntry(before?.head, head) ? "head" : undefined;
    this.#note(lines, {
      how: isQuoted ? "edited" : how.includes("stash") ? "stashed" : discards ? "discarded" : "overwritten",
      by,
      foreseen: how.length > 0,
      after: isClean ? cleanAfter : (file.info ?? "none"),
    });
  }

  #note(lines: Line[], event: Pick<Loss, "by" | "how" | "foreseen" | "after">): void {
    const { path, before, earlier, file } = this.#seen;
    if (!before || (earlier && lines.length === 0) || (before.isRenamed && !file.info)) return;
    const wentAt = file.stats?.ctimeMs ?? statOf(dirname(join(this.#record.repository.top, path)))?.mtimeMs;
    const losses = lossesOf(this.#record, { path, before, wentAt, ...event }, earlier, lines);
    for (const loss of /overwritten|discarded/.test(event.how) ? losses : []) {
      // A command that was denied stays open for a while, and must not make a person's accident look like its agent's doing.
      if (!loss.foreseen && isOwnDoing(loss) && this.#evidence.hadGoneOn(loss.authors.join(), path))
        loss.by = [OUTSIDE];
      const wasThere = (text: string): boolean =>
        before.tallies.some(({ authors }) => this.#versions.linesOf(path, authors.join()).has(text));
      if (this.#seen.isOutput) loss.cause = "own output";
      else if (earlier && !isOwnDoing(loss))
        loss.cause = causeOf(earlier, lostLines(loss, earlier), file.lines, wasThere);
    }
    this.#removals.add(losses, { isDeleted: !file.info, from: before.from });
  }

  #stamp(authors: string[]): Stamp {
    const stamp = this.#record.stamp(authors, this.#seen.file.stats?.ctimeMs ?? this.#record.now);
    return this.#evidence.isCopiedTo(this.#seen.path) ? { ...stamp, copied: true } : stamp;
  }
}

function without(lines: Line[], others: Line[]): Line[] {
  const excluded = new Set(others);
  return lines.filter((line) => !excluded.has(line));
}
