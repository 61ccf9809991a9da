/** A call that had to be approved runs long after its hook. What changed before it began is not its doing. */
import { dirname, join } from "node:path";
import type { Repository } from "../git/repository.js";
import { awaitsApproval } from "../sessions/needs.js";
import { isWithin, statOf } from "../workspace/stat.js";
import type { OpenCall } from "./model.js";

/** From the end of a tool until the hook after it has checked in. */
const REPORTED_WITHIN_MS = 300;

/** A call that was approved and has just ended looks as if it still waited, until its next hook comes. So it is asked twice. */
export function stillWaiting(repository: Repository, calls: OpenCall[]): OpenCall[] {
  const waiting = calls.filter((call) => awaitsApproval(repository, call));
  if (waiting.length > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, REPORTED_WITHIN_MS);
  return waiting.filter((call) => awaitsApproval(repository, call));
}

/** False for a file that is gone, since nothing shows when it went. */
export function changedBefore({ top }: Repository, path: string, time: number): boolean {
  const file = join(top, path);
  if (!((statOf(file, { follow: false })?.ctimeMs ?? time) < time)) return false;
  // A file keeps its times when its folder is moved. The folder's ctime then rises alone.
  for (let folder = dirname(file); folder !== top && isWithin(folder, top); folder = dirname(folder)) {
    const { ctimeMs = 0, mtimeMs = 0 } = statOf(folder) ?? {};
    if (ctimeMs >= time && ctimeMs > mtimeMs) return false;
  }
  return true;
}
