/** The secret half of a token. It is 256 random bits, so a fast hash with no salt is enough to store it by. */
import crypto from "node:crypto";
import { actorName } from "../core/actors.js";
import { badInput } from "../core/errors.js";

/** The prefix lets a scanner find a secret that has leaked. */
const SECRET = /kiwi_[\da-f]{64}/;

export function newSecret(): { secret: string; hash: string } {
  const secret = `kiwi_${crypto.randomBytes(32).toString("hex")}`;
  return { secret, hash: hashOf(secret) };
}

/** Also true of a token that was cut short in copying, which must be refused and not ignored. */
export function looksLikeToken(key: string): boolean {
  return /^kiwi_[\da-f]*$/i.test(key) || SECRET.test(key);
}

export function hashOf(secret: string): string {
  return crypto.hash("sha256", secret);
}

/** The actor that a token is to speak for. */
export function tokenName(actor: string, subAgent?: string): string {
  const name = actorName(subAgent === undefined ? actor : `${actor.trim()}/${subAgent.trim()}`);
  if (SECRET.test(name))
    throw badInput("invalid name", "expected a name, got a token; kiwi token list shows the names");
  if (name.split("/").includes(""))
    throw badInput("invalid name", `expected NAME or NAME/SUB, got ${JSON.stringify(name)}`);
  return name;
}
