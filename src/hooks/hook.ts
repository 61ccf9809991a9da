/** One hook that has work to do: what it knows, and what it will say. */

import { messageOf } from "../core/errors.js";
import { shortened, unquoted } from "../core/quoting.js";
import { digest } from "../digest.js";
import type { Repository } from "../git/repository.js";
import { printable } from "../printable.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import { type AgentRecord, updateAgent } from "../sessions/agents.js";
import { postNotice } from "../sessions/inbox.js";
import { Memos } from "../sessions/memos.js";
import { elapsedMs } from "../sleep.js";
import type { Workspace } from "../workspace/workspace.js";
import { checkIn, type Presence } from "./check-in.js";
import type { Answer, HookCall } from "./events.js";
import type { GateRequest, Verdict } from "./gate.js";
import { AgentSituation } from "./situation.js";
import { WorkspaceResolver } from "./workspace-resolver.js";

/** Well inside the time-out that `kiwi init` gives a hook, since a hook that is killed protects nothing. */
const PATIENCE_MS = 8000;
/** How long the record's lock is still waited for after that. */
const LAST_TRY_MS = 500;
const LONGEST_NOTICE = 1400;
/** For all the notices of one hook together. */
const ROOM = 1500;

export class Hook {
  readonly call: HookCall;
  readonly now: number;
  readonly workspaces: WorkspaceResolver;
  readonly presences: Presence[];
  /** How long the client waited for a warm process that did not answer. If at all, this is the call's second try. */
  readonly waitedMs: number;
  readonly #deadline: number;
  readonly #context = new Set<string>();
  readonly #warnings = new Set<string>();
  readonly #memos = new Map<string, Memos>();

  constructor(call: HookCall, presences: Presence[], now: number) {
    this.call = call;
    this.now = now;
    this.waitedMs = (Number(call.env.KIWI_WAITED_SECONDS) || 0) * 1000;
    // The time that the client has waited for a warm process counts towards the agent's time-out too.
    this.#deadline = elapsedMs() + PATIENCE_MS - this.waitedMs;
    this.workspaces = new WorkspaceResolver(call.env.KIWI_ROOT);
    this.presences = presences;
  }

  /** For the model, if this hook can speak to it. */
  say(text: string): void {
    this.#context.add(shortened(text, LONGEST_NOTICE));
  }

  tellPerson(text: string): void {
    this.#warnings.add(printable(text));
  }

  answer(deny?: string): Answer {
    const joined = (texts: Iterable<string>): string | undefined => [...texts].join("\n") || undefined;
    const notices = this.#fitNotices();
    // Every agent passes a refusal to its model, so the notices are appended to it.
    if (deny) return { deny: [deny, ...notices].join("\n"), warning: joined(this.#warnings) };
    return { context: joined(notices), warning: joined(this.#warnings) };
  }

  /** Fits the notices into `ROOM`, first by dropping quoted lines. Those that still do not fit wait for the next hook. */
  #fitNotices(): string[] {
    const [presence] = this.presences;
    const due: string[] = [];
    let room = ROOM;
    for (const text of this.#context) {
      const length = unquoted(text).length + 1;
      if (length > room && due.length > 0 && presence) postNotice(presence.repository, this.call.actor, text);
      else {
        due.push(text);
        room -= length;
      }
    }
    return due.map((text) => {
      const quote = text.length - unquoted(text).length;
      if (quote > room) return unquoted(text);
      room -= quote;
      return text;
    });
  }

  presenceIn(repository: Repository): Presence {
    const known = this.presences.find((each) => each.repository.commonFolder === repository.commonFolder);
    const presence = known ?? checkIn(this.call, repository, this.now);
    if (!known) this.presences.push(presence);
    return presence;
  }

  /** Changes what this repository knows of the hook's agent. */
  update(repository: Repository, change: (agent: AgentRecord) => void): void {
    const presence = this.presenceIn(repository);
    presence.agent = updateAgent(presence.repository, this.call.actor, change, presence.agent) ?? presence.agent;
  }

  /** The agents as they are now, seen from the hook's own or from another. */
  situationIn(repository: Repository, actor = this.call.actor): AgentSituation {
    return new AgentSituation(repository, { actor }, this.now);
  }

  memosIn(repository: Repository): Memos {
    const memos = this.#memos.get(repository.commonFolder) ?? new Memos(repository, this.call.actor, this.now);
    this.#memos.set(repository.commonFolder, memos);
    return memos;
  }

  /** True only the first time that it is asked for this subject, so that the agent is told once. */
  isNews(repository: Repository, kind: "waiter" | "clone" | "problem" | "failure", subject: string): boolean {
    return this.memosIn(repository).add(kind, [digest(subject)]).length > 0;
  }

  /** Works on a copy's record. Its problems, such as a file too large to keep, are reported and never stop a tool. */
  inRecord<T>(repository: Repository, work: (record: ChangeRecord) => T): T {
    let problems: string[] = [];
    const result = withRecord(
      repository,
      (record) => {
        problems = record.problems;
        return work(record);
      },
      {
        env: this.call.env,
        startingAgent: this.call.action.kind === "turn" ? this.call.actor : undefined,
        limits: { lockWaitMs: Math.max(LAST_TRY_MS, this.#deadline - elapsedMs()) },
      },
    );
    for (const problem of problems.filter((text) => this.isNews(repository, "problem", text))) {
      this.say(`kiwi: ${printable(problem)}`);
      this.tellPerson(`kiwi: ${problem}`);
    }
    return result;
  }

  /** Without a verdict the tool goes ahead, as far as claims go, and the person is warned. */
  async ask(workspace: Workspace, request: GateRequest): Promise<Verdict | undefined> {
    const { actor, env } = this.call;
    for (const problem of workspace.config.problems)
      this.tellPerson(`kiwi uses its default in place of a bad setting: ${problem}`);
    try {
      // Most hooks after a tool, and most before a command, have nothing to ask and never load the store.
      const { askGate } = await import("./ask-gate.js");
      const verdict = await askGate(workspace, { actor, env, deadline: this.#deadline }, request);
      const holder = verdict.actor === actor ? undefined : verdict.actor;
      for (const { repository } of this.presences.filter(({ agent }) => agent.holder !== holder)) {
        this.update(repository, (agent) => Object.assign(agent, { holder }));
      }
      if (verdict.problem)
        this.tellPerson(`kiwi is not protecting your files with new claims: ${verdict.problem}. Run kiwi doctor.`);
      return verdict;
    } catch (error) {
      this.tellPerson(`kiwi is not protecting your files with claims: ${messageOf(error)}. Run kiwi doctor.`);
      return undefined;
    }
  }
}
