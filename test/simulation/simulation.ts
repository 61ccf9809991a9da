/** Plays a script: it calls the real hooks around each tool, and really does whatever they let through. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { nameOf } from "../../src/agents/names.js";
import type { Action, Answer } from "../../src/hooks/events.js";
import { handleHook } from "../../src/hooks/handle-hook.js";
import { processOf } from "../../src/workspace/processes.js";
import { chance } from "../faults/chance.js";
import { PAYLOADS } from "../support/payloads.js";
import type { Actor } from "./actor.js";
import type { Call, Scene } from "./calls.js";
import { Checker, includes, PERSON } from "./checker.js";
import { sumOf } from "./counts.js";
import { MOVES } from "./moves.js";
import { type Copy, Project } from "./project.js";
import { Referee } from "./referee.js";
import { AGENTS, type Step } from "./script.js";
import { runShipping } from "./shipping.js";

const [PARENT, SUB_AGENT] = [2, 3];

/** How agents reach kiwi. */
export interface Hooks {
  startAgent(project: Project): ChildProcess;
  call(agent: Actor, action: Action, simulation: Simulation): Promise<Answer>;
}

const IN_PROCESS: Hooks = {
  startAgent: () => spawn("cat", { stdio: ["pipe", "ignore", "ignore"] }),
  call: (agent, action, { project }) =>
    handleHook({
      ...{ actor: agent.name, action, cwd: agent.copy.top, env: project.env },
      ...{ hearsContext: action.kind !== "end", reachesPerson: action.kind !== "end", callsInTurn: !agent.isLikeCodex },
      findProcess: () => processOf(agent.process?.pid ?? 0),
    }),
};

export interface Setup {
  hooks?: Hooks;
  hasKiwi: boolean;
  /** Git runs the commit guard, which starts a process for each commit. */
  hasGuard: boolean;
}

export class Simulation {
  readonly project: Project;
  readonly checker: Checker;
  readonly referee: Referee;
  readonly counts = sumOf();
  readonly trace: string[] = [];
  /** What each agent, and the person, was told. */
  readonly heard: { actor: string; text: string; at: number }[] = [];
  /** The agents that are running, by their places. */
  readonly agents = new Map<number, Actor>();
  readonly #people: Actor[];
  readonly #everyAgent: Actor[] = [];
  /** Those that were killed in a command, until a hook looks at their copy. */
  #cutOff: Actor[] = [];
  readonly #hasKiwi: boolean;
  readonly #hooks: Hooks;
  #words = 0;

  constructor({ hasKiwi, hasGuard, hooks = IN_PROCESS }: Setup) {
    this.#hooks = hooks;
    this.#hasKiwi = hasKiwi;
    this.project = new Project({ hasGuard });
    this.checker = new Checker(this.project);
    this.referee = new Referee(this);
    this.#people = this.project.copies.map((copy) => ({ name: PERSON, copy, memory: new Map(), writing: new Map() }));
  }

