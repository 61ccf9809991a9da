import { type Backend, openBackend, type ServerAddress } from "../client/backend.js";
import { Client, type ClientOptions, callerFor, type Granted } from "../client/client.js";
import type { CallOptions, Operation } from "../client/operation.js";
import {
  type ClaimRequest,
  check,
  claim,
  list,
  plan,
  type ReleaseReply,
  type ReleaseRequest,
} from "../client/operations.js";
import type { Claim, MovePlan } from "../core/model.js";
import { describeClaim } from "../core/refusals.js";
import { repositoryAround } from "../git/repository.js";
import { type AgentRecord, liveAgents, stateAmong } from "../sessions/agents.js";
import type { PathStyle } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { AmongAgents } from "./among-agents.js";

/** Before these operations, the automatic claims of dead agents are released. */
const MEET_CLAIMS: unknown[] = [claim, check, list, plan];

/** On the server if one is named, and otherwise on the workspace's own store. */
export function openClient(workspace: Workspace, caller: ClientOptions["caller"], server: ServerAddress): Client {
  return new CheckoutClient(openBackend(workspace, server), { workspace, caller: callerFor(server, caller) });
}

/** A client that also minds the coding agents in its checkout, whose uncommitted lines the store knows nothing of. */
export class CheckoutClient extends Client {
  readonly #options: ClientOptions;

  constructor(backend: Backend, options: ClientOptions) {
    super(backend, options);
    this.#options = options;
  }

  override async run<Request, Reply>(
    operation: Operation<Request, Reply>,
    input: Request,
    options?: CallOptions,
  ): Promise<Reply> {
    if (MEET_CLAIMS.includes(operation)) await this.releaseEnded();
    const reply = await super.run(operation, input, options);
    if ((operation as unknown) === check && !options?.withoutLines) {
      await this.#addLines((input as { paths?: string[] }).paths, reply as { conflicts: Claim[] });
    } else if ((operation as unknown) === plan) {
      const { moves, errors, conflicts } = reply as MovePlan;
      const ends = moves.flatMap(({ from, to }) => [from, to]);
      for (const held of await this.#addLines(ends, { conflicts }, { keepLink: true }))
        errors.push(describeClaim(held, this.now()));
    }
    return reply;
  }

  override async requestClaim(request: ClaimRequest, options: CallOptions = {}): Promise<Granted> {
    const isNewHold = request.hold && request.fence === undefined;
    const among = request.wait || isNewHold ? await this.#among() : undefined;
    const ask = (asked: ClaimRequest, given: CallOptions): Promise<Granted> => super.requestClaim(asked, given);
    if (!among) return ask(request, options);
    const { Wait } = await import("./waits.js");
    return new Wait(among, request, options, ask).run();
  }

  override async requestRelease(request: ReleaseRequest): Promise<ReleaseReply> {
    const among = request.hold ? undefined : await this.#among();
    const ask = (asked: ReleaseRequest): Promise<ReleaseReply> => super.requestRelease(asked);
    return among ? among.release(request, ask) : ask(request);
  }

  /** Ends the automatic claims of agents that have died. */
  async releaseEnded(): Promise<void> {
    await (await this.#among(mayHaveLeftClaims))?.releaseEnded();
  }

  /** Adds the files that working agents' lines hold, unless the same agent's claim is among the conflicts. Gives them too. */
  async #addLines(
    paths: string[] | undefined,
    { conflicts }: { conflicts: Claim[] },
    style?: PathStyle,
  ): Promise<Claim[]> {
    const keyOf = ({ claimed_by, path }: Claim): string => `${claimed_by}\n${path}`;
    const known = new Set(conflicts.map(keyOf));
    const lines = (await this.#among())?.heldByLines(paths, style) ?? [];
    const added = lines.filter((held) => !known.has(keyOf(held)) && known.add(keyOf(held)));
    for (const held of added) conflicts.push(held);
    return added;
  }

  /** `undefined` if no agent here `matters`, so that most commands never load the record. */
  async #among(matters: typeof mayHaveLeftClaims = () => true): Promise<AmongAgents | undefined> {
    const { workspace, caller, style } = this.#options;
    const repository = workspace && repositoryAround(workspace.root);
    if (!repository || !liveAgents(repository).some(matters)) return undefined;
    const { AmongAgents } = await import("./among-agents.js");
    return new AmongAgents(this, workspace, repository, caller ?? { actor: "" }, style);
  }
}

function mayHaveLeftClaims(agent: AgentRecord, _position: number, all: AgentRecord[]): boolean {
  return agent.keepsClaims === true || stateAmong(agent, all, Date.now()) === "ended";
}
