/** Tells an agent of lines that it has lost, or has taken from another. */
import { join } from "node:path";
import { isAtOrBelow } from "../core/actors.js";
import { repositoryAt } from "../git/repository.js";
import { OUTSIDE } from "../record/model.js";
import type { LossNote } from "../sessions/inbox.js";
import type { Presence } from "./check-in.js";
import { MOST_MENTIONED } from "./gate.js";
import type { Hook } from "./hook.js";
import * as texts from "./notice-texts.js";

export async function tellOfLosses(hook: Hook, presence: Presence, top: string, notes: LossNote[]): Promise<void> {
  const copy = repositoryAt(top);
  const { actor, cwd } = hook.call;
  const run = texts.commandIn(top, cwd);
  const isOwn = (name: string): boolean => isAtOrBelow(name, actor);
  const isByAgent = ({ by }: LossNote): boolean => by.some((name) => name !== OUTSIDE);
  const caused = notes.filter(({ by, authors }) => by.some(isOwn) && !authors.every(isOwn));
  // Between an agent and its sub-agents, the only news is a sub-agent's overwrite or discard of the agent's own lines.
  const isInFamily = ({ authors, by, how }: LossNote): boolean =>
    by.some(isOwn) &&
    by.every((name) => isOwn(name) || name === OUTSIDE) &&
    (how === "edited" || how === "committed" || !authors.includes(actor));
  const isOwnDoing = (note: LossNote): boolean =>
    caused.includes(note) && (note.by.includes(actor) || !note.authors.includes(actor));
  // A person commits what their agents wrote as a matter of course.
  const suffered = notes
    .filter((note) => !isOwnDoing(note) && note.authors.some(isOwn) && !isInFamily(note))
    .filter((note) => note.how !== "committed" || isByAgent(note));

  if (!copy) {
    // The worktree has been removed.
    if (suffered.length > 0) hook.say(texts.linesLost(suffered, "", run));
  } else if (suffered.length > 0) {
    const text = hook.inRecord(copy, (record) => {
      const restorable = new Map(record.losses().map((loss) => [`${loss.at} ${loss.path}`, loss]));
      const lossOf = ({ at, path }: LossNote) => restorable.get(`${at} ${path}`);
      record.scan(suffered.slice(0, MOST_MENTIONED).map(({ path }) => path));
      const current = new Set(record.losses().map(({ at, path }) => `${at} ${path}`));
      const missing = suffered.filter(
        (note) => note.how === "committed" || !note.isKept || current.has(`${note.at} ${note.path}`),
      );
      return missing[0] && texts.linesLost(missing, lossOf(missing[0])?.diff ?? "", run);
    });
    if (text) hook.say(text);
  }

  const surprising = caused.filter(({ foreseen }) => !foreseen);
  if (surprising.length > 0) hook.say(texts.linesHarmed(surprising, run));
  const memos = hook.memosIn(presence.repository);
  const wasUnseen = ({ path }: LossNote): boolean => memos.has("unread", join(top, path));
  const persons = caused.filter(
    (note) => note.how !== "committed" && (wasUnseen(note) || (!note.foreseen && note.authors.includes(OUTSIDE))),
  );
  if (persons.length > 0) {
    hook.tellPerson(texts.personsLinesLost(actor, persons, run));
    memos.delete(
      "unread",
      persons.map(({ path }) => join(top, path)),
    );
  }
  const harmed = caused.filter(
    (note) => persons.includes(note) || note.authors.some((name) => name !== OUTSIDE && !isOwn(name)),
  );
  await logLosses(hook, top, harmed);
}

async function logLosses(hook: Hook, top: string, losses: LossNote[]): Promise<void> {
  const workspace = losses.length > 0 ? hook.workspaces.workspaceAt(top) : undefined;
  if (!workspace) return;
  const overwrites = losses.slice(0, MOST_MENTIONED).flatMap(({ path, authors, by, how }) => {
    const claimPath = hook.workspaces.claimPathOf(join(top, path));
    const holder = authors.find((name) => name !== OUTSIDE && name !== hook.call.actor) ?? OUTSIDE;
    return claimPath ? { path: claimPath, holder, detail: by.length > 1 ? `${how} while its command ran` : how } : [];
  });
  await hook.ask(workspace, { op: "report", touches: [], overwrites });
}
