import { restoreWithTokens } from "../auth/tokens.js";
import { KiwiError } from "../core/errors.js";
import { migrate } from "../core/migrate.js";
import { decide, type Rule } from "../core/rule.js";
import { FileStore, type FileStoreOptions } from "../store/files/file-store.js";
import type { Draft, Store, View } from "../store/store.js";
import type { Workspace } from "../workspace/workspace.js";

export type Clock = () => number;

/** Throws to refuse a read or a change, on the very state that it would be decided on. */
export type Check = (view: View, now: number, isChange: boolean) => void;

/** Runs the rules on a store, with a clock. */
export class Engine {
  readonly store: Store;
  readonly now: Clock;
  readonly #check: Check | undefined;
  readonly #deadline: number | undefined;

  constructor(store: Store, now: Clock = Date.now, check?: Check, deadline?: number) {
    this.store = store;
    this.now = now;
    this.#check = check;
    this.#deadline = deadline;
  }

  static onFiles(
    workspace: Workspace,
    { now = Date.now, ...options }: Pick<FileStoreOptions, "resident" | "durable"> & { now?: Clock } = {},
  ): Engine {
    const store = new FileStore({
      ...options,
      folder: workspace.stateFolder,
      restore: (draft, older, leaseFiles) => restoreWithTokens(draft, older, leaseFiles, now()),
      migrate: (draft) => migrate(draft, now()),
    });
    return new Engine(store, now);
  }

  /** The same engine, but it stops waiting for other writers at `deadline`, by `elapsedMs()`. */
  until(deadline: number | undefined): Engine {
    return deadline === undefined ? this : new Engine(this.store, this.now, this.#check, deadline);
  }

  /**
   * Commits what the rule decides, and throws its refusal if it gives one. A store that can be read but not changed still
   * refuses. Where the rule gave a reply instead, that comes in an `Uncommitted` error.
   */
  async run<Command, Reply>(rule: Rule<Command, Reply>, command: Command): Promise<Reply> {
    const decideOn = (draft: Draft): Reply | KiwiError => {
      const now = this.now();
      this.#check?.(draft, now, true);
      return decide(draft, rule, command, now);
    };
    const reply = await this.store.commit(decideOn, { deadline: this.#deadline });
    if (reply instanceof KiwiError) throw reply;
    return reply;
  }

  look<T>(query: (view: View, now: number) => T): Promise<T> {
    return this.store.read((view) => {
      const now = this.now();
      this.#check?.(view, now, false);
      return query(view, now);
    });
  }
}
