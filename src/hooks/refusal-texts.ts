/**
 * Why a tool or a commit is refused. A person sees only the first line, so that names who, what and a next step that
 * works. Its first words say that this is no fault, since some agents show a refusal as a hook's error.
 */

import { OUTSIDE } from "../core/actors.js";
import type { LostLease } from "../core/model.js";
import { MOST_NAMED, quoted, sanitize, sanitizeClaim, sentences, some } from "../core/quoting.js";
import { describeClaims, lostLeases } from "../core/refusals.js";
import { groupBy } from "../maps.js";
import type { PastMove } from "../record/moves.js";
import type { Busy } from "../sessions/in-flight.js";
import { commitAfterRestart } from "../work/earlier-work.js";
import { type Mention, MOST_MENTIONED, type Touch, type Verdict } from "./gate.js";
import { branchSwitched, type Switch } from "./notice-texts.js";
import { type Act, EDITING, type Finding, type Judgement, type Risk, type Situation } from "./policy.js";
import type { AgentSituation } from "./situation.js";
import type { WorkspaceResolver } from "./workspace-resolver.js";

const REFUSED = "Refused by kiwi (this is not a fault)";
const REFUSED_ONCE = "Refused once by kiwi (this is not a fault)";
const REPEAT = "If it really is meant, ask the user, then repeat it and it will pass";
const WAIT = "wait with the kiwi_claim tool's wait argument";
const DIFF_ROOM = 700;
const MOST_SHOWN = 3;
const NAMED_FIRST = 2;

export interface Reason {
  /** Who and what, in a few words. */
  what: string;
  step: string;
  /** Further sentences, for the model. */
  more?: (string | false | undefined)[];
  /** The same call passes when it is repeated. */
  isOnce?: boolean;
  /** The lines at stake. */
  diff?: string;
}

type Advice = [step: string, more?: string];

const UNDO: Advice = ["Leave those files out", "`kiwi undo [PATH...]` takes out your own changes and nobody else's"];
const LINES = "uncommitted lines";
const LOCAL = "ignored files that nothing can bring back";

/** What a tool would do, to what if not to lines, and what to do in its place. */
const ACTS: Record<Act, { harm: string; work?: string; advice: Advice }> = {
  quote: { harm: "change", advice: ["Edit only the file's other lines"] },
  alter: { harm: "rewrite or move", advice: ["Use an edit tool on the file's other lines"] },
  replace: {
    harm: "overwrite",
    advice: [
      "Read the file, then edit it",
      "Or write it so that those lines stay. For a new file, choose another name",
    ],
  },
  delete: { harm: "throw away", advice: UNDO },
  discard: { harm: "throw away", advice: UNDO },
  stash: {
    harm: "stash",
    advice: [
      UNDO[0],
      `${UNDO[1]}. \`kiwi pull\` needs no stash, and \`kiwi try -- COMMAND\` runs on HEAD plus only your changes`,
    ],
  },
  commit: { harm: "commit", advice: ['Run `kiwi commit -m "..."`', "It commits your lines and nobody else's"] },
  switch: {
    harm: "carry to another branch",
    advice: [
      'Commit to it with `kiwi commit --branch NAME -m "..."`, which needs no switch',
      "To work on that branch, make a worktree with `git worktree add`",
    ],
  },
  rewrite: { harm: "rewrite or drop", work: "another's commit", advice: ["Make a new commit, or use `git revert`"] },
  unstash: {
    harm: "take",
    work: "another's stash entry",
    advice: ["Find your own entry with `git stash list`, and name it"],
  },
  deleteLocal: { harm: "delete", work: LOCAL, advice: ["Leave those files out, or copy them elsewhere first"] },
  replaceLocal: { harm: "overwrite", work: LOCAL, advice: ["Edit or append, so that what is there stays"] },
};

