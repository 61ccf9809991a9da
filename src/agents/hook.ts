/** One run of `kiwi hook`: a payload in, an answer out. Whatever goes wrong, the agent may carry on. */
import { actorName } from "../core/actors.js";
import { messageOf } from "../core/errors.js";
import type { Action } from "../edits/events.js";
import { handleHook } from "../edits/handle-hook.js";
import { printable } from "../printable.js";
import { type Adapter, type Answer, type Fields, fields, type HookEvent } from "./adapter.js";
import { claude, codex } from "./claude/payloads.js";
import { cursor } from "./cursor/payloads.js";
import { gemini } from "./gemini/payloads.js";
import { nameOf, nameUnder } from "./identity/names.js";
import { opencode } from "./opencode/payloads.js";
import type { Agent } from "./wiring.js";

const ADAPTERS: Record<Agent, Adapter> = { claude, codex, gemini, opencode, cursor };

/** `output` is for the agent to read. `warning` is in it too, but some agents show only what comes on stderr. */
export async function runHook(
  agent: Agent,
  input: string,
  env: NodeJS.ProcessEnv,
): Promise<{ output?: object; warning?: string }> {
  const payload = parse(input);
  // Cursor also runs the hooks that are set up for Claude Code, and gives them its own payloads.
  const adapter = "cursor_version" in payload ? cursor : ADAPTERS[agent];
  let answer: Answer = {};
  try {
    for (const event of adapter.read(payload, env)) answer = await respond(event, adapter, env);
  } catch (error) {
    answer = { warning: printable(`kiwi is not protecting your files: ${messageOf(error)}. Run kiwi doctor.`) };
  }
  return { output: adapter.write(answer, payload), warning: answer.warning };
}

function parse(input: string): Fields {
  try {
    // Trimming takes off a byte order mark too.
    return fields(JSON.parse(input.trim()));
  } catch {
    return {};
  }
}

async function respond(event: HookEvent, { hearsBeforeTools }: Adapter, env: NodeJS.ProcessEnv): Promise<Answer> {
  const { action: given, cwd, home, session } = event;
  const actor = actorName(nameUnder(env.KIWI_ACTOR?.trim(), nameOf(session)));
  if (given.kind === "own-tool") return { actor };
  const action: Action =
    given.kind === "start" || given.kind === "end"
      ? given
      : { kind: "before", tool: given.kind === "edit" && given.whole ? { kind: "write", path: given.path } : given };
  return handleHook({ actor, action, cwd, home, env, hearsContext: hearsBeforeTools, callsInTurn: true });
}