  async play(script: Step[]) {
    this.counts.steps = script.length;
    for (const [index, step] of script.entries()) {
      for (const agent of this.agents.values()) if (agent.pending?.due === index) await this.#goOn(agent, index);
      await this.#finishCall(this.agents.get(step.who));
      const actor = step.who === AGENTS ? this.#people[Number(step.seed % 3 === 0)] : await this.#agentAt(step.who);
      actor.pending = { rest: this.#perform(actor, step), due: index };
      await this.#goOn(actor, index);
    }
    for (const agent of this.agents.values()) await this.#finishCall(agent);
  }

  close() {
    for (const agent of this.#everyAgent) agent.process?.kill("SIGKILL");
    this.project.remove();
  }

  async hook(agent: Actor, action: Action) {
    if (!this.#hasKiwi || agent.name === PERSON) return {};
    agent.editing = undefined;
    if (action.kind === "after") agent.writing.delete(action.callId ?? "");
    if (!agent.isLikeCodex || action.kind === "end") {
      agent.leftCommand = action.kind !== "end" && (agent.leftCommand || agent.writing.size > 0);
      agent.writing.clear();
    }
    const answer = await this.#hooks.call(agent, action, this);
    const told = [
      [agent.name, answer.deny],
      [agent.name, answer.context],
      [PERSON, answer.warning],
    ];
    for (const [actor = "", text] of told) {
      if (!text) continue;
      if (actor !== PERSON && /your uncommitted lines in .*kiwi restore/.test(text)) this.counts.lossNotices++;
      this.heard.push({ actor, text, at: this.checker.time });
      this.trace.push(`    to ${actor}: ${text.replaceAll("\n", " | ").slice(0, 300)}`);
    }
    return answer;
  }

  async #agentAt(place: number): Promise<Actor> {
    let agent = this.agents.get(place);
    const parent = place === SUB_AGENT ? await this.#agentAt(PARENT) : undefined;
    if (!agent) {
      const isLikeCodex = place === 1 || place === 4;
      const id = `a${this.#everyAgent.length + 1}`;
      const [kind, copy] = [isLikeCodex ? "codex" : "claude", this.project.copies[place < 4 ? 0 : 1]] as const;
      const session = parent?.session ? { ...parent.session, sub: id } : { id, cwd: copy.top };
      agent = {
        name: nameOf({ agent: kind, ids: parent ? [session.id, id] : [id] }),
        session,
        env: parent?.env ?? PAYLOADS[kind].shellEnv({ id, cwd: copy.top }),
        isLikeCodex,
        writing: new Map(),
        copy,
        memory: new Map(),
        isStubborn: place % 2 === 1,
        process: parent?.process ?? this.#hooks.startAgent(this.project),
      };
      this.agents.set(place, agent);
      this.#everyAgent.push(agent);
      await this.hook(agent, { kind: "start" });
    }
    if (!agent.isInTurn) await this.hook(agent, { kind: "turn" });
    agent.isInTurn = true;
    return agent;
  }

  async #goOn(actor: Actor, index: number) {
    for (let pending = actor.pending; pending?.due === index; pending = actor.pending) {
      const { done, value } = await pending.rest.next();
      actor.pending = done ? undefined : { ...pending, due: index + value };
    }
  }

  async #finishCall(agent: Actor | undefined) {
    while (agent?.pending) await this.#goOn(agent, agent.pending.due);
  }

  /** Yields the number of steps to let pass. */
  async *#perform(actor: Actor, step: Step): AsyncGenerator<number> {
    const { who, move, delays = [0, 0], mishap, ends } = step;
    const call = MOVES[move].call(this.#sceneOf(actor, step));
    const unannounced = actor.name === PERSON || mishap === "no hook before";
    const callId = call && (await this.#announce(actor, call, unannounced));
    if (call && callId) {
      yield delays[0];
      if (mishap === "killed before the tool") return await this.#kill(who, "is killed");
      const plainWords = await this.#run(actor, call, unannounced, step.seed);
      const ranAt = this.checker.time;
      yield delays[1];
      if (mishap === "killed after the tool") return await this.#kill(who, "is killed");
      if (mishap !== "no hook after" && actor.name !== PERSON) {
        if (delays[1] > 0) this.trace.push(`${actor.name} reports its end`);
        await this.hook(actor, { kind: "after", tool: call.tool, callId });
        if (!unannounced) this.checker.hookRan(actor.copy, call.reach);
        if (this.checker.time === ranAt) this.checker.confirm(plainWords, actor.name);
      } else if (mishap) this.trace.push(`    ${mishap}`);
    }
    if (!ends || (who === PARENT && this.agents.has(SUB_AGENT))) return;
    this.trace.push(`${actor.name} ends its ${ends}`);
    await this.hook(actor, { kind: "end", of: who === SUB_AGENT ? "session" : ends });
    actor.isInTurn = false;
    if (who === SUB_AGENT) this.agents.delete(who);
    else if (ends === "session") await this.#kill(who, "exits");
  }

  /** Gives the call's id, unless it is refused. */
  async #announce(actor: Actor, call: Call, unannounced: boolean) {
    const { tool } = call;
    for (let tries = actor.isStubborn ? 2 : 1; tries > 0; tries--) {
      const callId = `call-${actor.name === PERSON ? 0 : ++this.counts.calls}`;
      const shown = tool.kind === "shell" ? this.project.shown(tool.command) : JSON.stringify(tool);
      this.trace.push(`${actor.name} in ${actor.copy.name}${unannounced ? ", with no hook" : ""}: ${shown}`);
      if (unannounced) return callId;
      if ((await this.hook(actor, { kind: "before", tool, callId })).deny) {
        this.counts.refusals++;
        continue;
      }
      this.checker.hookRan(actor.copy, call.reach);
      if (call.reach.length === 0) return callId;
      this.#cutOff = this.#cutOff.filter(({ copy }) => copy !== actor.copy);
      if (tool.kind === "shell") actor.writing.set(callId, call.names ?? []);
      else actor.editing = call.reach[0];
      return callId;
    }
    return undefined;
  }

