import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

export function Search({ query, onChange }: { query: string; onChange(query: string): void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.ctrlKey || event.metaKey || (event.target as Element).closest("input, dialog"))
        return;
      event.preventDefault();
      input.current?.focus();
    };
    document.addEventListener("keydown", focusOnSlash);
    return () => document.removeEventListener("keydown", focusOnSlash);
  }, []);

  return (
    <search>
      <input
        ref={input}
        type="search"
        aria-label="Filter"
        aria-keyshortcuts="/"
        placeholder="Filter by path, actor, note or ticket"
        spellcheck={false}
        value={query}
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && onChange("")}
      />
      {query === "" && <kbd>/</kbd>}
    </search>
  );
}
