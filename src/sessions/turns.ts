/** When each of an agent's turns began, and with what prompt. */

import { join } from "node:path";
import { withParents } from "../core/actors.js";
import type { Repository } from "../git/repository.js";
import { PRIVATE, readList, writeJson } from "../record/small-files.js";
import { readJson } from "../workspace/stat.js";
import { agentFolder } from "./agents.js";

const MOST_TURNS = 500;
const PROMPT_LENGTH = 200;

export interface Turn {
  /** It has the changes that were found after this time, until the next turn. */
  at: number;
  /** The start of its prompt. It is for a person at a terminal, and for nobody else. */
  prompt?: string;
}

export function noteTurn(repository: Repository, actor: string, prompt?: string): void {
  const file = fileOf(repository, actor);
  const start = prompt && [...prompt.trim().slice(0, PROMPT_LENGTH * 2)].slice(0, PROMPT_LENGTH).join("");
  const turn: Turn = { at: Date.now(), prompt: start };
  writeJson(repository, file, [...readList<Turn>(file), turn].slice(-MOST_TURNS), PRIVATE);
}

/** Oldest first. A sub-agent works in its parent's turns. */
export function turnsOf(repository: Repository, actor: string): Turn[] {
  const lists = withParents(actor).map((name) => readList<Turn>(fileOf(repository, name)));
  return lists.findLast((turns) => turns.length > 0) ?? [];
}

/** The start of its latest prompt. Kiwi 0.2 kept only that, in a file of its own. */
export function promptOf(repository: Repository, actor: string): string | undefined {
  const latest = readList<Turn>(fileOf(repository, actor)).findLast(({ prompt }) => prompt);
  return latest?.prompt ?? readJson(join(agentFolder(repository, actor), "prompt.json"));
}

export function turnAt(turns: Turn[], time: number): Turn | undefined {
  return turns.findLast(({ at }) => at < time);
}

function fileOf(repository: Repository, actor: string): string {
  return join(agentFolder(repository, actor), "turns.json");
}
