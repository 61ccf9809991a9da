/** Notes that `kiwi commit` could not keep an agent's lines apart from another's, so that no refusal sends it back there. */
import { join } from "node:path";
import { headOf, type Repository } from "../git/repository.js";
import { writeJson } from "../record/small-files.js";
import { readJson } from "../workspace/stat.js";
import { agentFolder, readAgent } from "./agents.js";

export function noteFailedCommit(repository: Repository, actor: string): void {
  if (readAgent(repository, actor)) writeJson(repository, fileOf(repository, actor), placeOf(repository));
}

/** The next commit in the copy, by anyone, may remove the cause. */
export function hasFailedCommit(repository: Repository, actor: string): boolean {
  return readJson(fileOf(repository, actor)) === placeOf(repository);
}

function placeOf(repository: Repository): string {
  return `${repository.top} ${headOf(repository)}`;
}

function fileOf(repository: Repository, actor: string): string {
  return join(agentFolder(repository, actor), "failed-commit.json");
}
