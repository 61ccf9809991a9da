import { noteTurn } from "../sessions/turns.js";
import type { Glance } from "../shell/glance.js";
import { beforeTool } from "./before-tool.js";
import type { Presence } from "./check-in.js";
import { endCalls } from "./end-calls.js";
import type { Answer, HookCall } from "./events.js";
import { explainFailure } from "./failed-command.js";
import { Hook } from "./hook.js";
import { brief, end, renewIfDue, scanCopies } from "./lifecycle.js";
import { tellNews } from "./news.js";
import { handOverCommitted, isToBeWoken } from "./queue.js";

/** The steps of a hook that has more to do than to check in. */
export async function respond(call: HookCall, presences: Presence[], seen: Glance, now: number): Promise<Answer> {
  const hook = new Hook(call, presences, now);
  const { action } = call;
  const committedIn = await endCalls(hook, seen);
  if (action.kind === "turn" || (action.kind === "end" && action.of !== "session")) scanCopies(hook);
  // The new turn begins after that scan, so that what the scan found belongs to earlier turns.
  if (action.kind === "turn" && !action.resumes)
    for (const { repository } of presences) noteTurn(repository, call.actor, action.prompt);
  if (action.kind === "end") {
    await end(hook, action.of);
    const sleeps = action.of === "turn" && isToBeWoken(hook);
    return { ...hook.answer(), ...(sleeps && { sleeps }) };
  }
  for (const copy of committedIn) await handOverCommitted(hook, copy);
  const deny = action.kind === "before" && !seen.harmless ? await beforeTool(hook, action, seen) : undefined;
  if (action.kind === "after" && !seen.harmless && call.hearsContext) explainFailure(hook, action);
  if (action.kind === "start") await brief(hook);
  await renewIfDue(hook);
  await tellNews(hook, deny !== undefined);
  return hook.answer(deny);
}
