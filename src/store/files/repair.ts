/**
 * Starts a new generation of the state when the journal is missing or damaged, from all that is still known: what a
 * resident process remembers, what can be read of the snapshot and the journal, and the lease files.
 * Where the sources disagree, a claim is kept: one that comes back only lasts until it expires.
 */
import fs from "node:fs";
import { unavailable } from "../../core/errors.js";
import { Batch } from "../batch.js";
import { Damaged, type Draft, LEASE_PREFIX, seqAfter, type View } from "../store.js";
import { Table } from "../table.js";
import { removeRunsExcept, startSegment } from "./checkpoint.js";
import { type Layout, randomName } from "./layout.js";
import { leaseFileName, leaseFileNames } from "./lease-files.js";
import { readMark, writeMark } from "./mark.js";
import type { Replica } from "./replica.js";
import { FORMAT, readLeniently, segmentNames } from "./segment.js";
import { Snapshot } from "./snapshot.js";
import type { Staging } from "./staging.js";

/** Merges older records, and the contents of lease files, into a draft. Which lease wins is a rule, so it is passed in. */
export type Restore = (draft: Draft, older: View, leaseFiles: unknown[]) => void;

const RESTORED = "restored";

/** Brings back what `memory` knew into a newer generation, unless another process that knew as much has done so. */
export function restoreOnce(draft: Draft, memory: Replica, restore: Restore, leaseFiles: unknown[] = []): void {
  const done = draft.get(RESTORED) as { generation: string; seq: number } | undefined;
  if (done?.generation === memory.generation && done.seq >= memory.nextSeq) return;
  restore(draft, memory.table, leaseFiles);
  draft.put(RESTORED, { generation: memory.generation, seq: memory.nextSeq });
}

export function startGeneration(layout: Layout, staging: Staging, restore: Restore, memory?: Replica): void {
  layout.create();
  const oldSegments = segmentNames(layout);
  const { table, nextSeq, hasHeader } = salvageJournal(layout, oldSegments, memory);
  const leaseFiles = salvageLeaseFiles(layout, table, hasHeader);
  const draft = new Batch(new Table());
  if (memory) restoreOnce(draft, memory, restore, leaseFiles);
  else restore(draft, table, leaseFiles);

  // Numbers keep rising, so that readers of events can tell that they have missed some.
  const newestName = Number.parseInt(oldSegments.at(-1) ?? "0", 10);
  const seq = Math.max(Date.now() * 1000, nextSeq + 1, newestName + 1, readMark(layout) + 1);
  const header = { format: FORMAT, generation: randomName(), seq, snapshot: [] };
  // From here on, a writer that is still on the old journal finds that it ends before the mark.
  if (oldSegments.length > 0) writeMark(layout, seq);
  startSegment(layout, staging, header, { seq, by: staging.id, changes: draft.changes(), events: draft.events });
  for (const name of oldSegments) staging.remove(layout.journal + name);
  removeRunsExcept(layout, staging, []);
}

interface Salvage {
  table: Table;
  nextSeq: number;
  hasHeader: boolean;
}

function salvageJournal(layout: Layout, names: string[], memory?: Replica): Salvage {
  const segments = names.map((name) => readLeniently(layout.journal + name));
  const header = segments.findLast((segment) => segment.header)?.header;
  const table = memory?.table ?? new Table();
  for (const run of memory ? [] : (header?.snapshot ?? [])) {
    let snapshot: Snapshot | undefined;
    try {
      snapshot = new Snapshot(layout.snapshot, [run]);
      snapshot.load(table);
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
    } finally {
      snapshot?.close();
    }
  }
  let nextSeq = memory?.nextSeq ?? header?.seq ?? 0;
  for (const entry of segments.flatMap((segment) => segment.entries)) {
    if (entry.seq < nextSeq) continue;
    table.apply(entry.changes);
    nextSeq = seqAfter(entry);
  }
  return { table, nextSeq, hasHeader: segments.at(-1)?.header !== undefined };
}

function salvageLeaseFiles(layout: Layout, known: View, hasHeader: boolean): unknown[] {
  const knownNames = new Set(known.scan(LEASE_PREFIX).map(([key]) => leaseFileName(key)));
  return leaseFileNames(layout).flatMap((name) => {
    const text = fs.readFileSync(layout.leases + name, "utf8");
    const lease = parseLease(text);
    if (lease) return [lease];
    // A power cut leaves the files of its last moments empty, and the journal's header whole.
    if (knownNames.has(name) || (text === "" && hasHeader)) return [];
    throw unavailable(
      `both the journal and ${layout.leases}${name} are damaged, so its holder is unknown. ` +
        "Delete that file to give up the claim",
    );
  });
}

function parseLease(text: string): unknown {
  try {
    const lease = JSON.parse(text);
    const hasTexts = [lease.path, lease.claimed_by, lease.claimed_at].every((field) => typeof field === "string");
    return hasTexts && Number.isSafeInteger(lease.fence) && Date.parse(lease.expires_at) > 0 ? lease : undefined;
  } catch {
    return undefined;
  }
}
