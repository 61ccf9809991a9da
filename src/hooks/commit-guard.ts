/** What `kiwi check --staged` decides in git's pre-commit hook. It uses the same policy as an agent's hook. */

import { messageOf } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { headOf, type Repository, repositoryAround } from "../git/repository.js";
import { offline } from "../git/run.js";
import { stagedFiles, stagedLines } from "../git/staged.js";
import { pathIn } from "../record/paths.js";
import { withRecord } from "../record/record.js";
import type { Change } from "../record/shares.js";
import { markCommit } from "../sessions/commit-marker.js";
import { waitForEdits } from "../sessions/in-flight.js";
import { postNotice } from "../sessions/inbox.js";
import { noteCommitter } from "../sessions/makers.js";
import { Memos } from "../sessions/memos.js";
import { ancestors, argumentsOf, type ProcessId } from "../workspace/processes.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Asker, askGate } from "./ask-gate.js";
import type { Touch } from "./gate.js";
import { historyTaken } from "./notice-texts.js";
import { fingerprintsOf, type Judgement, judge, type Risk } from "./policy.js";
import { mentionsOf, overLines, refusalText } from "./refusal-texts.js";
import { isAmong, madeByAgents, riskTo } from "./risks.js";
import { AgentSituation } from "./situation.js";
import { WorkspaceResolver } from "./workspace-resolver.js";

export interface CommitVerdict {
  now: number;
  /** The claims that refuse the commit. */
  conflicts: Claim[];
  /** Automatic claims, which only warn a person. */
  warnings: Claim[];
  /** Others' uncommitted lines that the commit takes along. */
  changes: { path: string; actor: string; isAtWork: boolean }[];
  /** Why those lines refuse it. */
  refusal?: string;
  /** Why the record may not know all of those lines. */
  problems: string[];
}

type Committer = Asker & { isAgent: boolean };

export function judgeCommit(workspace: Workspace, committer: Committer): Promise<CommitVerdict> {
  return offline(() => verdictOn(workspace, committer));
}

async function verdictOn(workspace: Workspace, committer: Committer): Promise<CommitVerdict> {
  const { actor, isAgent, env } = committer;
  const nothing = { now: Date.now(), conflicts: [], warnings: [], changes: [], problems: [] };
  const here = repositoryAround(process.cwd());
  if (here) noteCommitter(here, actor);
  // `kiwi commit` makes its own checks, on what the hooks leave staged.
  if (env.KIWI_COMMIT) return nothing;
  const workspaces = new WorkspaceResolver(workspace.foundBy === "name" ? workspace.root : undefined);
  // The commit may be in a submodule or another worktree, which only the current folder shows.
  const folder =
    workspaces.workspaceAt(process.cwd())?.stateFolder === workspace.stateFolder ? process.cwd() : workspace.root;
  const files = stagedFiles(folder);
  const repository = repositoryAround(folder);
  if (!repository) return nothing;
  const git = [...ancestors()].find(({ name }) => name === "git");
  if (git) {
    // Others' edits wait until git exits, since the hooks that come after this one may set their changes aside.
    markCommit(repository, actor, git);
    await waitForEdits(repository, actor);
  }

  const situation = new AgentSituation(repository, committer, nothing.now);
  const amended = isAgent && git ? amendedBy(git, repository) : [];
  const problems: string[] = [];
  const judgement = judgeStaged(repository, files, amended, situation, env, problems);
  const { decision, against, findings, repeated } = judgement;
  const refusal = isAgent && decision !== "pass" ? refusalText(overLines(judgement, situation)) : undefined;

  const touches = files.flatMap((file): Touch | [] => {
    const path = workspaces.claimPathOf(file);
    return path ? { path, kind: "commit" } : [];
  });
  const home = workspaces.workspaceAt(repository.top) ?? workspace;
  const yielding = isAgent ? situation.yielding(workspace.config.shareFiles) : [];
  // Lines are guarded even where the store cannot be reached.
  const { held, now } = await askGate(home, committer, { op: "look", touches, yielding }).catch((error) => {
    if (!refusal) throw error;
    return { held: [], now: nothing.now };
  });

  // A person commits what their agents wrote, often while the agents are still at work.
  const conflicts = held.filter((claim) => isAgent || !claim.auto);
  const changes = findings
    .filter(({ standing }) => standing !== "outside")
    .map(({ risk, author, standing }) => ({ path: risk.path ?? "", actor: author, isAtWork: standing === "working" }));
  const verdict = { now, conflicts, warnings: held.filter((claim) => !conflicts.includes(claim)), changes, problems };
  if (conflicts.length > 0) return verdict;
  for (const { risk, author } of repeated.filter((each) => each.risk.act === "rewrite")) {
    postNotice(repository, author, historyTaken(actor, risk));
  }
  if (!refusal) return verdict;
  if (decision === "once") new Memos(repository, actor).add("refused", fingerprintsOf(against));
  await askGate(home, committer, { op: "write", touches: [], refusals: mentionsOf(against, workspaces) }).catch(
    () => {},
  );
  return { ...verdict, refusal };
}

/** Git does not tell its hooks of an amend, but its arguments show one. */
function amendedBy(git: ProcessId, repository: Repository): Risk[] {
  const head = headOf(repository);
  const amends = head && argumentsOf(git.pid).includes("--amend");
  return amends ? madeByAgents(repository, "rewrite", [head], "git commit --amend") : [];
}

function judgeStaged(
  repository: Repository,
  files: string[],
  amended: Risk[],
  situation: AgentSituation,
  env: NodeJS.ProcessEnv,
  problems: string[],
): Judgement {
  const paths = files.map((file) => pathIn(repository, file));
  return withRecord(
    repository,
    (record) => {
      record.scan(paths);
      try {
        record.requireScanned();
      } catch (error) {
        problems.push(messageOf(error));
      }
      const isAgents = (change: Change): boolean =>
        judge(situation, [riskTo(repository, "commit", change)]).findings.some(
          ({ standing }) => standing !== "outside",
        );
      const others = record.changes(paths).filter(isAgents);
      const staged = others.length > 0 ? stagedLines(repository.top, { inheritRepository: true }) : new Map();
      const taken = others
        .filter((change) => isAmong(change, staged))
        .map((each) => riskTo(repository, "commit", each));
      return judge(situation, [...taken, ...amended]);
    },
    // A hook that ran before this one may have set changes aside, and the record must not take them for lost.
    { env, readOnly: true },
  );
}
