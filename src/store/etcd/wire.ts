/** The part of etcd's JSON gateway that kiwi uses. Bytes travel as base64 and 64-bit numbers as text; zeros are left out. */

export interface KeyRange {
  key: string;
  /** The first key past the range. Without it, the range is the one key. */
  range_end?: string;
}

export interface Txn {
  compare?: object[];
  success?: object[];
  failure?: object[];
}

export interface TxnReply {
  header: { revision: string };
  succeeded?: boolean;
  responses?: { response_range?: RangeReply }[];
}

export interface RangeReply {
  kvs?: { key: string; value?: string; create_revision: string }[];
}

export interface Pair {
  key: string;
  value: Buffer;
  /** The revision at which the key was made. */
  created: number;
}

export function only(key: string): KeyRange {
  return { key: base64(key) };
}

export function between(first: string, past: string): KeyRange {
  return { key: base64(first), range_end: base64(past) };
}

/** The keys in a folder, which ends in `/`, from `first` on. */
export function under(folder: string, first = folder): KeyRange {
  return between(first, pastFolder(folder));
}

/** All other keys of the cluster. The zero byte is the first key, and as an end it means no end. */
export function outside(folder: string): KeyRange[] {
  return [between("\0", folder), between(pastFolder(folder), "\0")];
}

export function get(range: KeyRange, limit?: number): object {
  return { request_range: { ...range, limit } };
}

/** Finds one key of the range, without its value. */
export function getAnyKey(range: KeyRange): object {
  return { request_range: { ...range, limit: 1, keys_only: true } };
}

export function put(key: string, value: string | Buffer): object {
  return { request_put: { key: base64(key), value: base64(value) } };
}

export function remove(range: KeyRange): object {
  return { request_delete_range: range };
}

export function isAbsent(range: KeyRange): object {
  return { ...range, target: "CREATE", result: "EQUAL", create_revision: 0 };
}

/** The range has keys, and none is older than this revision. */
export function isCreatedSince(range: KeyRange, revision: number): object {
  return { ...range, target: "CREATE", result: "GREATER", create_revision: revision - 1 };
}

/** The key holds this JSON, or is absent if that is `undefined`. */
export function hasValue(key: string, json: object | undefined): object {
  if (!json) return isAbsent(only(key));
  return { key: base64(key), target: "VALUE", result: "EQUAL", value: base64(JSON.stringify(json)) };
}

/** A comparison that always fails. */
export function never(key: string): object {
  return { key: base64(key), target: "CREATE", result: "LESS", create_revision: 0 };
}

export function rangesIfOnlyReads({ compare, success = [] }: Txn): object[] | undefined {
  const ranges = success.flatMap((operation) =>
    "request_range" in operation ? [operation.request_range as object] : [],
  );
  return !compare && ranges.length === success.length ? ranges : undefined;
}

/** What each `get` of a transaction found, in the order of the operations. */
export function found({ responses = [] }: TxnReply): Pair[][] {
  return responses.flatMap(({ response_range: range }) => {
    if (!range) return [];
    const pairs = (range.kvs ?? []).map(({ key, value = "", create_revision: created }) => ({
      key: Buffer.from(key, "base64").toString(),
      value: Buffer.from(value, "base64"),
      created: Number(created),
    }));
    return [pairs];
  });
}

function pastFolder(folder: string): string {
  return `${folder.slice(0, -1)}0`;
}

function base64(bytes: string | Buffer): string {
  return (typeof bytes === "string" ? Buffer.from(bytes) : bytes).toString("base64");
}