const WITHOUT_KIWI_COMMIT: Record<"unfinished" | "failed", Advice> = {
  unfinished: ["Leave those files unstaged", "Add the ones that you resolved by name, and commit without -a"],
  failed: ["Leave those files uncommitted until their author has committed, and tell the user"],
};

/** One text for all the reasons. Those that refuse for good come first. */
export function refusalText(reasons: Reason[]): string {
  const isOnce = reasons.every((reason) => reason.isOnce);
  const sorted = reasons.toSorted((a, b) => Number(a.isOnce === true) - Number(b.isOnce === true));
  const said = new Set<string>();
  const lines = sorted.flatMap(({ what, step, more = [] }, at) => {
    const opening = at > 0 ? "Also" : isOnce ? REFUSED_ONCE : REFUSED;
    const news = more.filter((text) => text && !said.has(text) && said.add(text));
    return [sentences(`${opening}: ${what}`, step), ...(news.length > 0 ? [sentences(...news)] : [])];
  });
  return lines.join("\n") + quoted(sorted.map(({ diff = "" }) => diff).join(""), DIFF_ROOM * 1.3);
}

/** One reason for each kind of harm, as `git commit -a --amend` does two. */
export function overLines({ against, later = [] }: Judgement, situation: AgentSituation): Reason[] {
  // One command line may reach the same work twice.
  const keyOf = ({ risk, author }: Finding): string => [risk.act, risk.subject, author].join();
  const all = [...new Map([...against, ...later].map((each) => [keyOf(each), each])).values()];
  const shown = all.filter(({ risk }) => risk.quote).slice(0, MOST_SHOWN);
  const room = DIFF_ROOM / Math.max(1, shown.length);
  const diffOf = ({ risk }: Finding): string => {
    const diff = risk.quote?.() ?? "";
    const start = diff.length > room ? `${diff.slice(0, room).replace(/\n[^\n]*$/, "")}\n…\n` : diff;
    return shown.length > 1 ? `${sanitize(risk.path ?? "")}:\n${start}` : start;
  };
  return [...groupBy(all, ({ risk }) => risk.act).values()].map((findings) => ({
    ...reasonFor(findings, situation),
    diff: findings.flatMap((each) => (shown.includes(each) ? diffOf(each) : [])).join(""),
  }));
}

/** For findings of one act. */
function reasonFor(findings: Finding[], situation: AgentSituation): Reason {
  const { act, command, narrower } = (findings[0] as Finding).risk;
  const mayBeOwn = findings.every(({ risk }) => risk.authors.includes(situation.actor));
  const { harm, advice, work = `${LINES} that ${mayBeOwn ? "may not be" : "are not"} yours` } = ACTS[act];
  const named = findings.map(({ risk, author }) => {
    const name = sanitize(risk.path ?? risk.subject.slice(0, 12));
    return work === LOCAL ? name : `${name} (${authorOf(risk, author, situation)})`;
  });
  const obstacle = act === "commit" && situation.commitObstacle;
  const former = act === "commit" && findings.find(({ author }) => situation.mayHaveBeen(author));
  const [step, more] = obstacle ? WITHOUT_KIWI_COMMIT[obstacle] : advice;
  const isOnce = findings.every(({ decision }) => decision === "once");
  const isQueued = !isOnce && EDITING.includes(act);
  const first = work === LOCAL ? MOST_NAMED : NAMED_FIRST;
  return {
    what: `${command ? sanitize(command) : "this"} would ${harm} ${work}: ${some(named, first)}`,
    step: narrower ? `Run it on your own files only: ${sanitize(narrower)}` : step,
    more: [
      named.length > first && `The others: ${some(named.slice(first))}`,
      more,
      former && !obstacle && commitAfterRestart(sanitize(former.author)),
      isQueued && `Until those lines are free, work on something else, or ${WAIT}`,
      isOnce ? REPEAT : "Do not do it another way",
    ],
    isOnce,
  };
}

