/** One run of `kiwi hook`: a payload in, an answer out. Whatever goes wrong, the agent may carry on. */

import { parseJson } from "../attempt.js";
import { actorName } from "../core/actors.js";
import { messageOf } from "../core/errors.js";
import { handleHook } from "../hooks/handle-hook.js";
import { printable } from "../printable.js";
import { type Fields, fields, type Reply } from "./adapter.js";
import { nameOf, nameUnder } from "./names.js";
import { ADAPTERS, AGENTS, type AgentKind } from "./registry.js";

/** `output` is for the agent to read. `warning` is in it too, but some agents show only what comes on stderr. */
export async function runHook(
  named: AgentKind,
  input: string,
  env: NodeJS.ProcessEnv,
): Promise<{ output?: object; warning?: string }> {
  // Trimming takes off a byte order mark too.
  const payload = fields(parseJson(input.trim()));
  const borrower = named === "claude" ? AGENTS.find((agent) => ADAPTERS[agent].borrower?.sent(payload)) : undefined;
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

async function respond(agent: AgentKind, payload: Fields, env: NodeJS.ProcessEnv): Promise<Reply> {
  const { read, hearsContext, reachesPerson = hearsContext, callsInTurn, findProcess, sharesProcess } = ADAPTERS[agent];
  const reply: Reply = {};
  for (const { ids, action, cwd, home } of read(payload, env)) {
    const actor = actorName(nameUnder(env.KIWI_ACTOR?.trim(), nameOf({ agent, ids })));
    const { deny, context, warning } = await handleHook({
      ...{ actor, action, cwd, home, env, callsInTurn, sharesProcess },
      // Where one payload holds two events, the reply has room for the notices of one.
      hearsContext: !reply.context && hearsContext(action, payload),
      reachesPerson: reachesPerson(action, payload),
      findProcess: findProcess && (() => findProcess(payload, env)),
    });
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
