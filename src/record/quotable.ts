/** Which lines may be quoted of text that comes from git, and so bears no marks: a commit's, or one side's in a merge. */
import { isQuotable, readable } from "../authorship/describe.js";
import { isText } from "../authorship/lines.js";
import { lossesAt } from "./losses.js";
import type { OpenRecord } from "./open-record.js";

/** Each earlier version costs a read. */
const MOST_COMMITS = 10;

/** The quotable lines of a file, uncommitted or lately committed, without their endings. */
export function quotableLines(record: OpenRecord, path: string): Set<string> {
  const committed = lossesAt(record, path, "committed").slice(-MOST_COMMITS);
  const snapshots = [record.state.files.get(path), ...committed.map(({ before }) => before)];
  const lines = snapshots.flatMap((snapshot) => (snapshot && record.weaveOf(snapshot)) ?? []);
  return new Set(lines.filter((line) => isQuotable(line) && isText(line.text)).map(readable));
}
