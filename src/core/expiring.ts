import type { Draft, View } from "../store/store.js";

const PREFIX = "memo/";

/** A record that lapses by itself at `until`, in milliseconds. */
export interface Expiring {
  until: number;
}

/** A named table of lapsing records. The sweep deletes them, so nothing kept this way grows for ever. */
export class ExpiringTable<T extends Expiring> {
  readonly #prefix: string;

  constructor(name: string) {
    this.#prefix = `${PREFIX}${name}/`;
  }

  get(view: View, key: string, now: number): T | undefined {
    const memo = view.get(this.#prefix + key) as T | undefined;
    return memo && memo.until > now ? memo : undefined;
  }

  /** Those whose key starts with `prefix`, which is empty or ends in `/`. */
  scan(view: View, prefix: string, now: number): [key: string, memo: T][] {
    return (view.scan(this.#prefix + prefix) as [string, T][])
      .filter(([, memo]) => memo.until > now)
      .map(([key, memo]) => [key.slice(this.#prefix.length), memo]);
  }

  /** `null` deletes. A key never ends in `/`. */
  put(draft: Draft, key: string, memo: T | null): void {
    draft.put(this.#prefix + key, memo);
  }
}

export function deleteExpiredRecords(draft: Draft, now: number): void {
  for (const [key, memo] of draft.scan(PREFIX)) {
    if ((memo as Expiring).until <= now) draft.put(key, null);
  }
}
