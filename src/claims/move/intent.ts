/** A note of the moves under way, so that after a kill the next run can say where each file is. */
import fs from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../errors.js";
import { Layout, namesIn } from "../../store/files/layout.js";
import { readText, statOf } from "../../workspace/stat.js";
import type { Workspace } from "../../workspace/workspace.js";

/** Past this, a live process with the same id is taken for another. */
const LONGEST_MOVE_MS = 10 * 60_000;

export interface Step {
  from: string;
  to: string;
  /** Where the file waits if its place is another move's destination. */
  via?: string;
  inode: number;
}

interface Intent {
  pid: number;
  startedAt: number;
  steps: Step[];
}

/** Returns a function that removes the note. */
export function noteIntent(workspace: Workspace, holdId: string, steps: Step[]): () => void {
  const file = join(folderOf(workspace), `${holdId}.json`);
  new Layout(workspace.stateFolder).create();
  fs.mkdirSync(folderOf(workspace), { recursive: true });
  fs.writeFileSync(`${file}.new`, JSON.stringify({ pid: process.pid, startedAt: Date.now(), steps } satisfies Intent));
  fs.renameSync(`${file}.new`, file);
  return () => fs.rmSync(file, { force: true });
}

/** Describes each move whose process died, once. */
export function takeInterrupted(workspace: Workspace): { holdId: string; lines: string[] }[] {
  return namesIn(folderOf(workspace), /^[0-9a-f-]{36}\.json$/).flatMap((name) => {
    const file = join(folderOf(workspace), name);
    const intent = parse(readText(file));
    if (intent && Date.now() - intent.startedAt < LONGEST_MOVE_MS && isRunning(intent.pid)) return [];
    fs.rmSync(file, { force: true });
    const lines = [
      "an earlier move was interrupted. No file was lost, but git's index may not show the moves yet",
      ...(intent?.steps.map((step) => describe(step, workspace.root)) ?? []),
    ];
    return { holdId: name.slice(0, -".json".length), lines };
  });
}

function describe({ from, to, via, inode }: Step, root: string): string {
  const shown = (file: string): string => (file.startsWith(root) ? file.slice(root.length + 1) : file);
  const exists = (file?: string): file is string => file !== undefined && !!statOf(file, { follow: false });
  const move = `${shown(from)} -> ${shown(to)}`;
  if (exists(via)) return `half moved: ${move}, now at ${shown(via)}`;
  // A file that was saved since has a new inode.
  const hasArrived = statOf(to, { follow: false })?.ino === inode || (exists(to) && !exists(from));
  return `${hasArrived ? "moved" : "not moved"}: ${move}`;
}

function parse(text: string | undefined): Intent | undefined {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

function folderOf(workspace: Workspace): string {
  return join(workspace.stateFolder, "moves");
}
