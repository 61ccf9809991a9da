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
  isLoading?: boolean;
  /** Shown in place of the children, if there is nothing to list. */
  emptyText?: string | false;
  /** Shown whether or not there is anything to list. */
  footer?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ id, title, aside, isLoading, emptyText, footer, children }: PanelProps): VNode {
  const isFiltered = useContext(IsFiltered);
  const nothing = isLoading ? "Loading…" : emptyText && (isFiltered ? "Nothing matches the filter." : emptyText);
  return (
    <section id={id} class="panel" aria-labelledby={`${id}-title`} tabIndex={-1}>
      <header>
        <h2 id={`${id}-title`}>{title}</h2>
        <button type="button" class="skip" aria-keyshortcuts="]" onClick={() => focusPanel(1)}>
          Skip to the next panel <kbd>]</kbd>
        </button>
        {aside}
      </header>
      {nothing ? <p class="nothing">{nothing}</p> : children}
      {footer}
    </section>
  );
}

/** Moves the focus to the next panel or the one before, and round again at either end. */
export function focusPanel(step: 1 | -1): void {
  const panels = [...document.querySelectorAll<HTMLElement>("section.panel[tabindex]")];
  const current = panels.findIndex((panel) => panel.contains(document.activeElement));
  panels.at((Math.max(current, step === 1 ? -1 : 0) + step) % panels.length)?.focus();
}

/**
 * The first few items, and a button for more. The page stays quick because it never draws a whole list unasked.
 * An item that `isPinned` is shown wherever it lies. At the end of the list the button stays, for fewer, so that it keeps the focus.
 */
export function useFirst<Item>(
  items: Item[],
  few: number,
  noun: string,
  isPinned?: (item: Item) => boolean,
): [shown: Item[], more: VNode | false] {
  const [limit, setLimit] = useState(few);
  const shown = isPinned ? items.filter((item, position) => position < limit || isPinned(item)) : items.slice(0, limit);
  const hidden = items.length - shown.length;
  const more = (hidden > 0 || (limit > few && items.length > few)) && (
    <button
      key="more"
      type="button"
      class="more"
      onClick={() => setLimit(hidden > 0 ? limit + Math.max(few, 50) : few)}
    >
      {hidden > 0 ? `${number(hidden)} more ${hidden === 1 ? noun : `${noun}s`}` : `Fewer ${noun}s`}
    </button>
  );
  return [shown, more];
}
