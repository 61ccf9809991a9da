/** Which changes `diff`, `commit` and `undo` are about: some authors', with their sub-agents', and perhaps only in some paths. */

import { actorName, isAtOrBelow, OUTSIDE } from "../core/actors.js";
import { badInput, KiwiError } from "../core/errors.js";
import { quoteWord, some } from "../core/quoting.js";
import type { Repository } from "../git/repository.js";
import type { TurnScope } from "../record/last-turn.js";
import type { Change } from "../record/shares.js";
import { earlierSessions } from "../sessions/succession.js";
import type { ChangedFile, FileAuthors, SelectOptions } from "./api.js";

const MOST_NAMED = 20;

interface Reach {
  paths?: string[];
  missing?: string[];
  /** An agent adds `outside` to its own commit. It gets only the changes in `paths` that are certainly a person's. */
  addsPerson?: boolean;
  /** With it, the sessions that the authors continue are known. Their changes count too, unless `leavesEarlier`. */
  repository?: Repository;
  leavesEarlier?: boolean;
}

export class Selection {
  readonly authors: string[];
  /** The name shown for them. */
  readonly author: string;
  /** In the record's form: a folder ends in `/`. */
  readonly paths: string[] | undefined;
  readonly uncertain: SelectOptions["uncertain"];
  readonly repository: Repository | undefined;
  readonly #earlier: string[];
  readonly #missing: string[];
  readonly #names: string[];
  /** The only files in which `outside` counts, where an agent has added it. */
  readonly #personsFiles: Set<string> | undefined;

  constructor(
    caller: string,
    { paths, missing = [], addsPerson, repository, leavesEarlier }: Reach,
    { by = caller, uncertain }: SelectOptions,
  ) {
    if (uncertain !== undefined && uncertain !== "include" && uncertain !== "skip") {
      throw badInput("invalid choice for uncertain changes", `expected include or skip, and got ${uncertain}`);
    }
    const given: unknown[] = [by].flat();
    if (given.length === 0) throw badInput("by is empty", "leave it out to mean your own changes");
    if (!given.every((name) => typeof name === "string")) throw badInput("by must be a name or a list of names");
    const names = given.map(actorName);
    this.authors = [...new Set(names.map(authorOf))];
    this.author = this.authors.join(" and ");
    // What a person's `kiwi run` changes is recorded under a sub-agent of their own name.
    this.#names = addsPerson ? [...this.authors] : [...this.authors, ...names];
    this.repository = repository;
    const earlier = repository ? this.authors.flatMap((author) => earlierSessions(repository, author)) : [];
    this.#earlier = [...new Set(earlier)].filter((session) => !this.authors.includes(session));
    if (!leavesEarlier) this.#names.push(...this.#earlier);
    this.paths = paths;
    this.uncertain = uncertain ?? (paths && "include");
    this.#missing = missing;
    this.#personsFiles = addsPerson ? new Set(paths) : undefined;
  }

  /** Whether it takes a person's changes wherever they are. */
  get isForPerson(): boolean {
    return this.authors.includes(OUTSIDE) && !this.#personsFiles;
  }

  owns = (actor: string): boolean => this.#names.some((name) => isAtOrBelow(actor, name));

  /** Whether a change counts as the authors'. */
  picks = ({ authors, path }: { authors: string[]; path?: string }): boolean => {
    const isOwn = (actor: string): boolean => this.owns(actor) && !(this.#personsFiles && actor === OUTSIDE);
    const isNamed = path === undefined || this.#personsFiles?.has(path) !== false;
    return authors.every(isNamed ? this.owns : isOwn) || (this.uncertain === "include" && authors.some(isOwn));
  };

  /** The sessions that the authors continue, and that have some of these changes. */
  earlierIn(changes: Change[]): string[] {
    const authors = [...new Set(changes.flatMap((change) => change.authors))];
    return this.#earlier.filter((session) => authors.some((author) => isAtOrBelow(author, session)));
  }

  /** Those that may be the author's, where the caller has not said what to do with them. */
  undecided(changes: Change[]): Change[] {
    return this.uncertain ? [] : changes.filter((change) => change.authors.some(this.owns) && !this.picks(change));
  }

  /** For the authors' last turn. `onUndecided` hears of its changes that may be theirs, as `undecided` gives them. */
  lastTurn(onUndecided: (changes: Change[]) => void): TurnScope {
    const { author, paths, owns, picks } = this;
    const blank = { certain: false, added: 0, removed: 0, at: 0, ctime: 0, diff: () => "", quote: () => "" };
    const onUncertain: TurnScope["onUncertain"] = (writes) =>
      onUndecided(
        this.undecided(writes.flatMap(({ path, writers }) => writers.map((authors) => ({ ...blank, path, authors })))),
      );
    return { author, paths, owns, picks, onUncertain };
  }

  /** Throws if a path is mistyped. */
  requireKnown(changes: Pick<Change, "path">[]): void {
    const changed = new Set(changes.map(({ path }) => path));
    const unknown = this.#missing.find(
      (name) => !changed.has(name) && !changes.some(({ path }) => path.startsWith(`${name}/`)),
    );
    if (unknown !== undefined) {
      throw new KiwiError("not_found", "file not found", {
        detail: `${unknown} does not exist, and has no uncommitted changes`,
      });
    }
  }

  /** Also throws if the caller has yet to say what to do with uncertain changes. */
  requireClear(changes: Change[]): void {
    this.requireKnown(changes);
    this.requireDecided(changes);
  }

  requireDecided(changes: Change[]): void {
    const undecided = this.undecided(changes);
    if (undecided.length === 0) return;
    const list = listOf(undecided.map(({ path, authors }) => `${path} (${authors.join(" or ")})`));
    throw new KiwiError("conflict", "some changes are uncertain", {
      detail: `kiwi cannot tell who made these: ${list}. Name the paths that you mean, or add --uncertain include or --uncertain skip`,
      changes: byFile(undecided),
    });
  }
}

/** A person has no hooks, so what they write is `outside`'s. */
export function authorOf(actor: string): string {
  return actor.startsWith("user:") && !actor.includes("/") ? OUTSIDE : actor;
}

/** Also what a person's `kiwi run` wrote. */
export function isPerson(author: string): boolean {
  return author === OUTSIDE || author.startsWith("user:");
}

export function byFile(changes: Change[]): ChangedFile[] {
  const files = new Map<string, ChangedFile>();
  for (const { path, kind, authors, added, removed, certain, branches } of changes) {
    const shares = files.get(path)?.authors ?? [];
    files.set(path, { path, kind, authors: shares });
    for (const actor of authors) {
      const same = shares.find((share) => share.actor === actor && share.certain === certain);
      if (same) Object.assign(same, { added: same.added + added, removed: same.removed + removed });
      else shares.push({ actor, added, removed, certain, ...(branches && { branches }) });
    }
  }
  return [...files.values()];
}

export function listOf(items: string[]): string {
  return some(items, MOST_NAMED);
}

/** As in `a.ts (claude:k3x9qa, outside), b.ts`. */
export function listWithAuthors(files: FileAuthors[]): string {
  return listOf(files.map(({ path, authors }) => (authors.length > 0 ? `${path} (${authors.join(", ")})` : path)));
}

/** A path or name as an argument of a command, where it cannot pass for an option. */
export function shellWord(word: string): string {
  return quoteWord(word.startsWith("-") ? `./${word}` : word);
}
