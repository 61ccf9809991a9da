/** Reads `.kiwi/config.json`, which may have comments and trailing commas. Other programs may keep their own keys there. */
import { join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { parseDuration, withoutSpaces } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { readText } from "./stat.js";

const KEYS = ["min_lease", "worktrees", "remote", "share_files", "wake", "mesh"];

export interface Config {
  /** Where it is read from, whether or not that exists. */
  file: string;
  minLeaseMs: number;
  worktrees: "shared" | "separate";
  /** Claims for this repository live on a server, so never in the local store. */
  remote: boolean;
  /** Agents may edit different lines of one file in the same turn. */
  shareFiles: boolean;
  /** An agent that stopped for want of lines is woken when they are free. */
  wake: boolean;
  /** Checked by the Mesh routes, which alone use it. */
  mesh: unknown;
  /** What is wrong with the file, each with its name. A setting that cannot be read has its default. */
  problems: string[];
}

/** Never throws. */
export function readConfig(root: string): Config {
  const file = join(root, ".kiwi", "config.json");
  const problems: string[] = [];
  const report = (problem: string): void => void problems.push(`${file}: ${problem}`);
  const json = readObject(file, report);
  const setting = <T>(key: string, fallback: T, expected: string, read: (value: unknown) => T | undefined): T => {
    const value = json[key] === undefined ? fallback : read(json[key]);
    if (value === undefined) report(`expected ${key} to be ${expected}, got ${JSON.stringify(json[key])}`);
    return value ?? fallback;
  };
  for (const key of Object.keys(json)) {
    const meant = KEYS.includes(key) ? undefined : KEYS.find((known) => isMisspelling(key, known));
    if (meant) report(`there is no setting ${JSON.stringify(key)}. Did you mean "${meant}"?`);
  }
  return {
    file,
    minLeaseMs: setting("min_lease", 60_000, 'a duration from "0s" to "24h"', asLease),
    worktrees: setting("worktrees", "shared", '"shared" or "separate"', asSharing),
    remote: setting("remote", false, "true or false", asBoolean),
    shareFiles: setting("share_files", true, "true or false", asBoolean),
    wake: setting("wake", true, "true or false", asBoolean),
    mesh: json.mesh,
    problems,
  };
}

/** The settings that parse, even if the file has errors. */
function readObject(file: string, report: (problem: string) => void): Record<string, unknown> {
  try {
    const text = readText(file);
    if (!text) return {};
    const errors: ParseError[] = [];
    const json = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const isObject = typeof json === "object" && json !== null && !Array.isArray(json);
    const [error] = errors;
    if (error) {
      const line = text.slice(0, error.offset).split("\n").length;
      report(`invalid JSON in line ${line} (${printParseErrorCode(error.error)})`);
    } else if (!isObject && json !== undefined) {
      report("expected a JSON object");
    }
    return isObject ? json : {};
  } catch (error) {
    report(messageOf(error));
    return {};
  }
}

function asLease(value: unknown): number | undefined {
  const ms = typeof value === "string" ? parseDuration(withoutSpaces(value)) : undefined;
  return ms !== undefined && ms >= 0 && ms <= LIMITS.leaseMs ? ms : undefined;
}

function asSharing(value: unknown): Config["worktrees"] | undefined {
  const word = typeof value === "string" && value.trim().toLowerCase();
  return word === "shared" || word === "separate" ? word : undefined;
}

function asBoolean(value: unknown): boolean | undefined {
  return typeof value === "boolean" ? value : undefined;
}

/** True if they differ only in case and separators, and by one letter that is missing, added or wrong, or two swapped. */
function isMisspelling(key: string, known: string): boolean {
  const [a, b] = [key, known].map((name) => name.toLowerCase().replace(/[\s_-]/g, "")) as [string, string];
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const endsAlike = (skipA: number, skipB: number): boolean => a.slice(same + skipA) === b.slice(same + skipB);
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same] && endsAlike(2, 2);
  return endsAlike(1, 0) || endsAlike(0, 1) || endsAlike(1, 1) || isSwap;
}
