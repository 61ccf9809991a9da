import { overlap, ROOT_KEY, withoutSlash } from "../../../core/keys.js";
import type { Claim, ClaimEvent, LedgerEntry, Waiter } from "../../../core/model.js";
import { fold, keyFor } from "./paths.js";

/** What an item can be found by. */
export interface Subject {
  paths: (string | undefined)[];
  texts: (string | undefined)[];
}

interface Word {
  /** Absent if the word can only be a path. */
  text?: string;
  key: string;
}

const WORD = /"((?:[^"]|"")+)"|\S+/g;

/**
 * Keeps what matches every word of the query. A word matches text that contains it, and a path that it names, lies in or
 * is a folder of. One that starts with `./` or with the workspace's root is only a path.
 */
export class Filter {
  readonly #words: Word[];
  /** The whole query as one path, for a name with spaces that was typed without quotes. */
  readonly #path: Word;

  constructor(query: string, root?: string) {
    this.#words = [...query.matchAll(WORD)].map(([whole, quoted]) =>
      wordOf(quoted?.replaceAll('""', '"') ?? whole, root),
    );
    this.#path = wordOf(query.trim(), root);
  }

  get isOn(): boolean {
    return this.#words.length > 0;
  }

  keep<Item extends object>(items: Item[], subjectOf: (item: Item) => Subject): Item[] {
    return this.isOn ? items.filter((item) => this.matches(item, subjectOf)) : items;
  }

  /** `subjectOf` is asked once for each item, ever, so it must not depend on anything else. */
  matches<Item extends object>(item: Item, subjectOf: (item: Item) => Subject): boolean {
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
    return this.#words.every(
      (word) => (word.text && text.includes(word.text)) || keys.some((key) => reaches(word, key)),
    );
  }
}

function wordOf(word: string, root: string | undefined): Word {
  const path = root && word.startsWith(root) ? `.${word.slice(root.length)}` : word;
  return { text: /^\.[\\/]/.test(path) ? undefined : fold(word), key: keyFor(path) };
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

export function claimSubject({ path, resource, claimed_by, note, ticket, worktree }: Claim): Subject {
  return { paths: resource ? [] : [path], texts: [resource, claimed_by, note, ticket, worktree] };
}

export function eventSubject({ path, resource, actor, holder, from, to, worktree, claim }: ClaimEvent): Subject {
  const texts = [resource, actor, holder, to, worktree, ...(claim ? claimSubject(claim).texts : [])];
  return { paths: resource ? [] : [path, from], texts };
}

export function waiterSubject({ actor, paths, resources = [], blocked_by }: Waiter): Subject {
  const blockers = blocked_by.map(claimSubject);
  return {
    paths: [...paths, ...blockers.flatMap((blocker) => blocker.paths)],
    texts: [actor, ...resources, ...blockers.flatMap((blocker) => blocker.texts)],
  };
}

export function entrySubject({ agentName, type, content, ticketId, files = [] }: LedgerEntry): Subject {
  return { paths: files, texts: [agentName, type, content, ticketId] };
}
