/** What a hook is told and what it answers, in words that are the same for every coding agent. */

import type { Replacement } from "../authorship/edit.js";
import type { Dialect } from "../shell/dialect.js";
import type { ProcessId } from "../workspace/processes.js";

export interface CellEdit {
  /** The cell's own id, or `cell-3` for the fourth. */
  id?: string;
  /** A new cell comes after that one. */
  inserts: boolean;
  /** Absent if the cell is deleted. */
  source?: string;
}

export type Tool =
  /**
   * Without `replacements` or a notebook's `cell`, the change is not known beforehand.
   * `searches`: if a relative `path` is missing, the tool picks a file of that name elsewhere.
   */
  | { kind: "edit"; path: string; replacements?: Replacement[]; cell?: CellEdit; searches?: boolean }
  /** Replaces the whole file. */
  | { kind: "write"; path: string; content?: string }
  | { kind: "remove"; path: string }
  | { kind: "patch"; text: string }
  | { kind: "shell"; command: string; folder?: string; dialect?: Dialect; background?: boolean }
  | { kind: "read"; path: string }
  /** One of kiwi's own MCP tools. */
  | { kind: "own-tool" }
  /** An edit tool whose input kiwi cannot read, so that it may write anything. */
  | { kind: "unknown"; name: string };

export const ENDINGS = ["turn", "interrupt", "session"] as const;

export type Ending = (typeof ENDINGS)[number];

export type Action =
  | { kind: "start" }
  /** `resumes`: no person prompted it, so its changes belong to the turn before. */
  | { kind: "turn"; prompt?: string; resumes?: true }
  | { kind: "before"; tool: Tool; callId?: string }
  /** The person is asked to approve the latest call. */
  | { kind: "asked" }
  /**
   * `running`: the command was only launched, and goes on in the background. `ranMs` leaves out a wait for approval.
   * `output` is what a command printed. `failed` is absent if the agent does not say.
   */
  | { kind: "after"; tool: Tool; callId?: string; running?: boolean; ranMs?: number; output?: string; failed?: boolean }
  /** These calls are over, though no after-event says so: they were denied, failed, or ended in the background. */
  | { kind: "calls-ended"; callIds: string[] }
  /** `running`: the commands that go on in the background, if the agent lists them. `declined`: at a permission prompt. */
  | { kind: "end"; of: Ending; running?: string[]; declined?: boolean };

/** Whether a session is still on the person's screen. */
export type Attendance = "open" | "unsure" | "closed";

export interface HookCall {
  actor: string;
  action: Action;
  /** What relative paths start from. */
  cwd: string;
  /** Where the session was started, if `cwd` can wander from there. */
  home?: string;
  env: NodeJS.ProcessEnv;
  /** Whether `context` reaches the model from this very hook. */
  hearsContext: boolean;
  /** Whether `warning` reaches the person from this very hook, unless it refuses the tool. */
  reachesPerson?: boolean;
  /** Whether the agent usually finishes each tool call before it starts the next. */
  callsInTurn: boolean;
  /** Finds the agent's own process, if that ends when the session does. It may be slow, so it is called rarely. */
  findProcess?: () => ProcessId | undefined;
  /** Without that, finds the process that shows the session in a terminal. */
  findScreen?: () => ProcessId | undefined;
  /** Whether this session can be woken after its turn. It may be slow too. */
  canWake?: () => boolean;
  /** Whether one process serves many of its sessions. */
  sharesProcess?: true;
}

/** An empty answer lets the agent carry on as if there were no hook. */
export interface Answer {
  /** Stops the tool call, and tells the model why. */
  deny?: string;
  /** For the model. */
  context?: string;
  /** For the person. */
  warning?: string;
  /** The turn has ended, and the agent is to be woken once its lines are free. */
  sleeps?: true;
}
