/**
 * Why a tool or a commit is refused. Each text names the work at stake and a next step that works. Its first words say
 * that this is no fault, since some agents show a refusal as a hook's error.
 */

import type { LostLease } from "../core/model.js";
import { quoted, sanitize, sanitizeClaim, sentences, some } from "../core/quoting.js";
import { describeClaims, lostLeases } from "../core/refusals.js";
import { OUTSIDE } from "../record/model.js";
import type { PastMove } from "../record/moves.js";
import { commitAfterRestart } from "../work/earlier-work.js";
import type { Busy } from "./calls.js";
import { type Mention, MOST_MENTIONED, type Touch, type Verdict } from "./gate.js";
import { branchSwitched, type Switch } from "./notice-texts.js";
import { type Act, EDITING, type Finding, type Judgement, type Situation } from "./policy.js";
import type { WorkAtRisk } from "./risks.js";
import type { AgentSituation } from "./situation.js";
import type { WorkspaceResolver } from "./workspace-resolver.js";

const REFUSED = "Refused by kiwi (this is not a fault)";
const REFUSED_ONCE = "Refused once by kiwi (this is not a fault)";
const REPEAT = "If it really is meant, ask the user, then repeat it and it will pass";
const WAIT = "wait with the kiwi_claim tool's wait argument";
const DIFF_ROOM = 700;
const MOST_SHOWN = 3;
const MOST_HARMS = 2;

const UNDO = "Leave those files out. `kiwi undo [PATH...]` takes out your own changes and nobody else's";

/** What a tool would do, and what to do in its place. */
const ACTS: Record<Act, { harm: string; advice: string }> = {
  quote: { harm: "change", advice: "Edits to the file's other lines pass" },
  alter: { harm: "rewrite or move", advice: "An edit tool that changes only other lines of the file passes" },
  replace: {
    harm: "overwrite",
    advice: "Read the file, then edit it or write it so that those lines stay. For a new file, choose another name",
  },
  delete: { harm: "throw away", advice: UNDO },
  discard: { harm: "throw away", advice: UNDO },
  stash: { harm: "stash", advice: `${UNDO}. For a clean tree, make one with \`git worktree add\`` },
  commit: { harm: "commit", advice: 'Run `kiwi commit -m "..."`, which commits your lines and nobody else\'s' },
  switch: { harm: "carry to another branch", advice: "Make a worktree for that branch with `git worktree add`" },
  rewrite: { harm: "rewrite or drop", advice: "Make a new commit, or use `git revert`" },
  unstash: { harm: "take", advice: "Find your own entry with `git stash list`, and name it" },
};

const WITHOUT_KIWI_COMMIT = {
  unfinished: "Leave those files unstaged, add the ones that you resolved by name, and commit without -a",
  failed: "Leave those files uncommitted until their author has committed, and tell the user",
};

export function overLines({ decision, against: all }: Judgement<WorkAtRisk>, situation: AgentSituation): string {
  // One command line may reach the same work twice, and harm several kinds of work, as `git commit -a --amend` does.
  const against = [
    ...new Map(all.map((each) => [[each.risk.act, each.risk.subject, each.author].join(), each])).values(),
  ];
  const acts = [...new Set(against.map(({ risk }) => risk.act))];
  const harms = acts.slice(0, MOST_HARMS).map((act) => {
    const findings = against.filter(({ risk }) => risk.act === act);
    return harmAndAdvice(findings, situation);
  });
  const isInLine = decision === "refuse" && acts.some((act) => EDITING.includes(act));
  const text = sentences(
    `${decision === "once" ? REFUSED_ONCE : REFUSED}: ${harms.map(({ harm }) => harm).join("; and ")}`,
    ...new Set(harms.map(({ advice }) => advice)),
    isInLine && `You will be told when those lines are free. Until then work on something else, or ${WAIT}`,
    decision === "once" ? REPEAT : "Do not do it another way",
  );
  const shown = against.filter(({ risk }) => risk.quote).slice(0, MOST_SHOWN);
  const room = DIFF_ROOM / Math.max(1, shown.length);
  const diffs = shown.map(({ risk }) => {
    const diff = risk.quote?.() ?? "";
    const start = diff.length > room ? `${diff.slice(0, room).replace(/\n[^\n]*$/, "")}\n…\n` : diff;
    return shown.length > 1 ? `${sanitize(risk.path ?? "")}:\n${start}` : start;
  });
  return text + quoted(diffs.join(""), DIFF_ROOM * 1.3);
}

