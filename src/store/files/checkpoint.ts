/**
 * Starts the next segment after a sealed one. The keys that changed become a new run of the snapshot, merged with the
 * latest runs of about its size, so that runs stay few and each record is rewritten only a few times.
 * Placing the new segment is the one step that counts; a crash before it leaves the sealed segment to the next writer.
 */
import fs from "node:fs";
import { encodeFrame } from "./frames.js";
import { type Layout, namesIn, randomName } from "./layout.js";
import type { Replica } from "./replica.js";
import { encodeRun, type Line, Run, type RunInfo } from "./run.js";
import { type Header, type JournalEntry, segmentName, segmentNames } from "./segment.js";
import type { Staging } from "./staging.js";

/** Old segments are kept as history, up to both of these. */
const HISTORY_BYTES = 16 * 1024 * 1024;
const HISTORY_SEGMENTS = 128;
const ALWAYS_MERGED_BYTES = 128 * 1024;

export function checkpoint(layout: Layout, staging: Staging, replica: Replica): void {
  const { header } = replica.segment;
  const snapshot = [...header.snapshot];
  let lines = [...replica.changedKeys].map(
    (key): Line => [JSON.stringify(key), JSON.stringify(replica.table.get(key) ?? null)],
  );
  for (let last = snapshot.at(-1); last && isWorthMerging(last, lines); last = snapshot.at(-1)) {
    lines = linesOf(layout, last).concat(lines);
    snapshot.pop();
  }
  lines = latestByKey(lines).filter(([, value]) => value !== "null" || snapshot.length > 0);
  if (lines.length > 0) {
    const { info, content } = encodeRun(`${randomName()}.run`, lines);
    placeDurably(staging, layout.snapshot, info.name, content);
    snapshot.push(info);
  }
  startSegment(layout, staging, { ...header, seq: replica.nextSeq, snapshot });
  removeRunsExcept(layout, staging, snapshot);
  trimHistory(layout, staging);
}

export function startSegment(layout: Layout, staging: Staging, header: Header, ...entries: JournalEntry[]): void {
  placeDurably(staging, layout.journal, segmentName(header.seq), [header, ...entries].map(encodeFrame).join(""));
}

export function removeRunsExcept(layout: Layout, staging: Staging, kept: RunInfo[]): void {
  for (const name of namesIn(layout.snapshot, /^[0-9a-z]{10}\.run$/)) {
    if (!kept.some((run) => run.name === name)) staging.remove(layout.snapshot + name);
  }
}

function isWorthMerging(run: RunInfo, newer: Line[]): boolean {
  return run.bytes < ALWAYS_MERGED_BYTES || run.records <= 2 * newer.length;
}

function linesOf(layout: Layout, info: RunInfo): Line[] {
  const run = new Run(layout.snapshot, info);
  try {
    return [...run.everything()].flat();
  } finally {
    run.close();
  }
}

/** The sort is stable, so of the lines with one key the newest comes last. */
function latestByKey(oldestFirst: Line[]): Line[] {
  return oldestFirst
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .filter(([key], position, sorted) => key !== sorted[position + 1]?.[0]);
}

function placeDurably(staging: Staging, folder: string, name: string, content: string | Buffer): void {
  staging.place(staging.stage(content, { sync: true }), folder + name);
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  const fd = fs.openSync(folder, "r");
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function trimHistory(layout: Layout, staging: Staging): void {
  const names = segmentNames(layout);
  let bytes = 0;
  const kept = names.toReversed().findIndex((name, newer) => {
    const isPastLimit = bytes > HISTORY_BYTES || newer >= HISTORY_SEGMENTS;
    bytes += fs.statSync(layout.journal + name).size;
    return isPastLimit;
  });
  // Oldest first, so that a reader whose segment is still there can count on all later ones.
  for (const name of kept === -1 ? [] : names.slice(0, -kept)) staging.remove(layout.journal + name);
}
