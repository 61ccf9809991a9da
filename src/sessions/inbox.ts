/**
 * Each agent's inbox: what it, or the person at its screen, has yet to be told. A notice is a file in the agent's folder,
 * so posting takes no lock, and of two hooks only the one that deletes the file delivers it.
 */
import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../attempt.js";
import { withParents } from "../core/actors.js";
import { unquoted } from "../core/quoting.js";
import { defer } from "../delivery.js";
import { digest } from "../digest.js";
import type { Repository } from "../git/repository.js";
import type { Loss, LossId } from "../record/losses.js";
import { PRIVATE, writeJson } from "../record/small-files.js";
import { encryptsFiles } from "../record/storage/cipher.js";
import { namesIn, readJson } from "../workspace/stat.js";
import { agentFolder, liveAgents, readAgent } from "./agents.js";
import { heirOf } from "./succession.js";

const MOST_WAITING = 50;
const MOST_LOSSES = 1000;

/** The files of notices that have been taken, and whose removal is deferred. */
const beingDelivered = new Set<string>();

/** `waiter` wants a file that the agent holds, or has work in. */
export interface WaiterNote {
  waiter: string;
  path: string;
  /** The path of the explicit claim that is in the way, which no commit hands over. */
  claim?: string;
  /** The waiter is queued for the file, so the notice is void once it has left the queue. */
  isQueued?: boolean;
}

export type Notice =
  /** `about` names its subjects, so that it can be withdrawn. */
  | { kind: "text"; text: string; about?: string[] }
  /** For the person, and never for the model. */
  | { kind: "person"; text: string; about?: string[] }
  | ({ kind: "waiter" } & WaiterNote)
  /** The agent is an author of these, or may have caused them. */
  | { kind: "losses"; top: string; losses: LossId[] }
  /** The person is to be shown these, unless another agent's hook has done that. */
  | { kind: "accidents"; top: string; losses: LossId[] };

/** The text must be ready for a model to read: short, and with others' words marked as data. */
export function postNotice(repository: Repository, actor: string, text: string, about?: string[]): void {
  // A notice may wait on the disk for days, and its quoted lines may be those of an encrypted file.
  post(repository, actor, { kind: "text", text: encryptsFiles(repository) ? unquoted(text) : text, about }, PRIVATE);
}

/** Shown on the agent's screen, at its next hook that can do that. */
export function postToPerson(repository: Repository, actor: string, text: string, about?: string[]): void {
  post(repository, actor, { kind: "person", text, about }, PRIVATE);
}

/** Takes back what the agent has not yet heard, and is about nothing but these subjects. */
export function withdrawNotices(repository: Repository, actor: string, subjects: Set<string>): void {
  const isDue = (notice: Notice): boolean =>
    "about" in notice && notice.about?.every((subject) => subjects.has(subject)) === true;
  takeNotices(repository, actor, isDue);
}

export function postWaiter(repository: Repository, holder: string, note: WaiterNote): void {
  post(repository, holder, { kind: "waiter", ...note });
}

/** Tells both sides of each loss, whichever process found it. An accident is for the person too, at any agent's screen. */
export function postLosses(repository: Repository, found: Loss[]): void {
  const { top } = repository;
  const idsOf = (losses: Loss[]): LossId[] => losses.slice(0, MOST_LOSSES).map(({ path, at }) => ({ path, at }));
  const news = found.filter(({ report }) => report !== "kept");
  for (const actor of new Set(news.flatMap(({ authors, by }) => [...authors, ...by]))) {
    const theirs = news.filter(({ authors, by }) => authors.includes(actor) || by.includes(actor));
    post(repository, heirOf(repository, actor), { kind: "losses", top, losses: idsOf(theirs) });
  }
  const losses = idsOf(news.filter(({ report }) => report === "listed"));
  for (const { actor } of losses.length > 0 ? liveAgents(repository) : []) {
    post(repository, actor, { kind: "accidents", top, losses });
  }
}

export function hasNotices(repository: Repository, actor: string): boolean {
  return noticeFiles(agentFolder(repository, actor)).length > 0;
}

/** Removes and returns those that `isDue` accepts, oldest first. */
export function takeNotices(repository: Repository, actor: string, isDue: (notice: Notice) => boolean): Notice[] {
  const taken: Notice[] = [];
  for (const file of noticeFiles(agentFolder(repository, actor))) {
    const notice = readJson<Notice>(file);
    if (notice && !isDue(notice)) continue;
    if (take(file) && notice) taken.push(notice);
  }
  return taken;
}

function take(file: string): boolean {
  const remove = (): boolean => attempt(() => fs.unlinkSync(file));
  if (!defer(() => beingDelivered.delete(file) && remove())) return remove();
  beingDelivered.add(file);
  return true;
}

/** What is meant for a sub-agent that has finished goes to its parent. A session that has ended may yet be resumed. */
function post(repository: Repository, actor: string, notice: Notice, mode?: number): void {
  const known = withParents(actor).flatMap((name) => readAgent(repository, name) ?? []);
  const reader =
    known.find(({ phase }) => phase !== "ended") ??
    known.at(-1) ??
    liveAgents(repository).find(({ holder }) => holder === actor);
  if (!reader) return;
  const folder = agentFolder(repository, reader.actor);
  const ending = `-${digest(JSON.stringify(notice).slice(0, 2000))}.json`;
  const waiting = noticeFiles(folder);
  if (waiting.some((file) => file.endsWith(ending))) return;
  for (const oldest of waiting.slice(0, 1 - MOST_WAITING)) attempt(() => fs.unlinkSync(oldest));
  const file = join(folder, `notice-${Date.now()}${ending}`);
  beingDelivered.delete(file);
  writeJson(repository, file, notice, mode);
}

function noticeFiles(folder: string): string[] {
  return namesIn(folder)
    .filter((name) => /^notice-.*\.json$/.test(name))
    .sort()
    .map((name) => join(folder, name))
    .filter((file) => !beingDelivered.has(file));
}