/** For the history. It holds no content, and nothing of the command. A commit or a stash is logged on the root. */
export function mentionsOf(findings: Finding[], workspaces: WorkspaceResolver): Mention[] {
  return findings.slice(0, MOST_MENTIONED).map(({ risk: { act, path, subject }, author }) => {
    const work = act === "rewrite" ? "a commit" : act === "unstash" ? "a stash entry" : (ACTS[act].work ?? LINES);
    const claimPath = path === undefined ? undefined : workspaces.claimPathOf(subject);
    return { path: claimPath ?? "./", holder: author, detail: `would ${ACTS[act].harm} ${work}` };
  });
}

export function overClaims({ held, lost, now }: Verdict, touches: Touch[]): Reason {
  const claims = held.map(sanitizeClaim);
  const named = some(
    claims.map(({ path, claimed_by: holder }) => `${path} (${holder})`),
    NAMED_FIRST,
  );
  const what = `someone else has a claim here: ${named}`;
  const details = [...lostLeases(lost), describeClaims(claims, now)];
  if (touches.some(({ kind }) => kind === "wipe")) {
    const more = ["This command would delete .kiwi/state, where all claims are kept", ...details];
    return { what, step: "Leave .kiwi out of the command, as with git clean -e .kiwi", more };
  }
  if (touches.every(({ kind }) => kind === "commit")) {
    const more = [...details, '`kiwi commit -m "..." PATH...` commits your lines in the files that you name'];
    return { what, step: "Leave those files out", more };
  }
  return { what, step: `Work on something else, or ${WAIT}`, more: [...details, "Do not change it another way"] };
}

export function busy({ actor, path, isBackground }: Busy): Reason {
  const name = sanitize(actor);
  if (path === undefined) {
    const what = `${name} is making a commit or pulling, which may change files meanwhile`;
    return { what, step: "Try again in a few seconds" };
  }
  if (!isBackground) {
    return {
      what: `${name} is writing ${sanitize(path)} right now`,
      step: "Read it again, and try again in a few seconds",
    };
  }
  const what = `a command that ${name} runs in the background writes ${sanitize(path)}`;
  return { what, step: "Work on something else", more: [`You can also ${WAIT}`] };
}

export function moved(moves: PastMove[]): Reason {
  const list = moves.map(
    ({ from, to, actor }) => `${sanitize(from)} was moved to ${sanitize(to)} by ${sanitize(actor)}`,
  );
  const more = ["To make a new file at the old one, repeat the call"];
  return { what: some(list), step: "Use the new path", more, isOnce: true };
}

export function switched(switches: Switch[]): Reason {
  const what = switches.map(branchSwitched).join(" ").slice(0, -1);
  return { what, step: "If that is right, repeat the call. Otherwise ask the user", isOnce: true };
}

export function otherCopy(startedIn: string, top: string): Reason {
  const what = `this would write in ${sanitize(top)}, but you started in the worktree ${sanitize(startedIn)}`;
  return { what, step: "Use the path in your worktree", more: [REPEAT], isOnce: true };
}

/** For an agent whose hook before a tool can reach the model only by refusing. */
export function lostClaim(lost: LostLease[]): Reason {
  const what = `${some(
    lost.map(({ path }) => sanitize(path)),
    NAMED_FIRST,
  )} may have changed`;
  return { what, step: "Read it again, then retry", more: [...lostLeases(lost), "You hold it now"], isOnce: true };
}

export function unclearPath(path: string): Reason {
  const what = `${sanitize(path)} does not exist here, so it is unclear which file you mean`;
  return { what, step: "Retry with the file's absolute path" };
}

function authorOf({ authors }: Risk, author: string, situation: Situation): string {
  const doubt = authors.length > 1 ? "perhaps " : "";
  if (author === OUTSIDE) return `${doubt}outside: a person or another program`;
  const state = situation.authorNamed(author)?.state;
  return `${doubt}${sanitize(author)}${state ? `, ${state}` : ""}`;
}
