import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Connection } from "../data/connection.js";
import { searchFor, type View, viewFrom } from "../data/filter.js";

/** Safari refuses a page that rewrites its URL at the speed of typing. */
const URL_DELAY_MS = 150;

/** Draws again on every change, and every second for the clocks. */
export function useUpdates(connection: Connection): void {
  const [, setBeat] = useState(0);
  useLayoutEffect(() => {
    connection.onChange = () => setBeat((beat) => beat + 1);
    const timer = setInterval(() => document.hidden || connection.onChange(), 1000);
    return () => clearInterval(timer);
  }, [connection]);
}

export function useViewInUrl(): [View, (change: Partial<View>) => void] {
  const [view, setView] = useState(() => viewFrom(location.search));
  useEffect(() => {
    const url = new URL(location.href);
    url.search = searchFor(view);
    const timer = setTimeout(() => history.replaceState(null, "", url), URL_DELAY_MS);
    return () => clearTimeout(timer);
  }, [view]);
  return [view, (change) => setView((before) => ({ ...before, ...change }))];
}
