import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Api } from "../data/api.js";
import type { Connection } from "../data/connection.js";
import { Filter, fullPathsIn } from "../data/filter.js";
import { searchFor, type View, viewFrom } from "../data/view.js";

const SETTLE_MS = 200;
const REST_PER_MS_OF_DRAWING = 3;

/** Draws again on every change, and every second for the clocks. Slow drawing is spaced out, to leave time for input. */
export function useUpdates(connection: Connection): void {
  const [, setBeat] = useState(0);
  const restUntil = useRef(0);
  const started = performance.now();
  useLayoutEffect(() => {
    const ended = performance.now();
    restUntil.current = ended + (ended - started) * REST_PER_MS_OF_DRAWING;
  });
  useLayoutEffect(() => {
    let pending: ReturnType<typeof setTimeout> | undefined;
    const draw = (): void => {
      clearTimeout(pending);
      const rest = restUntil.current - performance.now();
      if (rest > 0) pending = setTimeout(draw, rest);
      else setBeat((beat) => beat + 1);
    };
    connection.onChange = draw;
    const timer = setInterval(() => document.hidden || draw(), 1000);
    return () => clearInterval(timer);
  }, [connection]);
}

/** `value`, once it has stopped changing for a moment. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Handles keys that are pressed outside any field or dialog. */
export function useShortcuts(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent): void => {
      const action = actions[event.key];
      // Many keyboards need AltGr for a bracket, which Windows reports as Ctrl and Alt.
      const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
      if (!action || isCommand || (event.target as Element).closest("input:not([type=radio]), dialog")) return;
      event.preventDefault();
      action();
    };
    document.addEventListener("keydown", handle);
    return () => document.removeEventListener("keydown", handle);
  }, []);
}

/** `pick` is for a query that was chosen with a click, which Back takes back. */
export function useViewInUrl(): { view: View; change(change: Partial<View>): void; pick(query: string): void } {
  const [view, setView] = useState(() => viewFrom(location.search));
  const change = (change: Partial<View>): void => setView((before) => ({ ...before, ...change }));
  useEffect(() => {
    // Safari refuses a page that rewrites its URL at the speed of typing.
    const timer = setTimeout(() => history.replaceState(null, "", urlFor(view)), SETTLE_MS);
    const follow = (): void => setView(viewFrom(location.search));
    addEventListener("popstate", follow);
    return () => {
      clearTimeout(timer);
      removeEventListener("popstate", follow);
    };
  }, [view]);
  const pick = (query: string): void => {
    if (query === view.query) return;
    history.replaceState(null, "", urlFor(view));
    history.pushState(null, "", urlFor({ ...view, query }));
    change({ query });
  };
  return { view, change, pick };
}

function urlFor(view: View): URL {
  return Object.assign(new URL(location.href), { search: searchFor(view) });
}

/** A full path may lie in any worktree, so the server is asked where it leads. */
export function useFilter(api: Api, query: string, root: string | undefined): Filter {
  const [resolved, setResolved] = useState<Map<string, string>>();
  const settled = useSettled(query);
  useEffect(() => {
    let isWanted = true;
    const lookUps = fullPathsIn(settled).map(async (path) => [path, await api.resolve(path)] as const);
    void Promise.allSettled(lookUps).then((answers) => {
      const found = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
      if (isWanted && found.length > 0) setResolved(new Map(found));
    });
    return () => {
      isWanted = false;
    };
  }, [settled]);
  return useMemo(() => new Filter(query, root, resolved), [query, root, resolved]);
}
