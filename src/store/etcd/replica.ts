import { Damaged, type Entry, FORMAT, Listeners, seqAfter } from "../store.js";
import { Table } from "../table.js";
import type { Cluster } from "./cluster.js";
import { damaged, type Head, type Layout, numbered, type Position, parseVersioned } from "./layout.js";
import { Log } from "./log.js";
import { Snapshots } from "./snapshots.js";
import { found, get, only, type Pair, type TxnReply, under } from "./wire.js";

const ENTRIES_PER_PAGE = 500;

/** What etcd held at one moment, from some position in the log on. */
export interface News {
  revision: number;
  head: Head | undefined;
  entries: Pair[];
  queue: Pair[];
}

/** One process's copy of the state: the snapshot with the log played over it. It never reads an old revision. */
export class Replica {
  table = new Table();
  /** The head that `table` stands at. `undefined` until something is committed. */
  head: Head | undefined;
  /** The revision of etcd at which that was last seen to be the head; 0 before the first look. */
  revision = 0;
  readonly log: Log;
  readonly snapshots: Snapshots;
  readonly listeners = new Listeners();
  readonly #cluster: Cluster;
  readonly #layout: Layout;

  constructor(cluster: Cluster, layout: Layout) {
    this.#cluster = cluster;
    this.#layout = layout;
    this.log = new Log(cluster, layout);
    this.snapshots = new Snapshots(cluster, layout);
  }

  get needsMigration(): boolean {
    return this.head !== undefined && this.head.format < FORMAT;
  }

  /** The operations that ask what has happened since `position`. Give their reply to `newsIn`. */
  questions(position: Position | undefined = this.head): object[] {
    const { head, log, queue } = this.#layout;
    const entries = position ? get(under(log, numbered(log, position.next)), ENTRIES_PER_PAGE) : get(under(log), 1);
    return [get(only(head)), get(under(queue)), entries];
  }

  /** Brings the table up to the news, or further. Returns the last news that it read. */
  async catchUp(news: News): Promise<News> {
    const known = this.head;
    if (known && (news.head?.origin !== known.origin || news.head.next < known.next)) {
      throw new Error(
        `etcd has lost claims of ${this.#layout.root} that this server has seen. Restart the server to go on without them`,
      );
    }
    if (!news.head && news.entries.length > 0) throw damaged(this.#layout.head);
    let last = news;
    try {
      if (known) last = await this.#play(this.table, known, news, (entry, at) => this.#passed(entry, at));
      else if (news.head) last = await this.#load(news.head);
    } catch (error) {
      // Most likely the log was trimmed while this process was away. Real damage fails the load too.
      if (!(error instanceof Damaged && known)) throw error;
      last = await this.#load(known);
    }
    this.head = last.head;
    this.revision = last.revision;
    return last;
  }

  /** Takes in this process's own commit, whose changes are in the table already. */
  adopt(entry: Entry, head: Head, revision: number): void {
    this.head = head;
    this.revision = revision;
    this.listeners.announce(entry);
  }

  async #load({ origin }: Head): Promise<News> {
    for (let mark = await this.snapshots.latest(); ; ) {
      try {
        const table = mark ? await this.snapshots.load(mark) : new Table();
        const start = { next: mark?.next ?? origin, commit: mark?.commit ?? "" };
        const last = await this.#play(table, start, await this.#ask(start));
        this.table = table;
        this.listeners.announce("gap");
        return last;
      } catch (error) {
        const newer = error instanceof Damaged ? await this.snapshots.latest() : mark;
        if (newer?.commit === mark?.commit) throw error;
        mark = newer;
      }
    }
  }

  /** Each entry names the one before it, so none can be missed or come from another log. */
  async #play(
    table: Table,
    start: Position,
    first: News,
    onEntry?: (entry: Entry, at: Position) => void,
  ): Promise<News> {
    let at = start;
    for (let news = first; ; news = await this.#ask(at)) {
      for (const pair of news.entries) {
        const entry = await this.log.decode(pair);
        if (entry.after !== at.commit) throw damaged(numbered(this.#layout.log, at.next));
        table.apply(entry.changes);
        at = { next: seqAfter(entry), commit: entry.id };
        onEntry?.(entry, at);
      }
      if (at.commit === news.head?.commit) return news;
      if (news.entries.length === 0) throw damaged(numbered(this.#layout.log, at.next));
    }
  }

  /** Keeps `head` true to the table, should catching up fail halfway. */
  #passed(entry: Entry, at: Position): void {
    this.head = { ...(this.head as Head), ...at };
    this.listeners.announce(entry);
  }

  async #ask(position: Position): Promise<News> {
    return newsIn(await this.#cluster.txn({ success: this.questions(position) }));
  }
}

export function newsIn(reply: TxnReply): News {
  const [[head] = [], queue = [], entries = []] = found(reply);
  return { revision: Number(reply.header.revision), head: parseVersioned(head), entries, queue };
}
