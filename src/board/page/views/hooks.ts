import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Connection } from "../data/connection.js";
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

export function useViewInUrl(): [View, (change: Partial<View>) => void] {
  const [view, setView] = useState(() => viewFrom(location.search));
  // Safari refuses a page that rewrites its URL at the speed of typing.
  const search = useSettled(searchFor(view));
  useEffect(() => {
    const url = new URL(location.href);
    url.search = search;
    history.replaceState(null, "", url);
  }, [search]);
  return [view, (change) => setView((before) => ({ ...before, ...change }))];
}
