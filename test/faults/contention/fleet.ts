import type { ChildProcess } from "node:child_process";
import type { Claim } from "../../../src/index.js";
import { startKiwi } from "../../support/processes.js";
import { startServer } from "../../support/server.js";
import type { Chance } from "../chance.js";

/** `unknown` means that the process died before it answered. */
export type Answer = { outcome: "yes"; claims: Claim[] } | { outcome: "no" | "unknown" };

export interface Channel {
  claim(actor: string, paths: string[]): Promise<Answer>;
  release(actor: string, paths: string[]): Promise<Answer>;
  list(): Promise<Answer>;
}

/** Servers and commands on one store, any of which may be killed or frozen. */
export class Fleet {
  readonly servers = new Set<Awaited<ReturnType<typeof startServer>>>();
  readonly commands = new Set<ChildProcess>();
  /** Answers that no kill or freeze excuses. */
  readonly failures: string[] = [];

  constructor(
    readonly root: string,
    readonly random: Chance,
  ) {}

  async addServer() {
    const server = await startServer(this.root);
    this.servers.add(server);
    void server.done.then(({ signal, stderr }) => signal === "SIGKILL" || this.failures.push(`server died: ${stderr}`));
    return server;
  }

  readonly http: Channel = {
    claim: (actor, paths) => this.#request("POST", actor, { paths, note: paths.join(" "), lease_duration: "2h" }),
    release: (actor, paths) => this.#request("DELETE", actor, { paths }),
    list: () => this.#request("GET", "reader"),
  };

  readonly cli: Channel = {
    claim: (actor, paths) => this.#run(actor, "claim", ...paths, "--note", paths.join(" "), "--for", "2h"),
    release: (actor, paths) => this.#run(actor, "release", ...paths),
    list: () => this.#run("reader", "ls"),
  };

  async #request(method: string, actor: string, body?: object): Promise<Answer> {
    const server = this.random.pick([...this.servers]);
    const reply = await server.request(method, "/api/kiwi/claims", { actor, body }).catch(() => undefined);
    if (reply?.status === 200) return { outcome: "yes", claims: reply.body.claims };
    if (reply?.status === 403 || reply?.status === 409) return { outcome: "no" };
    if (reply) this.failures.push(`${method} answered ${reply.status}: ${JSON.stringify(reply.body)}`);
    return { outcome: "unknown" };
  }

  async #run(actor: string, ...args: string[]): Promise<Answer> {
    const { child, done } = startKiwi(["--actor", actor, "--json", ...args], { cwd: this.root });
    this.commands.add(child);
    const { status, signal, stdout, stderr } = await done;
    this.commands.delete(child);
    if (status === 0) return { outcome: "yes", claims: JSON.parse(stdout).claims };
    if (status === 1) return { outcome: "no" };
    if (signal !== "SIGKILL") this.failures.push(`${args[0]} exited ${status}: ${stdout}${stderr}`);
    return { outcome: "unknown" };
  }
}
