import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { AGENTS, type AgentKind } from "../../agents/registry.js";
import { performOnce, type ServerAddress } from "../../client/backend.js";
import { repository as servedRepository } from "../../client/operations.js";
import { KiwiError, messageOf } from "../../core/errors.js";
import { firstCommits } from "../../git/first-commits.js";
import { isObjectId, repositoryAround } from "../../git/repository.js";
import { tryGit } from "../../git/run.js";
import { OLDEST_FOR_CONFLICTS, whyGitIsUnfit } from "../../git/version.js";
import { whyRecordFails, whyScanFails } from "../../record/record.js";
import { readText, statOf } from "../../workspace/stat.js";
import type { Workspace } from "../../workspace/workspace.js";
import { withGlobalHooks } from "../global.js";
import { guardSiteOf } from "../guard/guard.js";
import { whyKiwiIsMissing } from "../launch.js";
import type { Patch } from "../patch.js";
import { isUsedInProject, isWired, PROFILES, whyUnreadable } from "../profiles.js";
import { initCommand, type Project, shown, type WorkspaceProject } from "../project.js";
import { Receipt } from "../receipt.js";
import { faultOfGuard } from "./commit.js";
import { faultOfHooks, faultOfPlugin } from "./hooks.js";
import { type Probe, withProbe } from "./probe.js";
import { whyHooksAreCold } from "./warm.js";

export interface Finding {
  status: "ok" | "failed" | "note";
  subject: AgentKind | "kiwi" | "git" | "store" | "record" | "agents" | "hooks" | "commits";
  /** For a failure, it ends with the cure. */
  detail: string;
}

export async function examine(
  project: WorkspaceProject,
  server: ServerAddress,
  signal: AbortSignal,
): Promise<Finding[]> {
  const missing = whyKiwiIsMissing(project);
  const findings: Finding[] = missing ? [{ status: "failed", subject: "kiwi", detail: missing }] : [];
  const setUps = project.git ? [project, withGlobalHooks(project)] : [project];
  const wired = AGENTS.filter((agent) => setUps.some((setUp) => isWired(setUp, agent)));
  const isOnlyGlobal = wired.length > 0 && !wired.some((agent) => isWired(project, agent));
  try {
    await withProbe(project, server, async (probe) => {
      findings.push({
        status: "ok",
        subject: "store",
        detail: `claims work in ${server.url ?? project.workspace.stateFolder}`,
      });
      if (await servesAnotherRepository(project.workspace, server)) {
        const detail = `${server.url} serves a different repository, so claims on paths of the same name collide. Give each repository a server of its own`;
        findings.push({ status: "note", subject: "store", detail });
      }
      for (const agent of AGENTS) {
        // In one session, the second set of hooks would leave each call to the first.
        for (const setUp of setUps.filter((each) => isWired(each, agent))) {
          findings.push(...examineAgent(setUp, { ...probe, session: randomUUID() }, agent));
        }
        if (!wired.includes(agent)) findings.push(...unwired(project, agent, wired));
        // Lets Ctrl-C in, which must still release the probe.
        await setImmediate(undefined, { signal });
      }
      if (wired.length === 0) {
        findings.push({ status: "note", subject: "agents", detail: "none is set up. Run kiwi init --agent NAME" });
      }
      if (wired.length > 0 && !missing) findings.push(await examineSpeed(setUps, probe));
      const commits = examineCommits(project, probe, wired.length > 0);
      // The guard is no part of the global set-up, so it has failed only where init was run.
      const isOptional = isOnlyGlobal && commits.status === "failed" && !statOf(new Receipt(project).file);
      findings.push(isOptional ? { ...commits, status: "note" } : commits);
    });
  } catch (error) {
    if (!(error instanceof KiwiError)) throw error;
    const consequence = error.code === "conflict" ? "cannot probe while the root is claimed" : "no claim can be made";
    findings.push({ status: "failed", subject: "store", detail: `${consequence}: ${error.message}` });
  }
  return [...findings, ...examineGit(project), ...examineRecord(project)];
}

async function examineSpeed(setUps: Project[], probe: Probe): Promise<Finding> {
  const reason = await whyHooksAreCold(setUps, probe);
  return reason
    ? { status: "note", subject: "hooks", detail: `each starts Node, which is slower: ${reason}` }
    : { status: "ok", subject: "hooks", detail: "a warm process answers them" };
}

