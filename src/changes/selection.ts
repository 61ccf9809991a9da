/** Which changes `diff`, `commit` and `undo` are about: one author's, with its sub-agents', and perhaps only in some paths. */

import { actorName, isAtOrBelow } from "../core/actors.js";
import { badInput, KiwiError } from "../core/errors.js";
import { quoteWord, some } from "../core/quoting.js";
import type { ChangedFile, SelectOptions } from "./api.js";
import { type Change, type ChangeFilter, type Loss, OUTSIDE } from "./model.js";

const MOST_NAMED = 20;

export class Selection {
  /** The name shown for the author. */
  readonly author: string;
  /** In the record's form: a folder ends in `/`. */
  readonly paths: string[] | undefined;
  readonly #missing: string[];
  readonly #names: string[];
  readonly #uncertain: SelectOptions["uncertain"];

  constructor(
    caller: string,
    { paths, missing = [] }: { paths?: string[]; missing?: string[] },
    { by, uncertain }: SelectOptions,
  ) {
    if (uncertain !== undefined && uncertain !== "include" && uncertain !== "skip") {
      throw badInput("invalid choice for uncertain changes", `expected include or skip, and got ${uncertain}`);
    }
    const name = by === undefined ? caller : actorName(by);
    this.author = authorOf(name);
    // What a person's `kiwi run` changes is recorded under a sub-agent of their own name.
    this.#names = [this.author, name];
    this.paths = paths;
    this.#missing = missing;
    this.#uncertain = uncertain ?? (paths && "include");
  }

  get isForPerson(): boolean {
    return this.author === OUTSIDE;
  }

  owns = (actor: string): boolean => this.#names.some((name) => isAtOrBelow(actor, name));

  /** Whether a change counts as the author's, wherever it is. */
  picks: ChangeFilter = ({ authors }) =>
    authors.every(this.owns) || (this.#uncertain === "include" && authors.some(this.owns));

  /** Those that may be the author's, where the caller has not said what to do with them. */
  undecided(changes: Change[]): Change[] {
    return this.#uncertain ? [] : changes.filter((change) => change.authors.some(this.owns) && !this.picks(change));
  }

  /** Throws if a path is mistyped. */
  requireKnown(changes: Change[]): void {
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
    const undecided = this.undecided(changes);
    if (undecided.length === 0) return;
    const list = listOf(undecided.map(({ path, authors }) => `${path} (${authors.join(" or ")})`));
    throw new KiwiError("conflict", "some changes are uncertain", {
      detail: `kiwi cannot tell who made these: ${list}. Name the paths that you mean, or add --uncertain include or --uncertain skip`,
      changes: byFile(undecided),
    });
  }

  /** The error for an author with nothing to `verb`. */
  nothingTo(verb: string, changes: Change[]): KiwiError {
    const others = [...new Set(changes.flatMap(({ authors }) => authors))].filter((actor) => !this.owns(actor));
    const where = this.paths ? " in those paths" : "";
    const hint = others.length > 0 ? `. There are changes by ${listOf(others)}: see kiwi status` : "";
    return new KiwiError("conflict", `nothing to ${verb}`, {
      detail: `${this.author} has no uncommitted changes${where}${hint}`,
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
  for (const { path, kind, authors, added, removed, certain } of changes) {
    const shares = files.get(path)?.authors ?? [];
    files.set(path, { path, kind, authors: shares });
    for (const actor of authors) {
      const same = shares.find((share) => share.actor === actor && share.certain === certain);
      if (same) Object.assign(same, { added: same.added + added, removed: same.removed + removed });
      else shares.push({ actor, added, removed, certain });
    }
  }
  return [...files.values()];
}

/** The arguments of the `kiwi restore` that brings back these lines. `words` are the paths, as they must be typed. */
export function restoreArguments({ authors, how }: Pick<Loss, "authors" | "how">, words: string[]): string {
  return [...words, ...(how === "replaced" ? ["--by", shellWord(likeliestAuthor(authors))] : [])].join(" ");
}

export function likeliestAuthor(authors: string[]): string {
  return authors.find((name) => name !== OUTSIDE) ?? OUTSIDE;
}

export function listOf(items: string[]): string {
  return some(items, MOST_NAMED);
}

/** A path or name as an argument of a command, where it cannot pass for an option. */
export function shellWord(word: string): string {
  return quoteWord(word.startsWith("-") ? `./${word}` : word);
}
