/** Why a kiwi command may stop. The checker confirms the reason, or it is counted under a ceiling, or both. */
import type { KiwiError } from "../../src/core/errors.js";
import { among, type Checker } from "./checker.js";
import type { Count } from "./counts.js";
import type { KiwiCommand } from "./kiwi-command.js";
import type { Copy } from "./project.js";

export interface Stop {
  error: KiwiError;
  command: KiwiCommand;
  checker: Checker;
  copy: Copy;
  authors: string[];
  paths: string[];
}

interface Offer {
  text: string;
  isForPerson?: boolean;
}

interface Reason {
  says: RegExp;
  /** Only after these commands. */
  verbs?: string[];
  isTrue?(stop: Stop): boolean;
  counts?: Count;
  /** The commands that the reply offers. There must be one. */
  offers?(stop: Stop): Offer[];
}

const REASONS: Reason[] = [
  {
    says: /^nothing to (commit|undo)/,
    isTrue: ({ checker, copy, authors, paths }) => checker.certainWords(copy, paths, among(authors)).length === 0,
  },
  {
    says: /^some changes are uncertain/,
    isTrue: hasOtherWriters,
    counts: "stopsAsUncertain",
    offers: ({ error, command }) =>
      offered(/--uncertain skip/, error).map((flag) => ({ text: `${command.text} ${flag}` })),
  },
  {
    says: /^(cannot be separated|does not merge)/,
    verbs: ["commit", "undo"],
    isTrue: hasOtherWriters,
    counts: "stopsAsInseparable",
    offers: ({ error: { facts } }) => [
      ...(facts.command ? [{ text: facts.command }] : []),
      ...(facts.user_command ? [{ text: facts.user_command, isForPerson: true }] : []),
    ],
  },
  {
    says: /^does not merge/,
    verbs: ["restore"],
    counts: "restoresThatDoNotMerge",
    offers: ({ error }) => offered(/kiwi restore \S+ --(show|version \w+)/, error).map((text) => ({ text })),
  },
  { says: /^nothing to restore/, counts: "restoresOfNothing" },
  { says: /^(an edit is under way|already claimed)/, verbs: ["undo", "restore"], counts: "stopsAsBusy" },
];

export function reasonFor({ error, command }: Stop) {
  return REASONS.find(({ says, verbs }) => says.test(error.message) && (verbs?.includes(command.verb) ?? true));
}

function hasOtherWriters({ checker, copy, authors, paths }: Stop) {
  return paths.some((path) => ![...checker.file(copy, path).writers].every(among(authors)));
}

function offered(pattern: RegExp, { message }: KiwiError) {
  return pattern.exec(message)?.slice(0, 1) ?? [];
}
