/**
 * What a hook or the commit guard decides about others' uncommitted work that a tool could reach. It is pure: the caller
 * works out what is at risk and who the authors are. Claims are judged apart from this, by the store.
 */

import { type Caller, isAtOrBelow, isSubAgentOf, withParents } from "../core/actors.js";
import { digest } from "../digest.js";
import { isAtWork, releasedAt } from "../sessions/at-work.js";
import type { AgentState } from "../work/api.js";

/** Whose work it is, from the caller's side: a working agent's, an idle one's, or a person's (`outside`). */
export type Standing = "working" | "idle" | "outside";
export type Decision = "pass" | "once" | "refuse";

const TABLE = {
  /** Changes lines that the tool's input quotes. */
  quote: { working: "refuse", idle: "pass", outside: "pass" },
  /** Changes or moves the file in a way that is not known beforehand, as `sed -i 3d` or formatting a folder does. */
  alter: { working: "refuse", idle: "pass", outside: "pass" },
  /** Replaces the whole file with content that lacks the lines. */
  replace: { working: "refuse", idle: "once", outside: "once" },
  /** Deletes or discards the file by name. */
  delete: { working: "refuse", idle: "once", outside: "pass" },
  /** Deletes or discards a folder, or the whole tree. */
  discard: { working: "refuse", idle: "once", outside: "once" },
  stash: { working: "refuse", idle: "once", outside: "pass" },
  commit: { working: "refuse", idle: "once", outside: "pass" },
  /** Takes the lines along to another branch. */
  switch: { working: "once", idle: "once", outside: "pass" },
  /** Amends or drops a commit. */
  rewrite: { working: "once", idle: "once", outside: "pass" },
  /** Applies or drops an entry of the stash. */
  unstash: { working: "once", idle: "once", outside: "pass" },
  /** Deletes or replaces an ignored file such as `.env`, which always counts as `outside`'s. */
  deleteLocal: { working: "once", idle: "once", outside: "once" },
  replaceLocal: { working: "once", idle: "once", outside: "once" },
} as const satisfies Record<string, Record<Standing, Decision>>;

export type Act = keyof typeof TABLE;

/** An agent that is refused one of these is queued for the file, and is told when it is free. */
export const EDITING: Act[] = ["quote", "alter", "replace"];
/** A sub-agent may do these to its parent's work. */
const UNDER_PARENT: Act[] = ["quote", "alter", "commit"];
const STRICTEST_FIRST: Decision[] = ["refuse", "once", "pass"];

/** One piece of work that the tool could harm. */
export interface Risk {
  act: Act;
  /** The file's absolute path, or the id of a commit or stash. */
  subject: string;
  /** From the copy's top. Absent for a commit or a stash. */
  path?: string;
  /** Each possible author. */
  authors: string[];
  /** When the work last grew. */
  at: number;
  /** Such as `git reset --hard`. Each command is refused once for itself. */
  command?: string;
  /** The caller has read the file since the lines were written. */
  isRead?: boolean;
  /** The lines, as a refusal may show them. */
  quote?(): string;
  /** A command that does the same for chosen files. */
  narrower?: string;
}

export interface Author {
  state: AgentState;
  lastSeen: number;
  /** When it released each file, or with the key `*` all of them. */
  released: Record<string, number>;
}

export interface Situation extends Caller {
  startedAt: number;
  /** Nothing for `outside`, and for any other author that is no known agent. */
  authorNamed(name: string): Author | undefined;
  /** The session that continues this author, or else the author. */
  heirOf?(author: string): string;
  /** The fingerprints of the risks for which the caller has been refused once. */
  refusedOnce: ReadonlySet<string>;
}

export interface Finding {
  risk: Risk;
  /** Of the possible authors, the one that gives the strictest decision. */
  author: string;
  standing: Standing;
  decision: Decision;
}

export interface Judgement {
  decision: Decision;
  /** The grounds of a refusal. */
  against: Finding[];
  /** With a final refusal: the findings that will still refuse the call once when the others are gone. */
  later?: Finding[];
  /** What was refused once before, and now passes. */
  repeated: Finding[];
  /** Everything of others' that the tool reaches. */
  findings: Finding[];
}

export function judge(situation: Situation, risks: Risk[]): Judgement {
  const findings = risks.flatMap((risk) => strictestFinding(situation, risk) ?? []);
  const refused = findings.filter(({ decision }) => decision === "refuse");
  const doubtful = findings.filter(({ decision }) => decision === "once");
  const against = doubtful.filter(({ risk }) => !situation.refusedOnce.has(fingerprintOf(risk)));
  if (refused.length > 0) return { decision: "refuse", against: refused, later: against, repeated: [], findings };
  if (against.length > 0) return { decision: "once", against, repeated: [], findings };
  return { decision: "pass", against: [], repeated: doubtful, findings };
}

/** Identifies a risk, so that a repeated call passes. It changes when the author adds lines, which are refused anew. */
export function fingerprintOf({ act, command = "", subject, authors, at }: Risk): string {
  // A switch harms no line, so it is not refused again for each that the author adds meanwhile.
  return digest([act, command, ...(act === "switch" ? [] : [subject, at]), ...authors].join("\n"));
}

export function fingerprintsOf(findings: Finding[]): string[] {
  return findings.map(({ risk }) => fingerprintOf(risk));
}

/** Judges the risk for each of its possible authors, and gives the strictest result. */
function strictestFinding(situation: Situation, risk: Risk): Finding | undefined {
  const authors = risk.authors.map((author) => situation.heirOf?.(author) ?? author);
  const standings = authors.map((author) => ({ author, standing: standingOf(situation, risk, author) }));
  const mayBeOwn = standings.some(({ standing }) => !standing);
  const findings = standings.flatMap(({ author, standing }) =>
    standing ? { risk, author, standing, decision: decisionOn(risk, standing, mayBeOwn) } : [],
  );
  const rank = ({ decision, standing }: Finding): number =>
    STRICTEST_FIRST.indexOf(decision) * 2 + Number(standing === "outside");
  return findings.sort((a, b) => rank(a) - rank(b))[0];
}

function decisionOn({ act, isRead }: Risk, standing: Standing, mayBeOwn: boolean): Decision {
  const decision = TABLE[act][standing];
  // Uncertain lines may be the caller's own. A final refusal would keep both possible authors off them for good.
  if (decision === "refuse") return mayBeOwn ? "once" : decision;
  return act === "replace" && isRead ? "pass" : decision;
}

/** `undefined` if the work counts as the caller's own. */
function standingOf(situation: Situation, risk: Risk, name: string): Standing | undefined {
  const { actor, asFamily, startedAt, authorNamed } = situation;
  const author = authorNamed(name);
  const isInUse = author && isAtWork(author.state) && releasedAt(author, risk.subject) < risk.at;
  if (name === actor) return undefined;
  if (isSubAgentOf(name, actor)) return isInUse && !asFamily && risk.act !== "commit" ? "working" : undefined;

  // The work of a sub-agent that has finished is its parent's.
  const owner = withParents(name).find((each) => (authorNamed(each)?.state ?? "ended") !== "ended");
  if (owner === undefined) return Math.min(risk.at, author?.lastSeen ?? 0) <= startedAt ? "outside" : "idle";
  if (isAtOrBelow(actor, owner)) {
    if (UNDER_PARENT.includes(risk.act)) return undefined;
    if (risk.act === "replace") return "idle";
  }
  return isInUse ? "working" : "idle";
}
