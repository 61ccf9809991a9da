import type { Claim, LostLease } from "./model.js";

/** Why something was refused. Each interface maps these to its own statuses, in one table. */
export type ErrorCode =
  | "bad_input"
  | "too_large"
  | "not_found"
  | "conflict"
  | "deadlock"
  | "lease_lost"
  | "not_holder"
  | "unauthorized"
  | "forbidden"
  | "at_capacity"
  | "unavailable";

export interface ErrorFacts {
  /** The cause in a sentence or two, with something to do next. */
  detail?: string;
  /** The claims that are in the way. */
  conflicts?: Claim[];
  /** The caller's own lease, if it ended without being released. */
  lost?: LostLease;
  /** The claim waited, and its time ran out. */
  timed_out?: true;
  /** The actors who would wait for each other for ever. The first is repeated at the end. */
  cycle?: string[];
  /** Every obstacle to a move. */
  errors?: string[];
  /** The files whose changes cannot be separated or merged, and whose lines are in the way. */
  files?: { path: string; authors: string[]; version?: string }[];
  /** Where changes cannot be separated: a command that works for the caller, from its folder. */
  command?: string;
  /** The command with which a person takes those changes together, where the caller may not. */
  user_command?: string;
  /** The changes whose author is uncertain. */
  changes?: { path: string; authors: { actor: string }[] }[];
  /** The pairs of worktrees that could not be compared. */
  uncompared?: { branches: [string, string]; worktrees: [string | null, string | null]; reason: string }[];
  /** The scope that the caller's token lacks. */
  required_scope?: string;
  /** The change failed in a way that leaves open whether it was made. */
  in_doubt?: true;
}

/** KiwiFS's words for any failure of the store. HTTP replies keep them, but they would mislead a reader. */
export const STORE_DOWN = "claims not enabled";

/** The one error type. `summary` is the short, fixed text that HTTP replies carry as `error`. */
export class KiwiError extends Error {
  override readonly name = "KiwiError";
  readonly code: ErrorCode;
  readonly summary: string;
  readonly facts: ErrorFacts;

  constructor(code: ErrorCode, summary: string, facts: ErrorFacts = {}) {
    const opening = summary === STORE_DOWN ? "claims are unavailable" : summary;
    super(facts.detail ? `${opening}: ${facts.detail}` : opening);
    this.code = code;
    this.summary = summary;
    this.facts = facts;
  }

  toJSON(): { error: string; code: ErrorCode } & ErrorFacts {
    return { error: this.summary, code: this.code, ...this.facts };
  }
}

export function badInput(summary: string, detail?: string): KiwiError {
  return new KiwiError("bad_input", summary, { detail });
}

export function unavailable(cause: unknown): KiwiError {
  if (cause instanceof KiwiError) return cause;
  return new KiwiError("unavailable", STORE_DOWN, { detail: messageOf(cause) });
}

/** For a change that got no answer. */
export function inDoubt(cause: unknown, summary = STORE_DOWN): KiwiError {
  const detail = `${messageOf(cause)}; the change may have been made`;
  return new KiwiError("unavailable", summary, { detail, in_doubt: true });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

/** Whether the operating system reported it, and not kiwi's own code. */
export function isSystemError(error: unknown): boolean {
  return "syscall" in Object(error);
}
