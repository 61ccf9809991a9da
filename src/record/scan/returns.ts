/** Recognises lost lines when they come back, as from a stash or an editor's undo. */
import { recognise } from "../../authorship/carry.js";
import { isDistinctive } from "../../authorship/lines.js";
import { markOf, type Stamp, sameAuthors, type Weave } from "../../authorship/weave.js";
import { sameEntry } from "../../git/objects.js";
import { stashSignature } from "../../git/reflog.js";
import type { Writer } from "../evidence.js";
import { type Loss, lossesAt, lostLines, narrowed, withdraw } from "../losses.js";
import type { OpenRecord } from "../open-record.js";
import type { FileInfo, Snapshot, TreeEntry } from "../storage/state.js";

/** Each loss costs a read and a diff whenever its file changes, so a long file gets fewer. */
const MOST_RECOGNISED = { losses: 10, lines: 200_000 };

/** A file that has just been written. */
export interface Arrival {
  path: string;
  head?: TreeEntry;
  file?: FileInfo;
  weave: Weave;
  /** The stamp of its new lines, some of which may be lost ones that are back. */
  unknown: Stamp;
  /** An agent wrote it with a tool of its own, and not through git. */
  isTyped: boolean;
  /** There is a sign that git wrote it. */
  isByGit?: boolean;
}

/** Chooses the losses whose lines a write may have brought back. `before` is the file as the last scan saw it. */
export function withReturns(
  record: OpenRecord,
  written: Omit<Arrival, "isTyped" | "isByGit">,
  how: Writer["how"],
  before?: Snapshot,
): Weave {
  const { path, head } = written;
  const isTyped = how.length > 0 && !how.includes("git") && !how.includes("stash");
  const isUncommitted =
    (record.state.summary.headMoved || how.includes("git")) && !(before && sameEntry(before.head, head));
  // Lines that were committed, or thrown away by their own author, are new if someone writes them again.
  const mayReturn = ({ how: left, own, foreseen, returned }: Loss): boolean =>
    isTyped ? !own && !returned : !(own && foreseen) || left === "stashed";
  const committed = isUncommitted && !isTyped ? lossesAt(record, path, "committed") : [];
  const isByGit =
    !isTyped && (how.includes("git") || stashSignature(record.repository) !== record.state.summary.stashSignature);
  const arrival = { ...written, isTyped, isByGit };
  let weave = welcomeBack(record, arrival, [...committed, ...lossesAt(record, path).filter(mayReturn)]);
  if (!isByGit) return weave;
  // Worktrees share the stash.
  for (const other of record.others()) {
    const stashed = lossesAt(other, path).filter((each) => each.how === "stashed");
    weave = welcomeBack(other, { ...arrival, weave }, stashed);
  }
  return weave;
}

/** Gives lines that have come back to their authors, and withdraws their loss. `source` is the record that has it. */
export function welcomeBack(source: OpenRecord, arrival: Arrival, losses: Loss[]): Weave {
  const { path, head, file, unknown } = arrival;
  let { weave } = arrival;
  const hasUnknown = (): boolean => weave.some((line) => markOf(line) === unknown);
  if (losses.length === 0 || !hasUnknown()) return weave;

  // Anyone may remove the same lines again, so only added ones show that an agent has typed another's work back in.
  const mayBeBack = ({ before, authors }: Loss): boolean =>
    !arrival.isTyped ||
    before.tallies.some((each) => sameAuthors(each, { authors }) && (each.added > 0 || !each.removed));
  const candidates = losses
    .filter(mayBeBack)
    .sort((a, b) => a.at - b.at)
    .reverse();
  const same = lossesFrom(candidates, head, file);
  const asItWas = same[0] && source.weaveOf(same[0].before);
  if (asItWas) {
    withdraw(source, path, same);
    return asItWas;
  }
  const most = Math.min(MOST_RECOGNISED.losses, Math.ceil(MOST_RECOGNISED.lines / weave.length));
  for (const loss of candidates.slice(0, most)) {
    const earlier = hasUnknown() ? source.weaveOf(loss.before) : undefined;
    if (!earlier) continue;
    const lost = lostLines(loss, earlier);
    const isCarried = loss.how === "stashed" ? arrival.isByGit : !arrival.isTyped && loss.how === "committed";
    const recognised = recognise(weave, unknown, lost, false, { isCarried });
    if (!recognised.found.some(({ added }) => added || !arrival.isTyped)) continue;
    weave = recognised.weave;
    const found = new Set(recognised.found);
    const isMissed = lost.some((line) => !found.has(line) && line.added && isDistinctive(line.text));
    withdraw(source, path, [loss], isMissed ? narrowed(loss, earlier, (line) => !found.has(line))[0] : undefined);
  }
  return weave;
}

/** The losses that the file suffered when it was just as it is now. */
export function lossesFrom(losses: Loss[], head: TreeEntry | undefined, file: FileInfo | undefined): Loss[] {
  return losses.filter(({ before }) => sameEntry(before.head, head) && sameEntry(before.file, file));
}
