/** Proving the hook after a tool takes a real write, so it is done in a repository of its own. */
import fs from "node:fs";
import { join } from "node:path";
import { statusOf } from "../../changes/status.js";
import { isSubAgentOf } from "../../core/actors.js";
import { repositoryAround } from "../../git/repository.js";
import { git } from "../project.js";
import { PROBING_ACTOR, type Probe } from "./probe.js";

/** Tells the agent's hook that a command is about to run, or has run. */
type Send = (when: "before" | "after", call: { command: string; cwd: string; env: NodeJS.ProcessEnv }) => void;

/** Whether a write that nobody could foresee is put down to the agent, and a later one is not. */
export function isSeen(probe: Probe, send: Send): boolean {
  const cwd = fs.mkdtempSync(join(probe.folder, "repository-"));
  const call = { command: "./generate", cwd, env: { KIWI_ROOT: cwd, KIWI_URL: undefined } };
  git({ root: cwd, env: probe.env }, ["init", "--template=", "."]);
  send("before", call);
  fs.writeFileSync(join(cwd, "during"), "during\n");
  send("after", call);
  fs.writeFileSync(join(cwd, "later"), "later\n");
  const written = statusOf(repositoryAround(cwd), "local").changes.filter(({ authors }) =>
    authors.some(({ actor }) => isSubAgentOf(actor, PROBING_ACTOR)),
  );
  return written.map(({ path }) => path).join() === "during";
}
