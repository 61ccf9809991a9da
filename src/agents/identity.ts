import { actorName, type Caller } from "../core/actors.js";
import { runningAgent } from "./identity/environment.js";
import { nameOf, nameUnder } from "./identity/names.js";

/** Who is running a command. */
export interface Identity extends Caller {
  /** A coding agent runs the command, under whatever name. */
  isAgent: boolean;
  /** The whole name was given by `--actor` or `KIWI_ACTOR`. */
  isNamed: boolean;
}

/** `--actor`, else the coding agent (as a sub-agent of `KIWI_ACTOR`), else `KIWI_ACTOR`, else the login. */
export function identify(env: NodeJS.ProcessEnv, actorFlag?: string): Identity {
  const agent = runningAgent(env);
  const named = actorFlag ?? (env.KIWI_ACTOR?.trim() || undefined);
  if (!agent || actorFlag !== undefined) {
    const actor = actorName(named ?? `user:${login(env)}`);
    return { actor, isAgent: agent !== undefined, isNamed: named !== undefined };
  }
  const actor = actorName(nameUnder(named, nameOf(agent)));
  const isNamed = actor === named;
  return { actor, asFamily: (!agent.showsSubAgents && !isNamed) || undefined, isAgent: true, isNamed };
}

function login(env: NodeJS.ProcessEnv): string {
  try {
    return process.getBuiltinModule("node:os").userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return env.USER ?? String(process.getuid?.());
  }
}
