/** Tells an agent, once, what has happened to its work and to the files that it waits for. */

import { blockedAmong } from "../core/refusals.js";
import { type Repository, repositoryAround, repositoryAt } from "../git/repository.js";
import { holderOf, type PlaceInLine } from "../sessions/agents.js";
import { committerIn } from "../sessions/commit-hold.js";
import { type Notice, postNotice, postWaiter, takeNotices, type WaiterNote } from "../sessions/notices.js";
import { type Presence, switchedCopies } from "./check-in.js";
import type { Touch, Verdict } from "./gate.js";
import type { Hook } from "./hook.js";
import { authorsInTheWay, changesSince, fileOf, IN_LINE_MS } from "./line.js";
import { tellOfLosses } from "./loss-news.js";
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
    const waiters = takeNotices(repository, agent.actor, { most: Infinity, isDue: ({ kind }) => kind === "waiter" });
    for (const notice of takeNotices(repository, agent.actor, { most: MOST_AT_ONCE, isDue })) {
      if (notice.kind === "text") hook.say(notice.text);
      else if (notice.kind === "losses") await tellOfLosses(hook, presence, notice.top, notice.losses);
      else waiters.push(notice);
    }
    tellOfWaiters(
      hook,
      presence,
      waiters.filter((notice) => notice.kind === "waiter"),
    );
    for (const top of new Set(agent.line.map((place) => place.top))) await tellWhatIsFree(hook, presence, top);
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

/** Passes on a verdict's lost claims, waiters and other clones. The last two are posted, as this hook may not be heard. */
export function tellOfVerdict(hook: Hook, repository: Repository | undefined, verdict: Verdict): void {
  const { actor } = hook.call;
  if (verdict.lost.length > 0) hook.say(texts.claimRegained(verdict.lost));
  if (!repository) return;
  for (const { actor: waiter, path, isExplicit } of verdict.waiters) {
    postWaiter(repository, actor, { waiter, path, claim: isExplicit ? path : undefined });
  }
  const presence = hook.presenceIn(repository);
  const news = verdict.elsewhere.filter(({ claimed_by, path }) =>
    hook.isNews(presence, "clone", `${claimed_by}\n${path}`),
  );
  if (news.length > 0) postNotice(repository, actor, texts.editedInOtherClone(news));
}

/** Tells a holder, in one notice, who still waits for its files. */
function tellOfWaiters(hook: Hook, presence: Presence, notes: WaiterNote[]): void {
  if (notes.length === 0) return;
  const { actor, cwd } = hook.call;
  const { repository } = presence;
  const { agents, authorNamed } = new AgentSituation(repository, { actor }, hook.now);
  const isHandedOver = (waiter: string, place: PlaceInLine): boolean => {
    const copy = repositoryAround(place.top);
    if (!copy || !place.authors.includes(actor)) return false;
    const theirs = new AgentSituation(copy, { actor: waiter }, hook.now);
    return !hook.inRecord(copy, (record) => authorsInTheWay(copy, record, theirs, place)).includes(actor);
  };
  const news = notes.flatMap((note) => {
    const waiter = agents.find((agent) => holderOf(agent) === note.waiter)?.actor ?? note.waiter;
    const { state, line } = authorNamed(waiter) ?? {};
    const isWanted = ({ path }: PlaceInLine): boolean => path === note.path || path.startsWith(note.claim ?? "/");
    const place = line?.find((each) => !each.isSilent && isWanted(each));
    if (state === "ended" || (note.isInLine && !place)) return [];
    if (place && !note.claim && isHandedOver(waiter, place)) return [];
    const isNews = hook.isNews(presence, "waiter", [waiter, note.claim ?? note.path, place?.since].join("\n"));
    return isNews ? { ...note, top: note.claim ? undefined : place?.top } : [];
  });
  if (news.length > 0) hook.say(texts.someoneWaits(news, texts.commandIn(news[0]?.top ?? presence.agent.top, cwd)));
}

async function tellWhatIsFree(hook: Hook, presence: Presence, top: string): Promise<void> {
  const { actor } = hook.call;
  const copy = repositoryAt(top);
  const isStale = (place: PlaceInLine): boolean => place.top === top && (!copy || hook.now - place.since >= IN_LINE_MS);
  // A place that this very hook took is left out.
  const places = presence.agent.line.filter(
    (place) => place.top === top && !place.isSilent && place.since !== hook.now && !isStale(place),
  );
  const free = copy && places.length > 0 && !committerIn(copy) ? await freeAmong(hook, copy, places) : [];
  if (copy && free.length > 0) {
    const files = hook.inRecord(copy, (record) =>
      free.map((place) => ({ path: place.path, changes: changesSince(copy, record, actor, place) })),
    );
    hook.say(texts.filesAreFree(files));
  } else if (!presence.agent.line.some(isStale)) return;
  hook.update(presence, (agent) => {
    agent.line = agent.line.filter((place) => !isStale(place));
    for (const place of agent.line) if (free.some((each) => fileOf(each) === fileOf(place))) place.isSilent = true;
  });
}

/** The places that neither lines nor claims are in the way of. */
async function freeAmong(hook: Hook, copy: Repository, places: PlaceInLine[]): Promise<PlaceInLine[]> {
  const situation = new AgentSituation(copy, { actor: hook.call.actor }, hook.now);
  const clear = hook.inRecord(copy, (record) =>
    places.filter((place) => authorsInTheWay(copy, record, situation, place).length === 0),
  );
  const workspace = clear[0] && hook.places.locate(fileOf(clear[0]), { keepLink: false })?.workspace;
  if (!workspace) return [];
  await situation.releaseEnded((request) => hook.ask(workspace, request));
  const targets = clear.flatMap((place) => {
    const target = hook.places.locate(fileOf(place), { keepLink: false })?.target;
    return target ? { ...target, place } : [];
  });
  const touches = targets.map(({ path }): Touch => ({ path, kind: "claim" }));
  const yielding = situation.yielding(workspace.config.shareFiles);
  const verdict = await hook.ask(workspace, { op: "look", touches, yielding });
  if (!verdict) return [];
  const held = new Set(blockedAmong(targets, verdict.held).map(([{ key }]) => key));
  return targets.filter(({ key }) => !held.has(key)).map(({ place }) => place);
}
