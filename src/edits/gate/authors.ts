/** Remembers which agents wrote to a file, so that their uncommitted work is known after their claims have ended. */

import { areRelated } from "../../core/actors.js";
import { ExpiringTable } from "../../core/expiring.js";
import type { Draft, View } from "../../store/store.js";
import type { Command, Leftover, Touch, TouchRequest } from "./commands.js";
import { memosTouched } from "./touched.js";

const REMEMBERED_MS = 7 * 24 * 3_600_000;
const MOST_KEPT = 8;

interface Author {
  actor: string;
  worktree?: string;
  base?: string;
  /** Who has been refused which command on account of this change. */
  told?: string[];
}

const authors = new ExpiringTable<{ until: number; path: string; all: Author[] }>("wrote");

export function noteAuthor(draft: Draft, command: Command<TouchRequest>, { key, path }: Touch, now: number): void {
  const { actor, worktree, base } = command;
  const others = authors.get(draft, key, now)?.all.filter((each) => each.actor !== actor || each.worktree !== worktree);
  const all = [...(others ?? []), { actor, worktree, base }].slice(-MOST_KEPT);
  authors.put(draft, key, { until: now + REMEMBERED_MS, path, all });
}

export function hasWritten(view: View, actor: string, worktree: string | undefined, key: string, now: number): boolean {
  return authors.get(view, key, now)?.all.some((each) => each.actor === actor && each.worktree === worktree) ?? false;
}

/** The changes of others that these touches endanger and that the caller has not been told of. Now it has. */
export function takeLeftovers(draft: Draft, command: Command<TouchRequest>, now: number): Leftover[] {
  const leftovers: Leftover[] = [];
  for (const touch of command.touches) {
    if (touch.by === undefined && touch.kind !== "wipe") continue;
    const telling = `${command.actor}\n${touch.by}`;
    const isNews = ({ actor, worktree, told }: Author): boolean =>
      worktree === command.worktree && !areRelated(actor, command.actor) && !told?.includes(telling);
    for (const [key, memo] of memosTouched(authors, draft, touch, now)) {
      if (!memo.all.some(isNews)) continue;
      const all = memo.all.map((author) => {
        if (!isNews(author)) return author;
        leftovers.push({ path: memo.path, actor: author.actor, base: author.base, by: touch.by, kind: touch.kind });
        return { ...author, told: [...(author.told ?? []), telling].slice(-MOST_KEPT) };
      });
      authors.put(draft, key, { ...memo, all });
    }
  }
  return leftovers;
}
