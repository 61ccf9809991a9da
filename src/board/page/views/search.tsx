import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { useShortcuts } from "./hooks.js";

export function Search({ query, onChange }: { query: string; onChange(query: string): void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => input.current?.focus() });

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
