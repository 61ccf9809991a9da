/** Says how to go on when the system forbids what a command must do, as an agent's sandbox does. */
import { runningAgent } from "../agents/identity.js";
import { isSystemError, KiwiError, messageOf, STORE_DOWN } from "../core/errors.js";

/** In Node's words and in git's. Linux sandboxes give the first error, and macOS's the second. */
const FORBIDDEN = /\bEROFS\b|Read-only file system|\bEPERM\b|Operation not permitted/;
const ADVICE = "If this shell is in a sandbox, ask for approval to run the command outside the sandbox";

/** For a failure that a command reports in its output. */
export function sandboxAdviceOn(reasons: string[]): string[] {
  return reasons.some((reason) => FORBIDDEN.test(reason)) ? [ADVICE] : [];
}

export async function withSandboxAdvice(error: unknown): Promise<unknown> {
  if (!FORBIDDEN.test(messageOf(error))) return error;
  if (isSystemError(error))
    return new KiwiError("unavailable", "not allowed here", { detail: `${messageOf(error)}. ${ADVICE}` });
  if (!(error instanceof KiwiError)) return error;
  const parts = [error.facts.detail?.replace(/\.$/, ""), await adviceOnClaims(error), ADVICE];
  return new KiwiError(error.code, error.summary, { ...error.facts, detail: parts.filter(Boolean).join(". ") });
}

/** An agent's sandbox keeps its shell from the store or the server, but not its MCP tools. */
async function adviceOnClaims({ summary }: KiwiError): Promise<string | undefined> {
  const agent = runningAgent(process.env)?.agent;
  if (!agent || (summary !== STORE_DOWN && summary !== "server unavailable")) return undefined;
  const { title } = (await import("../setup/profiles.js")).PROFILES[agent];
  return `${title}'s sandbox keeps this shell from the claims. Use the MCP tools kiwi_claim and kiwi_release, which run outside it`;
}
