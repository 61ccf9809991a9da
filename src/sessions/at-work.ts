/** Whether an agent is still at work on a file, which decides how firmly its lines there are guarded. */
import type { AgentState } from "../work/api.js";

/** An agent that waits for a claim counts as working. */
export function isAtWork(state: AgentState | undefined): boolean {
  return state === "working" || state === "waiting";
}

/** When an agent last released this file, by name or with all the others. 0 if it never has. */
export function releasedAt({ released }: { released: Record<string, number> }, file: string): number {
  return Math.max(released[file] ?? 0, released["*"] ?? 0);
}
