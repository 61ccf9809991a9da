import type { Expiring, ExpiringTable } from "../../core/expiring.js";
import { ROOT_KEY } from "../../core/keys.js";
import type { Target } from "../../core/model.js";
import type { View } from "../../store/store.js";

/** From a table of memos that is keyed by file: the one for this file, or those under this folder. */
export function memosTouched<T extends Expiring>(
  memos: ExpiringTable<T>,
  view: View,
  { key, path }: Target,
  now: number,
): [key: string, memo: T][] {
  if (path.endsWith("/")) return memos.scan(view, key === ROOT_KEY ? "" : `${key}/`, now);
  const memo = memos.get(view, key, now);
  return memo ? [[key, memo]] : [];
}
