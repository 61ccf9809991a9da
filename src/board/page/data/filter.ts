import { overlap, ROOT_KEY, withoutSlash } from "../../../core/keys.js";
import type { Claim, ClaimEvent, LedgerEntry, Waiter } from "../../../core/model.js";
import { fold, keyFor } from "./paths.js";

/** What an item can be found by. */
export interface Subject {
  paths: (string | undefined)[];
  texts: (string | undefined)[];
}

type TagsOf<Item> = (item: Item) => { text: string }[];

interface Word {
  /** Absent if the word can only be a path. */
  text?: string;
  key: string;
}

const WORD = /"((?:[^"]|"")+)"|\S+/g;

/**
 * Keeps what matches every word of the query. A word matches text that contains it, and a path that it names, lies in or
 * is a folder of. One that starts with `./` or with the workspace's root is only a path. `resolved` gives the other full
 * paths as claims would show them.
 */
export class Filter {
  readonly #words: Word[];
  /** The whole query as one path, for a name with spaces that was typed without quotes. */
  readonly #path: Word;

  constructor(query: string, root?: string, resolved?: Map<string, string>) {
    const wordOf = (word: string): Word => {
      const path = root && word.startsWith(root) ? `.${word.slice(root.length)}` : word;
      return { text: /^\.[\\/]/.test(path) ? undefined : fold(word), key: keyFor(resolved?.get(word) ?? path) };
    };
    this.#words = wordsIn(query).map(wordOf);
    this.#path = wordOf(query.trim());
  }

  get isOn(): boolean {
    return this.#words.length > 0;
  }

  keep<Item extends object>(items: Item[], subjectOf: (item: Item) => Subject, tagsOf?: TagsOf<Item>): Item[] {
    return this.isOn ? items.filter((item) => this.matches(item, subjectOf, tagsOf)) : items;
  }

  /** `subjectOf` is asked once for each item, ever, so it must not depend on anything else. `tagsOf` may. */
  matches<Item extends object>(item: Item, subjectOf: (item: Item) => Subject, tagsOf?: TagsOf<Item>): boolean {
    if (!this.isOn) return true;
    let folded = foldedSubjects.get(item);
    if (!folded) {
      const { paths, texts } = subjectOf(item);
      folded = {
        text: fold([...paths, ...texts].join("\n")),
        keys: paths.flatMap((path) => (path ? withoutSlash(fold(path)) : [])),
      };
      foldedSubjects.set(item, folded);
    }
    const { text, keys } = folded;
    if (this.#words.length > 1 && keys.some((key) => key.includes(" ") && reaches(this.#path, key))) return true;
    const isTag = ({ text }: Word): boolean =>
      !!text && !!tagsOf?.(item).some((tag) => tag.text.toLowerCase().includes(text));
    return this.#words.every(
      (word) => (word.text && text.includes(word.text)) || keys.some((key) => reaches(word, key)) || isTag(word),
    );
  }
}

function wordsIn(query: string): string[] {
  return [...query.matchAll(WORD)].map(([whole, quoted]) => quoted?.replaceAll('""', '"') ?? whole);
}

/** The parts of a query that may be full paths. */
export function fullPathsIn(query: string): string[] {
  return [...new Set([...wordsIn(query), query.trim()])].filter((word) => /^([a-z]:)?[\\/]./i.test(word));
}

const foldedSubjects = new WeakMap<object, { text: string; keys: string[] }>();

/** Any word could be a file in the root, so a claim on the root matches only those that look like one. */
function reaches(word: Word, key: string): boolean {
  if (key === ROOT_KEY) return !word.text || /[./]/.test(word.text);
  // This runs for every item on every key press, and most are ruled out without building a string.
  return (word.key === ROOT_KEY || key.startsWith(word.key) || word.key.startsWith(key)) && overlap(word.key, key);
}

/** The query that finds this path and no other of the same name. */
export function queryFor(path: string): string {
  const word = path === "./" ? path : `./${path}`;
  return /[\s"]/.test(word) ? `"${word.replaceAll('"', '""')}"` : word;
}

/** The words that find a resource and no file of the same name. */
export function asResource(name: string | undefined): string | undefined {
  return name && `resource ${name}`;
}

export function claimSubject({ path, resource, claimed_by, note, ticket, worktree }: Claim): Subject {
  return { paths: resource ? [] : [path], texts: [asResource(resource), claimed_by, note, ticket, worktree] };
}

export function eventSubject({ path, resource, actor, holder, from, to, worktree, claim }: ClaimEvent): Subject {
  const texts = [asResource(resource), actor, holder, to, worktree, ...(claim ? claimSubject(claim).texts : [])];
  return { paths: resource ? [] : [path, from], texts };
}

export function waiterSubject({ actor, paths, resources = [], blocked_by }: Waiter): Subject {
  const blockers = blocked_by.map(claimSubject);
  return {
    paths: [...paths, ...blockers.flatMap((blocker) => blocker.paths)],
    texts: [actor, ...resources.map(asResource), ...blockers.flatMap((blocker) => blocker.texts)],
  };
}

export function entrySubject({ agentName, type, content, ticketId, files = [] }: LedgerEntry): Subject {
  return { paths: files, texts: [agentName, type, content, ticketId] };
}
