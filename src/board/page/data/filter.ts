import type { Claim, ClaimEvent, LedgerEntry, Waiter } from "../../../core/model.js";

export const GROUPINGS = ["folder", "actor", "ticket"] as const;

export type Grouping = (typeof GROUPINGS)[number];

/** What the person chose to see. It lives in the URL, as `?q=` and `?by=`. */
export interface View {
  query: string;
  grouping: Grouping;
}

export function viewFrom(search: string): View {
  const params = new URLSearchParams(search);
  return { query: params.get("q") ?? "", grouping: GROUPINGS.find((name) => name === params.get("by")) ?? "folder" };
}

export function searchFor({ query, grouping }: View): string {
  const params = new URLSearchParams();
  if (query) params.set("q", query);
  if (grouping !== "folder") params.set("by", grouping);
  return params.toString();
}

type Texts = (string | undefined)[];

/** Matches where every word of the query is somewhere in the text, in any letter case or Unicode form. */
export class Filter {
  readonly #words: string[];

  constructor(query: string) {
    this.#words = fold(query).split(/\s+/).filter(Boolean);
  }

  keep<Item extends object>(items: Item[], textOf: (item: Item) => Texts): Item[] {
    return this.#words.length === 0 ? items : items.filter((item) => this.matches(item, textOf));
  }

  /** `textOf` is asked once for each item, ever, so it must not depend on anything else. */
  matches<Item extends object>(item: Item, textOf: (item: Item) => Texts): boolean {
    if (this.#words.length === 0) return true;
    let text = foldedTexts.get(item);
    if (text === undefined) {
      text = fold(textOf(item).join("\n"));
      foldedTexts.set(item, text);
    }
    return this.#words.every((word) => text.includes(word));
  }
}

export function claimText({ path, claimed_by, note, ticket, worktree }: Claim): Texts {
  return [path, claimed_by, note, ticket, worktree];
}

export function eventText({ path, actor, holder, from, to, claim }: ClaimEvent): Texts {
  return [path, actor, holder, from, to, ...(claim ? claimText(claim) : [])];
}

export function waiterText({ actor, paths, blocked_by }: Waiter): Texts {
  return [actor, ...paths, ...blocked_by.flatMap(claimText)];
}

export function entryText({ agentName, type, content, ticketId, files = [] }: LedgerEntry): Texts {
  return [agentName, type, content, ticketId, ...files];
}

const foldedTexts = new WeakMap<object, string>();

function fold(text: string): string {
  return text.normalize().toLowerCase();
}