/** A git that is too old for everything else has stopped the command before this. */
function examineGit({ root, git, env }: Project): Finding[] {
  const reason = git && whyGitIsUnfit(root, { env }, OLDEST_FOR_CONFLICTS);
  return reason ? [{ status: "note", subject: "git", detail: `worktrees are not compared: ${reason}` }] : [];
}

/** Hooks are rehearsed in a scratch repository, which shows nothing of this one's record. */
function examineRecord({ root }: Project): Finding[] {
  const repository = repositoryAround(root);
  const blindness = repository && whyScanFails(repository);
  if (blindness)
    return [{ status: "failed", subject: "record", detail: `${blindness}. Mend that, so that work is kept` }];
  const problem = repository && whyRecordFails(repository);
  if (!problem) return [];
  const detail = `${problem}, so no new work is kept. See that the disk has space, that this user may write there, and that this shell is in no sandbox`;
  return [{ status: "failed", subject: "record", detail }];
}

function examineAgent(project: Project, probe: Probe, agent: AgentKind): Finding[] {
  const profile = PROFILES[agent];
  const patches = profile.patches(project);
  const [{ file }] = patches;
  const fault = faultOr(project, file, () => {
    if (!statOf(file)) return `${shown(project, file)} is missing. Run ${initCommand(project)} --agent ${agent}`;
    if (!profile.hooks) return faultOfPlugin({ project, probe, agent, file });
    return whyUnreadable(project, agent) ?? faultOfHooks({ project, probe, agent, file }, profile.hooks);
  });
  const faults = [...(fault ? [fault] : []), ...(profile.obstacles?.(project) ?? [])];
  if (faults.length > 0) return faults.map((detail) => ({ status: "failed", subject: agent, detail }));

  const notes = [
    ...patches.flatMap((patch) => faultOr(project, patch.file, () => driftOf(project, patch)) ?? []),
    ...(profile.cautions?.(project) ?? []),
    ...(project.global ? profile.global : profile).approvals.slice(0, 1).map((step) => `if you have not yet: ${step}`),
  ];
  return [
    {
      status: "ok",
      subject: agent,
      detail: `${shown(project, file)} refuses a claimed file, and sees what a tool wrote`,
    },
    ...notes.map((detail): Finding => ({ status: "note", subject: agent, detail })),
  ];
}

function driftOf(project: Project, { file, add }: Patch): string | undefined {
  const text = readText(file) ?? "";
  return add(text) === text
    ? undefined
    : `${shown(project, file)} is not as ${initCommand(project)} would leave it. Run that again`;
}

/** Leaving one agent out can be a choice. Having none of the project's agents set up is not. */
function unwired(project: Project, agent: AgentKind, wired: AgentKind[]): Finding[] {
  const status = wired.length === 0 && !PROFILES[agent].isUntested ? "failed" : "note";
  const detail = `has settings here, but nothing stops its edits. Run kiwi init --agent ${agent}`;
  return isUsedInProject(project, agent) ? [{ status, subject: agent, detail }] : [];
}

function examineCommits(project: Project, probe: Probe, hasAgents: boolean): Finding {
  const site = guardSiteOf(project);
  if (!site)
    return { status: hasAgents ? "note" : "failed", subject: "commits", detail: "not a git checkout, so no guard" };
  const fault = faultOr(project, site.entry, () => faultOfGuard(project, probe, site));
  const detail = fault ?? `${shown(project, site.entry)} refuses a claimed file`;
  return { status: fault ? "failed" : "ok", subject: "commits", detail };
}

/** A file that cannot be read or parsed is a fault like any other. */
function faultOr(project: Project, file: string, find: () => string | undefined): string | undefined {
  try {
    return find();
  } catch (error) {
    return `${shown(project, file)}: ${messageOf(error)}. Mend that, then run ${initCommand(project)}`;
  }
}

/**
 * Claims name paths and no repository, so two repositories on one server get in each other's way. True only if both
 * histories are whole, and have no first commit in common.
 */
async function servesAnotherRepository(workspace: Workspace, server: ServerAddress): Promise<boolean> {
  if (!server.url || (await firstCommits(workspace.root)).length === 0) return false;
  // This is only a note, so a server that does not answer is no failure.
  const served = await performOnce(servedRepository, {}, { workspace, server, caller: { actor: "doctor" } }).catch(
    () => {},
  );
  const theirs = served?.first_commits.filter(isObjectId) ?? [];
  return theirs.length > 0 && theirs.every((id) => tryGit(workspace.root, ["cat-file", "-e", id]) === undefined);
}
