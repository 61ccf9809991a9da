/** Which agent made a recent commit or stash entry. Git's reflogs show what was made while the agent's command ran. */
import { join } from "node:path";
import { isAtOrBelow } from "../core/actors.js";
import { followStash, movesSince, type ReflogMarks } from "../git/reflog.js";
import { headOf, type Repository } from "../git/repository.js";
import type { GitOptions } from "../git/run.js";
import { readList, writeJson } from "../record/small-files.js";
import type { OpenCall } from "./calls.js";

const MOST_KEPT = 500;
/** The reasons that git gives in the reflog for a commit that it has made. Each begins with the command's name. */
const MAKES_COMMIT = /^(?:commit|cherry-pick|revert|(?:rebase|pull)(?=.*\((?:pick|reword|squash|fixup|continue)\)))/;

export interface Made {
  id: string;
  actor: string;
  at: number;
  /** Its command did not show that it would make one, as a script does not. */
  unforeseen?: true;
}

/** Notes what was made during a command. Says whether HEAD or the stash moved, and whether an entry left the stash. */
export function noteMade(
  repository: Repository,
  { actor, since, command = "", commits }: OpenCall,
  marks: ReflogMarks,
  options: GitOptions,
): { hasMoved: boolean; hasTakenStash: boolean } {
  const moves = movesSince(repository, marks.head, { ...options, since });
  const { added, gone } = followStash(repository, marks.stash, options);
  const found = [
    ...moves.flatMap(({ id, from, reason }) => {
      const verb = MAKES_COMMIT.exec(reason)?.[0];
      return verb ? { id, verb, onto: from ?? "" } : [];
    }),
    ...added.map((id) => ({ id, verb: "stash", onto: undefined })),
  ];
  const known = found.length > 0 ? readList<Made>(fileOf(repository)) : [];
  const made = found.flatMap(({ id, verb, onto }): Made | [] => {
    const at = Date.now();
    if (command.includes(verb) || (commits && verb === "commit")) return { id, actor, at };
    const guarded = onto === undefined ? undefined : known.findLast((each) => each.id === childOf(onto));
    const isAnothers = guarded && guarded.at >= since && !isAtOrBelow(actor, guarded.actor);
    return isAnothers ? [] : { id, actor, at, unforeseen: true };
  });
  if (made.length > 0) keep(repository, [...known, ...made]);
  return { hasMoved: moves.length + added.length + gone.length > 0, hasTakenStash: gone.length > 0 };
}

/** From the commit guard or `kiwi commit`: the next commit on HEAD is this actor's, and not that of another whose script is running. */
export function noteCommitter(repository: Repository, actor: string): void {
  const note = { id: childOf(headOf(repository) ?? ""), actor, at: Date.now() };
  keep(repository, [...readList<Made>(fileOf(repository)).filter(({ id }) => !id.startsWith(childOf(""))), note]);
}

/** Rewritten commits stay their makers'. `newIds` has each one's new id by its old one. */
export function keepMakers(repository: Repository, newIds: Map<string, string>): void {
  const known = readList<Made>(fileOf(repository));
  const copies = known.flatMap((made) => {
    const id = newIds.get(made.id);
    return id && id !== made.id ? { ...made, id } : [];
  });
  if (copies.length > 0) keep(repository, [...known, ...copies]);
}

/** Several for one id if their commands ran side by side, and nothing shows which of them it was. */
export function makersOf(repository: Repository, ids: string[]): Made[] {
  const wanted = new Set(ids);
  const made = readList<Made>(fileOf(repository)).filter(({ id }) => wanted.has(id));
  const foreseen = new Set(made.flatMap(({ id, unforeseen }) => (unforeseen ? [] : id)));
  return made.filter(({ id, unforeseen }) => !unforeseen || !foreseen.has(id));
}

/** Stands for a commit that has no id yet. */
function childOf(parent: string): string {
  return `after ${parent}`;
}

function keep(repository: Repository, made: Made[]): void {
  writeJson(repository, fileOf(repository), made.slice(-MOST_KEPT));
}

function fileOf({ commonFolder }: Repository): string {
  return join(commonFolder, "kiwi", "made.json");
}
