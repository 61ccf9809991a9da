import { join } from "node:path";
import { parseDuration } from "../core/duration.js";
import { badInput, messageOf } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { readText } from "./stat.js";

/** `.kiwi/config.json`. Other programs may keep their own keys there. */
export interface Config {
  minLeaseMs: number;
  worktrees: "shared" | "separate";
  /** Claims for this repository live on a server, so never in the local store. */
  remote: boolean;
  /** Whether agents may work in one file at once, as long as they keep off each other's lines. */
  shareFiles: boolean;
  /** Checked by the Mesh routes, which alone use it. */
  mesh: unknown;
}

export function readConfig(root: string): Config {
  const file = join(root, ".kiwi", "config.json");
  const invalid = (cause: string): Error => badInput("invalid config", `${file}: ${cause}`);
  let json: Record<string, unknown>;
  try {
    json = JSON.parse(readText(file)?.trim() || "{}");
  } catch (error) {
    throw invalid(messageOf(error));
  }
  if (typeof json !== "object" || json === null || Array.isArray(json)) throw invalid("expected a JSON object");

  const { min_lease = "1m", worktrees = "shared", remote = false, share_files: shareFiles = true, mesh } = json;
  const wrong = (name: string, expected: string): Error =>
    invalid(`expected ${name} to be ${expected}, got ${JSON.stringify(json[name])}`);
  const minLeaseMs = typeof min_lease === "string" ? parseDuration(min_lease.trim()) : undefined;
  if (minLeaseMs === undefined || minLeaseMs < 0 || minLeaseMs > LIMITS.leaseMs) {
    throw wrong("min_lease", 'a duration from "0s" to "24h"');
  }
  const sharing = String(worktrees).trim().toLowerCase();
  if (sharing !== "shared" && sharing !== "separate") throw wrong("worktrees", '"shared" or "separate"');
  if (typeof remote !== "boolean") throw wrong("remote", "true or false");
  if (typeof shareFiles !== "boolean") throw wrong("share_files", "true or false");
  return { minLeaseMs, worktrees: sharing, remote, shareFiles, mesh };
}
