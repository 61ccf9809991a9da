import type { ChildProcess } from "node:child_process";
import type { Session } from "../support/payloads.js";
import type { Copy } from "./project.js";

/** An agent, or the person. */
export interface Actor {
  name: string;
  copy: Copy;
  memory: Map<string, string>;
  session?: Session;
  /** What its shell has in the environment. */
  env?: object;
  /** It repeats a call that was refused. */
  isStubborn?: boolean;
  /** Stands for the agent's program, so that it can really be killed. */
  process?: ChildProcess;
  isInTurn?: boolean;
  /** The rest of its present call, which goes on at step `due`. */
  pending?: { rest: AsyncGenerator<number>; due: number };
  /** As Codex does, it edits with patches and may run calls side by side. */
  isLikeCodex?: boolean;
  /** The files named by each of its commands, until a hook shows that the command is over. */
  writing: Map<string, string[]>;
  /** In this turn, it has gone on from a command that never reported its end. */
  leftCommand?: boolean;
  /** The file that its edit tool is at, until its next hook. */
  editing?: string;
}