  /** Gives the words that an edit tool wrote while nobody else could seem to. */
  async #run(actor: Actor, call: Call, unannounced: boolean, seed: number) {
    const { name, copy } = actor;
    const busy = [...this.agents.values()].filter((agent) => agent.copy === copy && agent.writing.size > 0);
    const rivals = (path: string) =>
      busy.flatMap((agent) => ([...agent.writing.values()].flat().includes(path) ? agent.name : []));
    const suspects = (path?: string) =>
      [...this.#cutOff, ...[...this.agents.values()].filter(({ editing }) => path && editing === path)].flatMap(
        (agent) => (agent.copy === copy ? agent.name : []),
      );
    const running = busy.map((agent) => agent.name);
    const working = [...this.agents.values()].flatMap((agent) => (agent.isInTurn ? agent.name : []));
    const isForeseen = !unannounced && call.tool.kind !== "shell";
    const deed = {
      ...call,
      actor: name,
      copy,
      unannounced,
      isForeseen,
      rivals,
      running,
      suspects,
      working,
      unreported: [...this.agents.values()].flatMap((agent) =>
        agent.copy === copy && agent.leftCommand ? agent.name : [],
      ),
      isKiwi: typeof call.run === "string",
    };
    let came: string[] = [];
    if (typeof call.run === "string" && /^kiwi (commit --branch|pull|try)/.test(call.run))
      await runShipping(this, deed, call.run);
    else if (typeof call.run === "string") await this.referee.runKiwi(deed, call.run, chance(seed + 1));
    else {
      call.run();
      ({ came } = this.referee.observe(deed));
    }
    if (call.reach.length > 0) this.trace.push(`    ${name} ran it: ${this.#describe(copy)}`);
    const others = call.reach.flatMap((path) => [...rivals(path), ...suspects(path)]);
    return isForeseen && others.every((other) => other === name) ? came : [];
  }

  async #kill(place: number, how: string) {
    const agent = this.agents.get(place);
    for (const [at, other] of this.agents) {
      if (other.process !== agent?.process) continue;
      this.agents.delete(at);
      if (other.writing.size > 0) this.#cutOff.push(other);
    }
    this.trace.push(`${agent?.name} ${how}`);
    if (agent?.process?.kill("SIGKILL")) await once(agent.process, "exit");
  }

  #sceneOf({ name, copy, memory, isLikeCodex, env }: Actor, { seed, path }: Step): Scene {
    const { project, checker } = this;
    return {
      ...{ name, project, copy, memory, path, random: chance(seed), usesPatches: isLikeCodex, hasKiwi: this.#hasKiwi },
      newWord: () => `w${++this.#words}`,
      shell: (command) => {
        const { ok, errors } = project.shell(copy, command, { env });
        if (ok || !errors.includes("kiwi")) return;
        this.counts.guardRefusals++;
        this.trace.push(`    the guard: ${errors.replaceAll("\n", " | ").slice(0, 300)}`);
      },
      versions: (path) => checker.file(copy, path).versions,
      isCommitted: (word) => checker.isInHead(copy, word),
      own() {
        const own = [...checker.wordsInFiles(copy)].filter(
          ([word]) => includes(checker.lines.get(word)?.authors ?? [], name) && !checker.isInHead(copy, word),
        );
        return { words: own.map(([word]) => word), paths: [...new Set(own.map(([, path]) => path))] };
      },
      damaged: () =>
        checker
          .destroyed()
          .flatMap(({ authors, place }) => (authors.has(name) && place?.copy === copy ? place.path : [])),
    };
  }

  #describe(copy: Copy) {
    const words = [...this.checker.wordsInFiles(copy)].filter(([word]) => !this.checker.isInHead(copy, word));
    return words.map(([word, path], at) => (path === words[at - 1]?.[1] ? word : `[${path}] ${word}`)).join(" ");
  }
}
