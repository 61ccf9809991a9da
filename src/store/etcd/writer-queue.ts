import { randomUUID } from "node:crypto";
import type { Layout } from "./layout.js";
import { isAbsent, isCreatedSince, only, type Pair, put, remove, under } from "./wire.js";

const STARVING_MS = 50;
/** A server that has been in the queue this long is taken for dead or frozen. */
const LONGEST_STAY_MS = 2000;

/**
 * Servers race for the head, and one that is slower or further away could lose for ever. So a server that keeps losing
 * joins a queue, and nobody commits ahead of it. This is about fairness only: no guarantee rests on it.
 */
export class WriterQueue {
  readonly #folder: string;
  readonly #ownKey: string;
  /** When this process first saw each entry that is ahead of it, by its revision. */
  #ahead = new Map<number, { key: string; seenAt: number }>();
  /** The revision at which it joined. */
  #joinedAt: number | undefined;

  constructor({ queue }: Layout) {
    this.#folder = queue;
    this.#ownKey = queue + randomUUID();
  }

  get isJoined(): boolean {
    return this.#joinedAt !== undefined;
  }

  get isFirst(): boolean {
    return this.#ahead.size === 0;
  }

  /** Whether a writer that has been trying for this long should stop racing. */
  shouldJoin(tryingMs: number): boolean {
    return !this.isJoined && tryingMs > STARVING_MS;
  }

  /** The comparison that holds while nobody is ahead. */
  nobodyAhead(): object {
    return this.#joinedAt ? isCreatedSince(under(this.#folder), this.#joinedAt) : isAbsent(under(this.#folder));
  }

  join(): object[] {
    return [put(this.#ownKey, "")];
  }

  leave(): object[] {
    return this.isJoined ? [remove(only(this.#ownKey))] : [];
  }

  evictOverdue(): object[] {
    const overdue = [...this.#ahead.values()].filter(({ seenAt }) => performance.now() - seenAt > LONGEST_STAY_MS);
    return overdue.map(({ key }) => remove(only(key)));
  }

  /** Takes in the queue as etcd last showed it. */
  see(entries: Pair[]): void {
    this.#joinedAt = entries.find(({ key }) => key === this.#ownKey)?.created;
    const ahead = entries.filter(({ created }) => created < (this.#joinedAt ?? Number.POSITIVE_INFINITY));
    this.#ahead = new Map(
      ahead.map(({ key, created }) => [created, this.#ahead.get(created) ?? { key, seenAt: performance.now() }]),
    );
  }
}
