import { messageOf } from "../../errors.js";
import type { Cluster } from "./cluster.js";
import type { Replica } from "./replica.js";

const STEPS_PER_PERIOD = 5;

/**
 * etcd keeps every old value of every key until it is told to compact, which it does for the whole cluster. kiwi needs
 * none of them; it leaves those of the last `keepMs` for other programs, and asks nothing while its workspace is idle.
 */
export class Compactor {
  /** Why etcd refused the last compaction, if it did. */
  failure: string | undefined;
  readonly #timer: NodeJS.Timeout;

  constructor(cluster: Cluster, replica: Replica, keepMs: number) {
    const steps: (number | undefined)[] = [];
    let lastCommit: string | undefined;
    this.#timer = setInterval(async () => {
      steps.push(replica.head?.commit === lastCommit ? undefined : replica.revision);
      lastCommit = replica.head?.commit;
      const revision = steps.length > STEPS_PER_PERIOD ? steps.shift() : undefined;
      if (revision === undefined) return;
      const failure = await cluster.compact(revision).then(() => undefined, messageOf);
      // Another server, or etcd itself, has gone further already.
      this.failure = failure?.includes("required revision has been compacted") ? undefined : failure;
    }, keepMs / STEPS_PER_PERIOD).unref();
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
