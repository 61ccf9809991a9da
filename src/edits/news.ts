/** Tells an agent, once, what has happened to its work and to the files that it waits for. */
import { join } from "node:path";
import type { PlaceInLine } from "../changes/agents.js";
import { OUTSIDE } from "../changes/model.js";
import { type LossNote, type Notice, postNotice, postWaiter, takeNotices } from "../changes/notices.js";
import { isAtOrBelow } from "../core/actors.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { committerIn } from "./calls.js";
import { type Presence, switchedCopies } from "./check-in.js";
import { MOST_MENTIONED, type Verdict } from "./gate.js";
import type { Hook } from "./hook.js";
import { authorsInTheWay, changesSince, fileOf, IN_LINE_MS, leaveLine } from "./line.js";
import * as texts from "./notice-texts.js";
import { AgentSituation } from "./situation.js";

/** More would bury the tool's own result. The rest wait for the next hook. */
const MOST_AT_ONCE = 4;

export async function tellNews(hook: Hook): Promise<void> {
  for (const switched of takeSwitches(hook)) hook.say(`kiwi: ${texts.branchSwitched(switched)}`);
  for (const presence of hook.presences) {
    const { repository, agent } = presence;
    // What a commit's hooks have set aside may be back in a moment.
    const isDue = ({ kind }: Notice): boolean => kind !== "losses" || !committerIn(repository);
    for (const notice of takeNotices(repository, agent.actor, { most: MOST_AT_ONCE, isDue })) {
      if (notice.kind === "text") hook.say(notice.text);
      else if (notice.kind === "losses") await tellOfLosses(hook, presence, notice.top, notice.losses);
      else if (hook.isNews(presence, "waiter", `${notice.waiter}\n${notice.path}`))
        hook.say(texts.someoneWaits(notice));
    }
    for (const place of presence.agent.line) await tellIfFree(hook, presence, place);
  }
}

/** The branches that were switched under the agent, of which it now knows. */
export function takeSwitches(hook: Hook): texts.Switch[] {
  return hook.presences.flatMap((presence) => {
    const switches = switchedCopies(presence.agent);
    if (switches.length === 0) return [];
    hook.update(presence, (agent) => {
      for (const { top, to } of switches) agent.branches[top] = to;
    });
    return switches;
  });
}

/** What the store mentioned in passing. It is kept as notices, since this hook may not be one that can speak. */
export function tellOfVerdict(hook: Hook, repository: Repository | undefined, verdict: Verdict): void {
  const { actor } = hook.call;
  if (verdict.lost.length > 0) hook.say(texts.claimRegained(verdict.lost));
  if (!repository) return;
  for (const waiter of verdict.waiters) postWaiter(repository, actor, waiter.actor, waiter.path);
  const presence = hook.presenceIn(repository);
  const news = verdict.elsewhere.filter(({ claimed_by, path }) =>
    hook.isNews(presence, "clone", `${claimed_by}\n${path}`),
  );
  if (news.length > 0) postNotice(repository, actor, texts.editedInOtherClone(news));
}

async function tellOfLosses(hook: Hook, presence: Presence, top: string, notes: LossNote[]): Promise<void> {
  const copy = repositoryAround(top);
  const { actor, cwd } = hook.call;
  const run = texts.commandIn(top, cwd);
  const isOwn = (name: string): boolean => isAtOrBelow(name, actor);
  const isByAgent = ({ by }: LossNote): boolean => by.some((name) => name !== OUTSIDE);
  const caused = notes.filter(({ by, authors }) => by.some(isOwn) && !authors.every(isOwn));
  // A person commits what their agents wrote as a matter of course.
  const suffered = notes.filter(
    (note) => !caused.includes(note) && note.authors.some(isOwn) && (note.how !== "committed" || isByAgent(note)),
  );

  if (copy?.top !== top) {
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
  const wasUnseen = ({ path }: LossNote): boolean => presence.agent.unseen.includes(join(top, path));
  const persons = caused.filter(
    (note) => note.how !== "committed" && (wasUnseen(note) || (!note.foreseen && note.authors.includes(OUTSIDE))),
  );
  if (persons.length > 0) {
    hook.warn(texts.personsLinesLost(actor, persons, run));
    hook.update(presence, (agent) => {
      const told = new Set(persons.map(({ path }) => join(top, path)));
      agent.unseen = agent.unseen.filter((file) => !told.has(file));
    });
  }
  const harmed = caused.filter(
    (note) => persons.includes(note) || note.authors.some((name) => name !== OUTSIDE && !isOwn(name)),
  );
  await logLosses(hook, top, harmed);
}

async function logLosses(hook: Hook, top: string, losses: LossNote[]): Promise<void> {
  const workspace = losses.length > 0 ? hook.places.workspaceAt(top) : undefined;
  if (!workspace) return;
  const overwrites = losses.slice(0, MOST_MENTIONED).flatMap(({ path, authors, by, how }) => {
    const target = hook.places.locate(join(top, path), { keepLink: true })?.target;
    const holder = authors.find((name) => name !== OUTSIDE && name !== hook.call.actor) ?? OUTSIDE;
    return target ? { path: target.path, holder, detail: by.length > 1 ? `${how} while its command ran` : how } : [];
  });
  await hook.ask(workspace, { op: "report", touches: [], overwrites });
}

async function tellIfFree(hook: Hook, presence: Presence, place: PlaceInLine): Promise<void> {
  // It was refused by this very hook.
  if (place.since === hook.now) return;
  const { actor } = hook.call;
  const copy = repositoryAround(place.top) ?? presence.repository;
  const { workspace, target } = hook.places.locate(fileOf(place), { keepLink: false }) ?? {};
  if (workspace && target && copy.top === place.top && hook.now - place.since < IN_LINE_MS) {
    if (committerIn(copy)) return;
    const situation = new AgentSituation(copy, { actor }, hook.now);
    const changes = hook.inRecord(copy, (record) =>
      authorsInTheWay(copy, record, situation, place).length > 0 ? undefined : changesSince(copy, record, actor, place),
    );
    if (changes === undefined) return;
    const touches = [{ path: target.path, kind: "claim" as const }];
    const verdict = await hook.ask(workspace, {
      op: "look",
      touches,
      yielding: situation.yielding(workspace.config.shareFiles),
    });
    if (!verdict || verdict.held.length > 0) return;
    hook.say(texts.fileIsFree(place.path, changes));
  }
  hook.update(presence, (agent) => leaveLine(agent, { ...copy, top: place.top }, [place.path]));
}
