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
import { repositoryAround } from "../git/repository.js";
import { type AgentRecord, liveAgents, stateAmong } from "../sessions/agents.js";
import type { Workspace } from "../workspace/workspace.js";
import type { HandOver } from "./hand-over.js";

/** The operations whose answer would be wrong with the claims of a dead agent in it. */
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
    return super.run(operation, input, options);
  }

  override async requestClaim(request: ClaimRequest, options: CallOptions = {}): Promise<Granted> {
    const handOver = request.wait ? await this.#handOver() : undefined;
    const ask = (asked: ClaimRequest, given: CallOptions): Promise<Granted> => super.requestClaim(asked, given);
    return handOver ? handOver.wait(request, options, ask) : ask(request, options);
  }

  override async requestRelease(request: ReleaseRequest): Promise<ReleaseReply> {
    const handOver = request.hold ? undefined : await this.#handOver();
    const ask = (asked: ReleaseRequest): Promise<ReleaseReply> => super.requestRelease(asked);
    return handOver ? handOver.release(request, ask) : ask(request);
  }

  /** Ends the automatic claims of agents that have died. */
  async releaseEnded(): Promise<void> {
    await (await this.#handOver(mayHaveLeftClaims))?.releaseEnded();
  }

  /** Where no agent matters, nothing more is loaded. */
  async #handOver(matters: typeof mayHaveLeftClaims = () => true): Promise<HandOver | undefined> {
    const { workspace, caller, style } = this.#options;
    const repository = workspace && repositoryAround(workspace.root);
    if (!repository || !liveAgents(repository).some(matters)) return undefined;
    const { HandOver } = await import("./hand-over.js");
    return new HandOver(this, { workspace, repository, caller: caller ?? { actor: "" }, style });
  }
}

function mayHaveLeftClaims(agent: AgentRecord, _position: number, all: AgentRecord[]): boolean {
  return agent.keepsClaims === true || stateAmong(agent, all, Date.now()) === "ended";
}
