/** The one gate behind every agent's hook: it takes an event to the right workspaces, and words what they decide. */
import fs from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { serverFrom } from "../client/backend.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Answer, HookCall as Call } from "./events.js";
import { askGate } from "./gate/ask.js";
import type { Ending, GateRequest, Verdict } from "./gate/commands.js";
import { stillUncommitted } from "./gate/leftovers.js";
import { commitRequest, type PlacedRequest, writeRequests } from "./gate/requests.js";
import * as say from "./messages.js";
import { patchEffects } from "./patch.js";
import { type Effect, shellEffects } from "./shell/effects.js";
import { forgetVisits, noteVisit, visitedBy } from "./touched-workspaces.js";
import { WorkspaceResolver } from "./workspace-resolver.js";

export async function handleHook(call: Call): Promise<Answer> {
  const { action, cwd, env } = call;
  const places = new WorkspaceResolver(env.KIWI_ROOT);
  if (action.kind === "start") return start(call, places);
  if (action.kind === "end") return end(call, places, action.of);
  if (action.kind !== "before") return {};

  const { tool } = action;
  let effects: Effect[] = [];
  if (tool.kind === "edit" || tool.kind === "write")
    effects = [{ kind: "write", path: resolve(cwd, tool.path), whole: tool.kind === "write" }];
  if (tool.kind === "remove") effects = [{ kind: "remove", path: resolve(cwd, tool.path) }];
  if (tool.kind === "patch") effects = patchEffects(tool.text, cwd);
  if (tool.kind === "shell") effects = await shellEffects(tool.command, resolve(cwd, tool.folder ?? ""));
  for (const effect of effects) {
    const deny = effect.kind === "commit" && (await refuseCommit(call, commitRequest(effect.paths, places)));
    if (deny) return { deny };
  }
  const requests = writeRequests(effects, places, env);
  const isGuess = tool.kind === "edit" && tool.searches && !isAbsolute(tool.path);
  if (isGuess && requests.length > 0 && !fs.existsSync(resolve(cwd, tool.path))) {
    return { deny: say.fullPathRefusal(tool.path) };
  }
  const answers: Answer[] = [];
  for (const placed of requests) {
    noteVisit(call, placed.workspace, places);
    const answer = await write(call, placed);
    if (answer.deny) return answer;
    answers.push(answer);
  }
  return {
    context: lines(answers.map(({ context }) => context)),
    warning: lines(answers.map(({ warning }) => warning)),
  };
}

async function start(call: Call, places: WorkspaceResolver): Promise<Answer> {
  const [workspace] = places.workspacesFor([resolve(call.cwd)]);
  return workspace ? { context: say.briefing(await ask(call, workspace, { op: "brief" })) } : {};
}

async function end(call: Call, places: WorkspaceResolver, of: Ending): Promise<Answer> {
  const folders = [resolve(call.cwd), ...(call.home ? [call.home] : []), ...visitedBy(call.actor)];
  if (of === "session") forgetVisits(call.actor);
  // One store that is down must not keep the claims in the others.
  const asked = places.workspacesFor(folders).map((workspace) => ask(call, workspace, { op: "end", of }));
  await Promise.allSettled(asked);
  await Promise.all(asked);
  return {};
}

/** The pre-commit guard does the same, but Gemini CLI switches off git's hooks, and any agent can skip them. */
async function refuseCommit({ actor, env }: Call, placed: PlacedRequest | undefined): Promise<string | undefined> {
  if (!placed) return undefined;
  const verdict = await askGate(placed.workspace, { actor, asFamily: true }, serverFrom(env), placed.request);
  return verdict.held.length > 0 ? say.commitRefusal(verdict) : undefined;
}

async function write(call: Call, { workspace, request }: PlacedRequest): Promise<Answer> {
  let verdict = await ask(call, workspace, request);
  // Each leftover is reported once, so asking again gets past those that turn out to be committed.
  while (verdict.held.length === 0 && verdict.leftovers.length > 0) {
    const leftovers = stillUncommitted(workspace.root, verdict.leftovers);
    if (leftovers.length > 0) return { deny: say.discardRefusal(leftovers) };
    verdict = await ask(call, workspace, request);
  }
  const { held, changed, lost, elsewhere } = verdict;
  const wipes = request.touches.some(({ kind }) => kind === "wipe");
  if (held.length > 0) return { deny: say.refusal(verdict, wipes) };
  // Some agents hear nothing but refusals. A lease that ran out with nobody taking the file is not worth one.
  const mustHear = !call.hearsContext && lost.some(({ to, how }) => to || how !== "expired");
  if (changed.length > 0 || mustHear) return { deny: say.rereadRefusal(verdict) };
  const warning = elsewhere.length > 0 ? say.worktreeWarning(verdict) : undefined;
  return { context: lines([lost.length > 0 ? say.lossNotice(lost) : undefined, warning]), warning };
}

function ask({ actor, env }: Call, workspace: Workspace, request: GateRequest): Promise<Verdict> {
  return askGate(workspace, { actor }, serverFrom(env), request);
}

function lines(texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join("\n") || undefined;
}
