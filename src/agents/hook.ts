/** One run of `kiwi hook`: a payload in, an answer out. Whatever goes wrong, the agent may carry on. */
import { resolve } from "node:path";
import { actorName } from "../core/actors.js";
import { messageOf } from "../core/errors.js";
import { patchEffects } from "../edits/patch.js";
import { type Effect, shellEffects } from "../edits/shell/effects.js";
import { printable } from "../printable.js";
import { type Action, type Adapter, type Answer, type Fields, fields, type HookEvent } from "./adapter.js";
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

/** Most calls are shell commands that write nothing, so the gate and the store load only once they are needed. */
async function respond(event: HookEvent, { hearsBeforeTools }: Adapter, env: NodeJS.ProcessEnv): Promise<Answer> {
  const { action, cwd, session } = event;
  const effects = await effectsOf(action, cwd);
  if (effects?.length === 0) return {};
  const actor = actorName(nameUnder(env.KIWI_ACTOR?.trim(), nameOf(session)));
  if (action.kind === "own-tool") return { actor };
  const { handleHook } = await import("../edits/handle-hook.js");
  return handleHook({ ...event, actor, env, hearsBeforeTools }, effects ?? []);
}

/** `undefined` for an action that is not about files. */
function effectsOf(action: Action, cwd: string): Effect[] | Promise<Effect[]> | undefined {
  switch (action.kind) {
    case "edit":
      return [{ kind: "write", path: resolve(cwd, action.path), whole: action.whole }];
    case "remove":
      return [{ kind: "remove", path: resolve(cwd, action.path) }];
    case "patch":
      return patchEffects(action.text, cwd);
    case "shell":
      return shellEffects(action.command, resolve(cwd, action.folder ?? ""));
    default:
      return undefined;
  }
}
