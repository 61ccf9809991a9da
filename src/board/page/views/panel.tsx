import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { number } from "./words.js";

interface PanelProps {
  id: string;
  title: string;
  /** Beside the title. */
  aside?: ComponentChildren;
  /** Shown in place of the children, if there is nothing to list. */
  emptyText?: string | false;
  children: ComponentChildren;
}

export function Panel({ id, title, aside, emptyText, children }: PanelProps): VNode {
  return (
    <section id={id} class="panel" aria-labelledby={`${id}-title`}>
      <header>
        <h2 id={`${id}-title`}>{title}</h2>
        {aside}
      </header>
      {emptyText ? <p class="nothing">{emptyText}</p> : children}
    </section>
  );
}

/** The first few items, and a button for more. The page stays quick because it never draws a whole list unasked. */
export function useFirst<Item>(items: Item[], few: number, noun: string): [shown: Item[], more: VNode | false] {
  const [limit, setLimit] = useState(few);
  const hidden = items.length - limit;
  const more = hidden > 0 && (
    <button type="button" class="more" onClick={() => setLimit(limit + Math.max(few, 50))}>
      {number(hidden)} more {hidden === 1 ? noun : `${noun}s`}
    </button>
  );
  return [items.slice(0, limit), more];
}
