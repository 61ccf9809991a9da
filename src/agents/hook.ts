/** One run of `kiwi hook`: a payload in, an answer out. Whatever goes wrong, the agent may carry on. */

import { parseJson } from "../attempt.js";
import { actorName } from "../core/actors.js";
import { messageOf } from "../core/errors.js";
import type { Action } from "../hooks/events.js";
import { handleHook } from "../hooks/handle-hook.js";
import { printable } from "../printable.js";
import { WAKE_TEXT } from "../sessions/needs.js";
import { type Fields, fields, type Outcome, type Reply } from "./adapter.js";
import { takesEvent } from "./global-hooks.js";
import { nameOf, nameUnder } from "./names.js";
import { ADAPTERS, AGENTS, type AgentKind } from "./registry.js";

export async function runHook(named: AgentKind, input: string, env: NodeJS.ProcessEnv): Promise<Outcome> {
  // Trimming takes off a byte order mark too.
  const payload = fields(parseJson(input.trim()));
  const borrower = borrowerOf(named, payload);
  const agent = borrower ?? named;
  let reply: Reply = {};
  try {
    // A call that was judged twice would count as repeated, and pass a refusal that is given once.
    if (!(borrower && ADAPTERS[borrower].borrower?.hasOwnHook(payload, env)))
      reply = await respond(agent, payload, env);
  } catch (error) {
    reply = { warning: printable(`kiwi is not protecting your files: ${messageOf(error)}. Run kiwi doctor.`) };
  }
  return { output: ADAPTERS[agent].write(reply, payload), warning: reply.warning };
}

/** One run of `kiwi hook --wake`. It lasts for as long as the agent sleeps. */
export async function runWaiter(agent: AgentKind, input: string, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const payload = fields(parseJson(input.trim()));
  const { read, callsInTurn, waker } = ADAPTERS[agent];
  const [event] = read(payload, env);
  if (event?.action.kind !== "end" || borrowerOf(agent, payload) || !waker?.canWake(payload, env)) return {};
  const { waitToWake } = await import("../hooks/wake.js");
  const call = { ...event, actor: actorOf(agent, event.ids, env), env, callsInTurn, hearsContext: false };
  const isDue = await waitToWake(call, waker.watch?.(payload, env));
  return isDue ? waker.wake(WAKE_TEXT, payload, env) : {};
}

function borrowerOf(named: AgentKind, payload: Fields): AgentKind | undefined {
  return named === "claude" ? AGENTS.find((agent) => ADAPTERS[agent].borrower?.sent(payload)) : undefined;
}

function actorOf(agent: AgentKind, ids: string[], env: NodeJS.ProcessEnv): string {
  return actorName(nameUnder(env.KIWI_ACTOR?.trim(), nameOf({ agent, ids })));
}

async function respond(agent: AgentKind, payload: Fields, env: NodeJS.ProcessEnv): Promise<Reply> {
  const {
    read,
    hearsContext,
    reachesPerson = hearsContext,
    callsInTurn,
    findProcess,
    findScreen,
    sharesProcess,
    waker,
  } = ADAPTERS[agent];
  const reply: Reply = {};
  for (const { ids, action: given, cwd, home } of read(payload, env).filter((event) => takesEvent(event, env))) {
    const actor = actorOf(agent, ids, env);
    const isWake = given.kind === "turn" && given.prompt?.trim() === WAKE_TEXT;
    const action: Action = isWake ? { kind: "turn", resumes: true } : given;
    const { deny, context, warning, sleeps } = await handleHook({
      ...{ actor, action, cwd, home, env, callsInTurn, sharesProcess },
      // Where one payload holds two events, the reply has room for the notices of one.
      hearsContext: !reply.context && hearsContext(action, payload),
      reachesPerson: reachesPerson(action, payload),
      findProcess: findProcess && (() => findProcess(payload, env)),
      findScreen: findScreen && (() => findScreen(payload)),
      // A sub-agent has one turn.
      canWake: waker && (() => ids.length === 1 && waker.canWake(payload, env) && waker.isSetUp?.(env) !== false),
    });
    if (sleeps) await waker?.start?.(payload, env);
    reply.sleeps ??= sleeps;
    reply.deny ??= deny;
    reply.context = joined(reply.context, context);
    reply.warning = joined(reply.warning, warning);
    if (action.kind === "before" && action.tool.kind === "own-tool") reply.actor = actor;
  }
  return reply;
}

function joined(first?: string, second?: string): string | undefined {
  return first && second ? `${first}\n${second}` : first || second;
}
