import { userInfo } from "node:os";
import { actorName, type Caller } from "../rules/actors.js";

/** Who is running a command. */
export interface Identity extends Caller {
  /** A coding agent runs the command, under whatever name. */
  isAgent: boolean;
  /** The name was given by `--actor` or `KIWI_ACTOR`. */
  isNamed: boolean;
}

export function identify(env: NodeJS.ProcessEnv, actorFlag?: string): Identity {
  const named = actorFlag ?? (env.KIWI_ACTOR?.trim() || undefined);
  return { actor: actorName(named ?? `user:${login(env)}`), isAgent: false, isNamed: named !== undefined };
}

function login(env: NodeJS.ProcessEnv): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return env.USER ?? String(process.getuid?.());
  }
}
