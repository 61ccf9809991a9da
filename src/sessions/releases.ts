/** Notes that an agent has released files, after which its lines there are judged as an idle agent's. */
import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../attempt.js";
import { digest } from "../digest.js";
import type { Repository } from "../git/repository.js";
import { readList } from "../record/small-files.js";
import { isWritable } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";
import { updateAgent } from "./agents.js";

const MOST_RELEASED = 1000;

/** A file, or `*` for all, and when it was released. */
type Release = [file: string, at: number];

export function noteReleased(repository: Repository, workspace: Workspace, actor: string, files: string[]): void {
  const releases = files.map((file): Release => [file, Date.now()]);
  if (isWritable(repository.commonFolder)) {
    save(repository, actor, releases);
    return;
  }
  // Codex's sandbox lets a command write the claims but not the git folder. The hook after the command runs outside it.
  const file = leftFor(workspace, actor);
  attempt(() => fs.writeFileSync(file, JSON.stringify([...readList(file), ...releases])));
}

/** From a hook: takes over what a command in a sandbox could not note. */
export function collectReleased(repository: Repository, workspace: Workspace, actor: string): void {
  const file = leftFor(workspace, actor);
  const releases = readList<Release>(file).filter(Array.isArray);
  if (attempt(() => fs.unlinkSync(file))) save(repository, actor, releases);
}

function save(repository: Repository, actor: string, releases: Release[]): void {
  updateAgent(repository, actor, (agent) => {
    agent.released = Object.fromEntries([...Object.entries(agent.released), ...releases].slice(-MOST_RELEASED));
  });
}

function leftFor({ stateFolder }: Workspace, actor: string): string {
  return join(stateFolder, `released.${digest(actor)}`);
}
