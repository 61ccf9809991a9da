import { codeOf, inDoubt, unavailable } from "../../core/errors.js";
import { elapsedMs, sleep } from "../../sleep.js";
import type { Job } from "../batch.js";
import { Damaged } from "../store.js";
import type { Layout } from "./layout.js";
import { Lock } from "./lock.js";
import { touchMark } from "./mark.js";
import type { Reader } from "./reader.js";
import type { Restore } from "./repair.js";
import type { Replica } from "./replica.js";
import { Deposed, Staging } from "./staging.js";
import { type Committed, Turn, type TurnSetting } from "./turn.js";

/** A short segment keeps one-shot commands quick to start; a long one spares a busy server checkpoints. */
export const SEGMENT_BYTES = { atRest: 48 * 1024, busy: 2 * 1024 * 1024 };
/** How often a busy writer looks for others who want a turn, and how long it then stands back. */
const COURTESY_MS = 5;
/** How often it wakes those who watch the store. */
const TOUCH_MS = 50;
/** How often a server saves the mark. That takes a sync, which on some disks is slower than a hundred requests. */
const MARK_MS = 250;
const MOST_ATTEMPTS = 20;

/** Takes turns at the lock, and sees each piece of work through lost locks and damage. One piece at a time. */
export class Writer {
  readonly #setting: TurnSetting;
  readonly #lock: Lock;
  #staging: Staging | undefined;
  #turn: Turn | undefined;
  #courteousAt = 0;
  #touchedAt = 0;
  #lastTurn: Turn | undefined;
  #markTimer: NodeJS.Timeout | undefined;
  #isMarkDue = true;

  constructor(layout: Layout, reader: Reader, restore: Restore) {
    this.#lock = new Lock(layout);
    const usesSpares = reader.isResident && process.platform === "linux";
    this.#setting = { layout, reader, restore, usesSpares, onProgress: () => this.#lock.keepFresh() };
  }

  /** Commits the jobs as one entry and answers them. Never throws. */
  async commit(jobs: Job[], { durable }: { durable: boolean }): Promise<void> {
    let committed: Committed | undefined;
    try {
      await this.work(
        (turn, replica) => {
          // After an error past the commit point, catching up has finished the work, unless the journal was lost.
          if (committed?.generation === replica.generation) return;
          committed = undefined;
          turn.commit(replica, jobs, (done) => {
            committed = done;
          });
        },
        () => committed !== undefined,
      );
      if (durable) this.#setting.reader.replica?.segment.sync();
      committed?.group.answer();
    } catch (error) {
      const isInDoubt = committed !== undefined && !this.#takeBack(committed);
      const failure = isInDoubt ? inDoubt(error) : unavailable(error);
      for (const job of jobs) job.reject(failure);
    }
  }

  /** Runs `task` with the lock held and the state up to date. Keeps the lock afterwards. */
  async work(task: (turn: Turn, replica: Replica) => void, isWorthRetrying = (): boolean => false): Promise<void> {
    const isFresh = this.#turn !== undefined && elapsedMs() - this.#courteousAt < COURTESY_MS;
    if (this.#turn && !isFresh && this.#shouldGiveWay()) {
      this.endTurn({ mark: true });
      await sleep(COURTESY_MS);
    }
    let damage = 0;
    let wasDamaged = false;
    for (let attempt = 1; ; attempt++) {
      try {
        const turn = this.#turn ?? (await this.#beginTurn());
        // Loading does not read the whole snapshot, so damage that outlasts a reload is damage in there.
        if (wasDamaged) turn.repair({ isKnownBad: damage > 1 });
        return task(turn, turn.catchUp(SEGMENT_BYTES.busy, { isFresh: isFresh && attempt === 1 }));
      } catch (error) {
        wasDamaged = error instanceof Damaged;
        if (wasDamaged) damage++;
        else this.endTurn();
        const isMissing = codeOf(error) === "ENOENT";
        const mayPass = wasDamaged || isMissing || error instanceof Deposed || (attempt < 3 && isWorthRetrying());
        if (!mayPass || attempt === MOST_ATTEMPTS) {
          this.endTurn();
          throw error;
        }
        if (isMissing) this.#setting.layout.create();
      }
    }
  }

  /** Lets go of the lock. A step that fails here only leaves more for the next writer to do. */
  endTurn({ mark = !this.#setting.reader.isResident } = {}): void {
    const turn = this.#turn;
    this.#turn = undefined;
    if (mark || this.#isMarkDue) this.#mark();
    if (turn) {
      if (this.#setting.reader.isResident) bestEffort(() => this.#staging?.park());
      else this.dropSpares();
    }
    bestEffort(() => this.#lock.release());
  }

  close(): void {
    clearTimeout(this.#markTimer);
    this.endTurn({ mark: true });
    this.dropSpares();
  }

  dropSpares(): void {
    if (this.#turn) return;
    bestEffort(() => this.#staging?.discard());
    this.#staging = undefined;
  }

  async #beginTurn(): Promise<Turn> {
    await this.#lock.acquire();
    this.#staging = Staging.take(this.#setting.layout, this.#staging);
    this.#turn = this.#lastTurn = new Turn(this.#setting, this.#staging, this.#lastTurn);
    this.#courteousAt = this.#touchedAt = elapsedMs();
    this.#markTimer ??= setTimeout(this.#markLate, MARK_MS).unref();
    return this.#turn;
  }

  #mark(): void {
    this.#isMarkDue = false;
    bestEffort(() => this.#lastTurn?.mark());
  }

  /** Covers the turns that ended unmarked, and a turn that goes on and on. */
  readonly #markLate = (): void => {
    this.#mark();
    this.#isMarkDue = !this.#turn;
    this.#markTimer = this.#turn && setTimeout(this.#markLate, MARK_MS).unref();
  };

  #shouldGiveWay(): boolean {
    const now = elapsedMs();
    this.#courteousAt = now;
    if (now - this.#touchedAt >= TOUCH_MS) {
      this.#touchedAt = now;
      bestEffort(() => touchMark(this.#setting.layout));
    }
    return bestEffort(() => this.#lock.isWanted()) ?? true;
  }

  /** Leaves no claim behind that its holder was told had failed. The entry's number guards this, so it needs no lock. */
  #takeBack({ group, nextSeq }: Committed): boolean {
    const { replica, announce } = this.#setting.reader;
    if (group.isEmpty) return true;
    if (replica?.nextSeq !== nextSeq) return false;
    const entry = {
      seq: nextSeq,
      by: `${this.#staging?.id ?? process.pid} undo`,
      changes: group.inverse(),
      events: [],
    };
    if (!bestEffort(() => replica.append(entry))) return false;
    replica.table.apply(entry.changes);
    announce(entry);
    return true;
  }
}

export function bestEffort<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