/** For findings of one act. */
function harmAndAdvice(findings: Finding<WorkAtRisk>[], situation: AgentSituation): { harm: string; advice: string } {
  const { act, command, narrower } = (findings[0] as Finding<WorkAtRisk>).risk;
  const mayBeOwn = findings.every(({ risk }) => risk.authors.includes(situation.actor));
  const lines = `uncommitted lines that ${mayBeOwn ? "may not be" : "are not"} yours`;
  const work = act === "rewrite" ? "another's commit" : act === "unstash" ? "another's stash entry" : lines;
  const named = findings.map(
    ({ risk, author }) => `${sanitize(risk.path ?? risk.subject.slice(0, 12))} (${authorOf(risk, author, situation)})`,
  );
  const obstacle = act === "commit" && situation.commitObstacle;
  const former = act === "commit" && findings.find(({ author }) => situation.mayHaveBeen(author));
  const usual = sentences(ACTS[act].advice, former && commitAfterRestart(sanitize(former.author))).replace(/\.$/, "");
  const advice = obstacle ? WITHOUT_KIWI_COMMIT[obstacle] : usual;
  return {
    harm: `${command ? sanitize(command) : "this"} would ${ACTS[act].harm} ${work}: ${some(named)}`,
    advice: narrower ? `Run it on your own files only: ${sanitize(narrower)}` : advice,
  };
}

/** For the history. It holds no content, and nothing of the command. A commit or a stash is logged on the root. */
export function mentionsOf(findings: Finding<WorkAtRisk>[], places: WorkspaceResolver): Mention[] {
  return findings.slice(0, MOST_MENTIONED).map(({ risk: { act, path, subject }, author }) => {
    const work = act === "rewrite" ? "a commit" : act === "unstash" ? "a stash entry" : "uncommitted lines";
    const claimPath = path === undefined ? undefined : places.claimPathOf(subject);
    return { path: claimPath ?? "./", holder: author, detail: `would ${ACTS[act].harm} ${work}` };
  });
}

export function overClaims({ held, lost, now }: Verdict, touches: Touch[]): string {
  const wipes = touches.some(({ kind }) => kind === "wipe");
  const commits = touches.every(({ kind }) => kind === "commit");
  return sentences(
    `${REFUSED}: someone else has a claim here`,
    ...lostLeases(lost),
    wipes && "This command would delete .kiwi/state, where all claims are kept",
    describeClaims(held.map(sanitizeClaim), now),
    wipes
      ? "Leave .kiwi out of the command, as with git clean -e .kiwi"
      : commits
        ? 'Leave those files out: `kiwi commit -m "..." PATH...` commits your lines in the files that you name'
        : `Work on something else, or ${WAIT}. Do not change it another way`,
  );
}

export function busy({ actor, path, isBackground }: Busy): string {
  const name = sanitize(actor);
  if (path === undefined) {
    return `${REFUSED}: ${name} is making a commit, and its hooks may set uncommitted changes aside. Try again in a few seconds.`;
  }
  return isBackground
    ? `${REFUSED}: a command that ${name} runs in the background writes ${sanitize(path)}. You will be told when it has ended. Until then work on something else, or ${WAIT}.`
    : `${REFUSED}: ${name} is writing ${sanitize(path)} right now. Read it again, and try again in a few seconds.`;
}

export function moved(moves: PastMove[]): string {
  const list = moves.map(
    ({ from, to, actor }) => `${sanitize(from)} was moved to ${sanitize(to)} by ${sanitize(actor)}`,
  );
  return sentences(
    `${REFUSED_ONCE}: ${some(list)}`,
    "Use the new path. To make a new file at the old one, repeat the call",
  );
}

export function switched(switches: Switch[]): string {
  return `${REFUSED_ONCE}: ${switches.map(branchSwitched).join(" ")} If that is right, repeat the call. Otherwise ask the user.`;
}

/** For an agent whose hook before a tool can reach the model only by refusing. */
export function lostClaim(lost: LostLease[]): string {
  return sentences(
    `${REFUSED_ONCE}: the file may have changed`,
    ...lostLeases(lost),
    "You hold it now. Read it again, then retry",
  );
}

export function unclearPath(path: string): string {
  return `${REFUSED}: ${sanitize(path)} does not exist here, so it is unclear which file you mean. Retry with the file's absolute path.`;
}

function authorOf({ authors }: WorkAtRisk, author: string, situation: Situation): string {
  const doubt = authors.length > 1 ? "perhaps " : "";
  if (author === OUTSIDE) return `${doubt}outside: a person or another program`;
  const state = situation.authorNamed(author)?.state;
  return `${doubt}${sanitize(author)}${state ? `, ${state}` : ""}`;
}
