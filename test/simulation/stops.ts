/** Why a kiwi command may stop. The checker confirms the reason, or it is counted under a ceiling, or both. */
import type { KiwiError } from "../../src/core/errors.js";
import { type Checker, includes } from "./checker.js";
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

interface Reason {
  says: RegExp;
  /** Only after these commands. */
  verbs?: string[];
  isTrue?(stop: Stop): boolean;
  counts?: Count;
  /** The command that the reply offers, which it must. */
  offer?(stop: Stop): string | undefined;
}

const REASONS: Reason[] = [
  {
    says: /^nothing to (commit|undo)/,
    isTrue: ({ checker, copy, authors, paths }) => checker.certainWords(copy, authors, paths).length === 0,
  },
  {
    says: /^some changes are uncertain/,
    isTrue: hasOtherWriters,
    counts: "stopsAsUncertain",
    offer: ({ error, command }) => error.message.match(/--uncertain skip/)?.map((flag) => `${command.text} ${flag}`)[0],
  },
  {
    says: /^(cannot be separated|does not merge)/,
    verbs: ["commit", "undo"],
    isTrue: hasOtherWriters,
    counts: "stopsAsInseparable",
    offer: commandIn,
  },
  { says: /^does not merge/, verbs: ["restore"], counts: "restoresThatDoNotMerge", offer: commandIn },
  { says: /^nothing to restore/, counts: "restoresOfNothing" },
  { says: /^(an edit is under way|already claimed)/, verbs: ["undo", "restore"], counts: "stopsAsBusy" },
];

export function reasonFor({ error, command }: Stop) {
  return REASONS.find(({ says, verbs }) => says.test(error.message) && (verbs?.includes(command.verb) ?? true));
}

function hasOtherWriters({ checker, copy, authors, paths }: Stop) {
  return paths.some((path) => [...checker.file(copy, path).writers].some((by) => !includes(authors, by, "or above")));
}

/** The first command in a reply, up to the end of its clause. */
function commandIn({ error }: Stop) {
  return /kiwi (?:commit|undo|restore) .*?(?=[,;.] |[,;.]?$)/m.exec(error.message)?.[0];
}
