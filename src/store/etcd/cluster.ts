import { sleep } from "../../sleep.js";
import { EtcdError, Member } from "./member.js";
import type { Settings } from "./settings.js";
import { found, type Pair, type RangeReply, rangesIfOnlyReads, type Txn, type TxnReply } from "./wire.js";

/** Long enough for an election, which takes 1 to 2 s by etcd's defaults, and short enough to refuse within 5 s. */
const PATIENCE_MS = 4000;
const MEMBER_SILENCE_MS = 1000;
const PAUSE_MS = 50;

/** `mayHaveRunBefore`: an earlier try at the same request went unanswered, and may count. */
export type Answer<Reply> = Reply & { mayHaveRunBefore: boolean };

/** Sends each request to one member after another until one answers. So every request must be safe to send twice. */
export class Cluster {
  readonly #members: Member[];
  #position = 0;
  #isDown = false;
  #isClosed = false;

  constructor(settings: Settings) {
    this.#members = settings.origins.map((origin) => new Member(origin, settings));
  }

  /** The member that is asked first. */
  get member(): Member {
    return this.#members[this.#position] as Member;
  }

  async txn(txn: Txn): Promise<Answer<TxnReply>> {
    try {
      return await this.#call("kv/txn", JSON.stringify(txn));
    } catch (error) {
      const ranges = error instanceof EtcdError && error.isFull ? rangesIfOnlyReads(txn) : undefined;
      if (!ranges) throw error;
      return this.#readOneByOne(ranges);
    }
  }

  /** Runs the operations as one, and gives what each `get` found. A read is linearizable: it needs a quorum. */
  async run(...operations: object[]): Promise<Pair[][]> {
    return found(await this.txn({ success: operations }));
  }

  /** Discards the revisions before this one, of every key in the cluster. */
  async compact(revision: number): Promise<void> {
    await this.#call("kv/compaction", JSON.stringify({ revision }));
  }

  close(): void {
    this.#isClosed = true;
    for (const member of this.#members) member.close();
  }

  /** Past its quota, etcd 3.4 refuses even a transaction that only reads. Single reads at one revision are as good. */
  async #readOneByOne(ranges: object[]): Promise<Answer<TxnReply>> {
    let revision: string | undefined;
    const responses: TxnReply["responses"] = [];
    for (const range of ranges) {
      const reply = await this.#call<RangeReply & Pick<TxnReply, "header">>(
        "kv/range",
        JSON.stringify({ ...range, revision }),
      );
      revision ??= reply.header.revision;
      responses.push({ response_range: reply });
    }
    return { header: { revision: revision as string }, succeeded: true, responses, mayHaveRunBefore: false };
  }

  async #call<Reply>(route: string, body: string): Promise<Answer<Reply>> {
    const reasons = new Map<Member, string>();
    let mayHaveRun = false;
    for (let leftMs = PATIENCE_MS; leftMs > 0 && !this.#isClosed; ) {
      const { member } = this;
      const startedAt = performance.now();
      try {
        const reply = await member.call<Reply & object>(route, body, Math.min(MEMBER_SILENCE_MS, leftMs));
        this.#isDown = false;
        return Object.assign(reply, { mayHaveRunBefore: mayHaveRun });
      } catch (error) {
        if (!(error instanceof EtcdError)) throw error;
        mayHaveRun ||= error.mayHaveRun;
        reasons.set(member, error.message);
        const { isFinal, isFull } = error;
        if (isFinal) throw new EtcdError(`etcd at ${member.origin}: ${error.message}`, { mayHaveRun, isFinal, isFull });
      }
      if (member === this.member) this.#position = (this.#position + 1) % this.#members.length;
      if (reasons.size === this.#members.length) {
        // Once the cluster is known to be down, callers are not kept waiting for it.
        if (this.#isDown) break;
        await sleep(PAUSE_MS);
      }
      // Time in which this process was frozen or busy is not held against etcd.
      leftMs -= Math.min(performance.now() - startedAt, MEMBER_SILENCE_MS * 1.2);
    }
    const lines = this.#members.filter((member) => reasons.has(member)).map((m) => `${m.origin}: ${reasons.get(m)}`);
    this.#isDown = true;
    throw new EtcdError(this.#isClosed ? "the store is closed" : `etcd at ${lines.join("; ")}`, { mayHaveRun });
  }
}
