/** Tells an agent, once, what has happened to its work and to the files that it waits for. */

import { type Repository, repositoryAround, repositoryAt } from "../git/repository.js";
import { holderOf, type WantedFile } from "../sessions/agents.js";
import { committerIn } from "../sessions/commit-marker.js";
import { type Notice, postNotice, postWaiter, takeNotices, type WaiterNote } from "../sessions/inbox.js";
import { QUEUED_MS } from "../sessions/needs.js";
import { type Presence, switchedCopies } from "./check-in.js";
import type { Verdict } from "./gate.js";
import type { Hook } from "./hook.js";
import { showAccidents, tellOfLosses } from "./loss-news.js";
import * as texts from "./notice-texts.js";
import { authorsInTheWay, changesSince, fileOf, freeAmong } from "./queue.js";

/** More would bury the tool's own result. The rest wait for the next hook. */
const MOST_AT_ONCE = 4;

/** Delivers what this hook can. A refusal always reaches the model, and never has room for a message to the person. */
export async function tellNews(hook: Hook, isRefusal: boolean): Promise<void> {
  const toModel = isRefusal || hook.call.hearsContext;
  const toPerson = !isRefusal && hook.call.reachesPerson === true;
  if (!toModel && !toPerson) return;
  for (const switched of toModel ? takeSwitches(hook) : []) hook.say(`kiwi: ${texts.branchSwitched(switched)}`);
  for (const presence of hook.presences) {
    const { repository, agent } = presence;
    // Losses are not told during a commit: git's hooks may have stashed the lines, and will put them back.
    const isDue = ({ kind }: Notice): boolean =>
      (kind === "person" || kind === "accidents" ? toPerson : toModel) &&
      !((kind === "losses" || kind === "accidents") && committerIn(repository));
    let room = MOST_AT_ONCE;
    const waiters: WaiterNote[] = [];
    // All waiters are told of in one notice, and so are all accidents, so they take no room.
    for (const notice of takeNotices(
      repository,
      agent.actor,
      (each) => isDue(each) && (each.kind === "waiter" || each.kind === "accidents" || room-- > 0),
    )) {
      if (notice.kind === "text") hook.say(notice.text);
      else if (notice.kind === "person") hook.tellPerson(notice.text);
      else if (notice.kind === "losses") await tellOfLosses(hook, presence, notice);
      else if (notice.kind === "accidents") await showAccidents(hook, presence, notice);
      else waiters.push(notice);
    }
    if (!toModel) continue;
    tellOfWaiters(hook, presence, waiters);
    for (const top of new Set(agent.queued.map((wanted) => wanted.top))) await tellWhatIsFree(hook, presence, top);
  }
}

/** Gives the branch switches that the agent has not heard of, and notes them as told. */
export function takeSwitches(hook: Hook): texts.Switch[] {
  return hook.presences.flatMap((presence) => {
    const switches = switchedCopies(presence);
    if (switches.length === 0) return [];
    hook.update(presence.repository, (agent) => {
      for (const { top, to } of switches) agent.branches[top] = to;
    });
    return switches;
  });
}

/**
 * Tells of a verdict's lost claims at once. Waiters and other clones go to the inbox, since this hook may not reach the
 * model.
 */
export function tellOfVerdict(hook: Hook, repository: Repository | undefined, verdict: Verdict): void {
  const { actor } = hook.call;
  if (verdict.lost.length > 0) hook.say(texts.claimRegained(verdict.lost));
  if (!repository) return;
  for (const { actor: waiter, path, isExplicit } of verdict.waiters) {
    postWaiter(repository, actor, { waiter, path, claim: isExplicit ? path : undefined });
  }
  const news = verdict.elsewhere.filter(({ claimed_by, path }) =>
    hook.isNews(repository, "clone", `${claimed_by}\n${path}`),
  );
  if (news.length > 0) postNotice(repository, actor, texts.editedInOtherClone(news));
}

/** Tells a holder, in one notice, who still waits for its files. */
function tellOfWaiters(hook: Hook, presence: Presence, notes: WaiterNote[]): void {
  if (notes.length === 0) return;
  const { actor, cwd } = hook.call;
  const { repository } = presence;
  const { agents, authorNamed } = hook.situationIn(repository);
  const isHandedOver = (waiter: string, wanted: WantedFile): boolean => {
    const copy = repositoryAround(wanted.top);
    if (!copy || !wanted.authors.includes(actor)) return false;
    const theirs = hook.situationIn(copy, waiter);
    return !hook.inRecord(copy, (record) => authorsInTheWay(record, theirs, wanted)).includes(actor);
  };
  const news = notes.flatMap((note) => {
    const waiter = agents.find((agent) => holderOf(agent) === note.waiter)?.actor ?? note.waiter;
    const { state, queued } = authorNamed(waiter) ?? {};
    const isWanted = ({ path }: WantedFile): boolean => path === note.path || path.startsWith(note.claim ?? "/");
    const wanted = queued?.find(isWanted);
    if (state === "ended" || (note.isQueued && !wanted)) return [];
    if (wanted && !note.claim && isHandedOver(waiter, wanted)) return [];
    const isNews = hook.isNews(repository, "waiter", [waiter, note.claim ?? note.path, wanted?.since].join("\n"));
    return isNews ? { ...note, top: note.claim ? undefined : wanted?.top } : [];
  });
  if (news.length > 0) hook.say(texts.someoneWaits(news, texts.commandIn(news[0]?.top ?? presence.agent.top, cwd)));
}

async function tellWhatIsFree(hook: Hook, presence: Presence, top: string): Promise<void> {
  const { actor } = hook.call;
  const copy = repositoryAt(top);
  const isStale = (wanted: WantedFile): boolean =>
    wanted.top === top && (!copy || hook.now - wanted.since >= QUEUED_MS);
  // A file that this very hook has refused is left out.
  const queued = presence.agent.queued.filter(
    (wanted) => wanted.top === top && wanted.since !== hook.now && !isStale(wanted),
  );
  const free = copy && queued.length > 0 && !committerIn(copy) ? await freeAmong(hook, copy, queued) : [];
  if (copy && free.length > 0) {
    const files = hook.inRecord(copy, (record) =>
      free.map((wanted) => ({ path: wanted.path, changes: changesSince(record, actor, wanted) })),
    );
    hook.say(texts.filesAreFree(files));
  } else if (!presence.agent.queued.some(isStale)) return;
  hook.memosIn(presence.repository).add("wanted", free);
  hook.update(presence.repository, (agent) => {
    agent.queued = agent.queued.filter((file) => !isStale(file) && !free.some((each) => fileOf(each) === fileOf(file)));
  });
}
