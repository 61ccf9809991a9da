/** A note of the moves under way, so that after a kill the next run can say where each file is. */
import fs from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../attempt.js";
import type { Move } from "../../core/model.js";
import { Layout, namesMatching } from "../../store/files/layout.js";
import { isGone } from "../../workspace/processes.js";
import { readText, statOf } from "../../workspace/stat.js";
import type { Workspace } from "../../workspace/workspace.js";

/** Past this, a live process with the same id is taken for another. */
const LONGEST_MOVE_MS = 10 * 60_000;
const MOST_LISTED = 20;

export interface Step {
  from: string;
  to: string;
  /** Where the file waits if its old path is another move's destination. */
  via?: string;
  inode: number;
}

interface Intent {
  pid: number;
  startedAt: number;
  steps: Step[];
}

/** Returns a function that removes the note. */
export function noteIntent(workspace: Workspace, id: string, steps: Step[]): () => void {
  const file = join(folderOf(workspace), `${id}.json`);
  const layout = new Layout(workspace.stateFolder);
  layout.create();
  layout.owner.makeFolders(folderOf(workspace));
  layout.owner.writeFile(file, JSON.stringify({ pid: process.pid, startedAt: Date.now(), steps } satisfies Intent));
  return () => fs.rmSync(file, { force: true });
}

export interface Interrupted {
  id: string;
  lines: string[];
  /** The moves that were made, if their claims can follow without getting in the way of the others. */
  arrived: Move[];
}

/** Describes each move whose process died, once. */
export function takeInterrupted(workspace: Workspace): Interrupted[] {
  return namesMatching(folderOf(workspace), /^[0-9a-f-]{36}\.json$/).flatMap((name) => {
    const file = join(folderOf(workspace), name);
    const intent = parseJson<Intent>(readText(file));
    if (intent && Date.now() - intent.startedAt < LONGEST_MOVE_MS && !isGone({ pid: intent.pid, started: "" }))
      return [];
    fs.rmSync(file, { force: true });
    const { steps = [] } = intent ?? {};
    const arrived = steps.some(({ via }) => via) ? [] : steps.filter((step) => stateOf(step) === "moved");
    return { id: name.slice(0, -".json".length), lines: describe(steps, workspace.root), arrived };
  });
}

function describe(steps: Step[], root: string): string[] {
  const shown = (file: string): string => (file.startsWith(root) ? file.slice(root.length + 1) : file);
  const groups = (["moved", "not moved", "half moved"] as const).map((state) => ({
    state,
    steps: steps.filter((step) => stateOf(step) === state),
  }));
  const [larger] = groups.slice(0, 2).sort((a, b) => b.steps.length - a.steps.length);
  const lines = groups.flatMap((group) => {
    if (group === larger && group.steps.length > MOST_LISTED) return `${group.state}: the other ${group.steps.length}`;
    const nowAt = (via?: string): string => (via && group.state === "half moved" ? `, now at ${shown(via)}` : "");
    return group.steps.map(({ from, to, via }) => `${group.state}: ${shown(from)} -> ${shown(to)}${nowAt(via)}`);
  });
  return ["an earlier move was interrupted. No file was lost, but git's index may not show the moves yet", ...lines];
}

function stateOf({ from, to, via, inode }: Step): "moved" | "not moved" | "half moved" {
  const exists = (file?: string): boolean => file !== undefined && statOf(file, { follow: false }) !== undefined;
  if (exists(via)) return "half moved";
  // A file that was saved since has a new inode.
  return statOf(to, { follow: false })?.ino === inode || (exists(to) && !exists(from)) ? "moved" : "not moved";
}

function folderOf(workspace: Workspace): string {
  return join(workspace.stateFolder, "moves");
}
