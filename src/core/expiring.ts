/**
 * Records that expire by themselves. Each is also listed under the hour in which it expires, so that deleting them
 * costs by what is due, and not by how many there are.
 */

import type { Draft, View } from "../store/store.js";
import { countersOf, updateCounters } from "./counters.js";

const PREFIX = "memo/";
/** `due/HOUR/KEY` lists a record that has expired when that hour begins. */
export const DUE_PREFIX = "due/";
/** The hours that list anything, in order. */
const HOURS_KEY = `${DUE_PREFIX}hours`;
const HOUR_MS = 3_600_000;
/** No command pays for more than this many deletions. The next one goes on. */
const MOST_DELETED = 500;

/** A record that expires at `until`, in milliseconds. `Number.MAX_SAFE_INTEGER` is never. */
export interface Expiring {
  until: number;
}

/** A named table of expiring records. The sweep deletes them, so nothing kept this way grows for ever. */
export class ExpiringTable<T extends Expiring> {
  readonly #prefix: string;

  constructor(name: string) {
    this.#prefix = `${PREFIX}${name}/`;
  }

  get(view: View, key: string, now: number): T | undefined {
    const record = view.get(this.#prefix + key) as T | undefined;
    return record && record.until > now ? record : undefined;
  }

  /** Those whose key starts with `prefix`, which is empty or ends in `/`. */
  scan(view: View, prefix: string, now: number): [key: string, record: T][] {
    return (view.scan(this.#prefix + prefix) as [string, T][])
      .filter(([, record]) => record.until > now)
      .map(([key, record]) => [key.slice(this.#prefix.length), record]);
  }

  /** `null` deletes. A key never ends in `/`. */
  put(draft: Draft, key: string, record: T | null): void {
    const stored = this.#prefix + key;
    const [before, after] = [hourOf(draft.get(stored) as T | undefined), hourOf(record)];
    draft.put(stored, record);
    if (before === after) return;
    if (before !== undefined) draft.put(dueKey(before, stored), null);
    if (after !== undefined) listAsDue(draft, after, stored);
  }
}

export function deleteExpiredRecords(draft: Draft, now: number): void {
  if (now < (countersOf(draft).cleanUpAt ?? Number.POSITIVE_INFINITY)) return;
  let allowance = MOST_DELETED;
  const hours = hoursOf(draft).filter((hour) => {
    if (hour * HOUR_MS > now || allowance <= 0) return true;
    const prefix = `${DUE_PREFIX}${hour}/`;
    const due = draft.scan(prefix);
    for (const [entry] of due.slice(0, allowance)) {
      const key = PREFIX + decodeURIComponent(entry.slice(prefix.length));
      if (hourOf(draft.get(key) as Expiring | undefined) === hour) draft.put(key, null);
      draft.put(entry, null);
    }
    allowance -= due.length;
    return allowance < 0;
  });
  saveHours(draft, hours);
}

/** For records that came from elsewhere: deletes those that have expired, and lists the others as due. */
export function indexExpiringRecords(draft: Draft, now: number): void {
  for (const [key, record] of draft.scan(PREFIX) as [string, Expiring][]) {
    const hour = hourOf(record);
    if (record.until <= now) draft.put(key, null);
    else if (hour !== undefined) listAsDue(draft, hour, key);
  }
}

function listAsDue(draft: Draft, hour: number, key: string): void {
  draft.put(dueKey(hour, key), 1);
  const hours = hoursOf(draft);
  if (!hours.includes(hour))
    saveHours(
      draft,
      [...hours, hour].sort((a, b) => a - b),
    );
}

function hourOf(record: Expiring | null | undefined): number | undefined {
  return record && record.until < Number.MAX_SAFE_INTEGER ? Math.ceil(record.until / HOUR_MS) : undefined;
}

function dueKey(hour: number, key: string): string {
  return `${DUE_PREFIX}${hour}/${encodeURIComponent(key.slice(PREFIX.length))}`;
}

function hoursOf(view: View): number[] {
  return (view.get(HOURS_KEY) as number[] | undefined) ?? [];
}

function saveHours(draft: Draft, hours: number[]): void {
  const [first] = hours;
  draft.put(HOURS_KEY, first === undefined ? null : hours);
  updateCounters(draft, { cleanUpAt: first === undefined ? undefined : first * HOUR_MS });
}
