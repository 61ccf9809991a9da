import { messageOf } from "../../core/errors.js";
import type { Cluster } from "./cluster.js";
import { ALL_WORKSPACES } from "./layout.js";
import type { Replica } from "./replica.js";
import { getAnyKey, outside } from "./wire.js";

const STEPS_PER_PERIOD = 5;

export interface Compaction {
  /** How long an old revision is kept. */
  keepMs: number;
  /** The operator has agreed that other programs lose their old revisions too. */
  evenIfShared: boolean;
}

/**
 * etcd keeps every old value of every key until it is told to compact, which it does for the whole cluster. kiwi needs
 * none of them, but other programs may. So a revision goes only if every look since has found nothing but kiwi's keys.
 * Nothing is asked while the workspace is idle.
 */
export class Compactor {
  /** Why the last step could not compact, if it could not. */
  failure: string | undefined;
  readonly #cluster: Cluster;
  readonly #replica: Replica;
  readonly #evenIfShared: boolean;
  readonly #timer: NodeJS.Timeout;
  /** For each step of the last period, the revision to compact, if the workspace had changed. */
  #steps: (number | undefined)[] = [];
  #lastCommit: string | undefined;

  constructor(cluster: Cluster, replica: Replica, { keepMs, evenIfShared }: Compaction) {
    this.#cluster = cluster;
    this.#replica = replica;
    this.#evenIfShared = evenIfShared;
    this.#timer = setInterval(() => void this.#step(), keepMs / STEPS_PER_PERIOD).unref();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #step(): Promise<void> {
    const { head, revision } = this.#replica;
    this.#steps.push(head?.commit === this.#lastCommit ? undefined : revision);
    this.#lastCommit = head?.commit;
    if (this.#steps.every((step) => step === undefined)) {
      this.#steps = [];
      return;
    }
    const due = this.#steps.length > STEPS_PER_PERIOD ? this.#steps.shift() : undefined;
    try {
      const sharing = this.#evenIfShared ? undefined : await this.#signOfSharing();
      if (sharing) {
        this.#steps = [];
        this.failure = `off, because ${sharing}. Run etcd with --auto-compaction-retention, or add ?compact=5m to the URL`;
        return;
      }
      if (due !== undefined) await this.#cluster.compact(due);
      if (due !== undefined || !this.#evenIfShared) this.failure = undefined;
    } catch (error) {
      // Another server, or etcd itself, may have gone further already.
      this.failure = messageOf(error).includes("required revision has been compacted") ? undefined : messageOf(error);
    }
  }

  async #signOfSharing(): Promise<string | undefined> {
    try {
      const others = await this.#cluster.run(...outside(ALL_WORKSPACES).map(getAnyKey));
      return others.flat().length > 0 ? "the cluster holds keys that are not kiwi's" : undefined;
    } catch (error) {
      if (!messageOf(error).includes("permission denied")) throw error;
      return "kiwi's user may not see whether other programs use the cluster";
    }
  }
}
