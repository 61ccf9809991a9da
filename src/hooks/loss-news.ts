/** Tells an agent of lines that it has lost, or has taken from another. */
import { join } from "node:path";
import { isAtOrBelow } from "../core/actors.js";
import { repositoryAt } from "../git/repository.js";
import { isAtWork } from "../record/model.js";
import { type Loss, type LossId, OUTSIDE, removedWorktrees, withRecord } from "../record/record.js";
import { stateOf } from "../sessions/agents.js";
import type { Presence } from "./check-in.js";
import { MOST_MENTIONED } from "./gate.js";
import type { Hook } from "./hook.js";
import * as texts from "./notice-texts.js";

export async function tellOfLosses(hook: Hook, presence: Presence, top: string, ids: LossId[]): Promise<void> {
  const { losses, quotes } = stillMissing(hook, presence, top, ids);
  const { actor, cwd } = hook.call;
  const run = texts.commandIn(top, cwd);
  const isOwn = (name: string): boolean => isAtOrBelow(name, actor);
  const isByAgent = ({ by }: Loss): boolean => by.some((name) => name !== OUTSIDE);
  const caused = losses.filter(({ by, authors }) => by.some(isOwn) && !authors.every(isOwn));
  // Between an agent and its sub-agents, the only news is a sub-agent's overwrite or discard of the agent's own lines.
  const isInFamily = ({ authors, by, how }: Loss): boolean =>
    by.some(isOwn) &&
    by.every((name) => isOwn(name) || name === OUTSIDE) &&
    (how === "edited" || how === "committed" || !authors.includes(actor));
  const isOwnDoing = (loss: Loss): boolean =>
    caused.includes(loss) && (loss.by.includes(actor) || !loss.authors.includes(actor));
  // A person commits what their agents wrote as a matter of course.
  const suffered = losses
    .filter((loss) => !isOwnDoing(loss) && loss.authors.some(isOwn) && !isInFamily(loss))
    .filter((loss) => loss.how !== "committed" || isByAgent(loss));

  if (suffered[0]) hook.say(texts.linesLost(suffered, quotes.get(suffered[0]) ?? "", run));

  // A command such as `sed -i s/a/b/` passes beside a working agent's lines, in the hope that it misses them.
  const isWorking = (name: string): boolean =>
    name !== OUTSIDE &&
    !isOwn(name) &&
    !isAtOrBelow(actor, name) &&
    isAtWork(stateOf(presence.repository, name, hook.now));
  const surprising = caused.filter(
    ({ foreseen, how, authors }) => !foreseen || (how === "overwritten" && authors.some(isWorking)),
  );
  if (surprising.length > 0) hook.say(texts.linesHarmed(surprising, run));
  const memos = hook.memosIn(presence.repository);
  const wasUnseen = ({ path }: Loss): boolean => memos.has("unread", join(top, path));
  const persons = caused.filter(
    (loss) => loss.how !== "committed" && (wasUnseen(loss) || (!loss.foreseen && loss.authors.includes(OUTSIDE))),
  );
  if (persons.length > 0) {
    hook.tellPerson(texts.personsLinesLost(actor, persons, run));
    memos.delete(
      "unread",
      persons.map(({ path }) => join(top, path)),
    );
  }
  const harmed = caused.filter(
    (loss) => persons.includes(loss) || loss.authors.some((name) => name !== OUTSIDE && !isOwn(name)),
  );
  await logLosses(hook, top, harmed);
}

function stillMissing(hook: Hook, { repository }: Presence, top: string, ids: LossId[]) {
  const copy = repositoryAt(top);
  const quotes = new Map<Loss, string>();
  if (!copy) {
    const inEach = removedWorktrees(repository).map((gone) => withRecord(gone, (record) => record.findLosses(ids)));
    return { losses: inEach.flat(), quotes };
  }
  return hook.inRecord(copy, (record) => {
    record.scan(ids.slice(0, MOST_MENTIONED).map(({ path }) => path));
    const losses = record.findLosses(ids);
    for (const loss of losses.slice(0, MOST_MENTIONED))
      quotes.set(loss, loss.how === "committed" ? "" : record.quoteLoss(loss));
    return { losses, quotes };
  });
}

async function logLosses(hook: Hook, top: string, losses: Loss[]): Promise<void> {
  const workspace = losses.length > 0 ? hook.workspaces.workspaceAt(top) : undefined;
  if (!workspace) return;
  const overwrites = losses.slice(0, MOST_MENTIONED).flatMap(({ path, authors, by, how }) => {
    const claimPath = hook.workspaces.claimPathOf(join(top, path));
    const holder = authors.find((name) => name !== OUTSIDE && name !== hook.call.actor) ?? OUTSIDE;
    return claimPath ? { path: claimPath, holder, detail: by.length > 1 ? `${how} while its command ran` : how } : [];
  });
  await hook.ask(workspace, { op: "report", touches: [], overwrites });
}
