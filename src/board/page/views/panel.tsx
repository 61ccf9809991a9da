import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { number } from "./words.js";

/** Under a filter, an empty panel must not say that nobody waits or that every file is free. */
export const IsFiltered = createContext(false);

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
  const isFiltered = useContext(IsFiltered);
  return (
    <section id={id} class="panel" aria-labelledby={`${id}-title`}>
      <header>
        <h2 id={`${id}-title`}>{title}</h2>
        {aside}
      </header>
      {emptyText ? <p class="nothing">{isFiltered ? "Nothing matches the filter." : emptyText}</p> : children}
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
