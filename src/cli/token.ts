import fs from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { newSecret, tokenName } from "../auth/secrets.js";
import {
  addToken,
  DEFAULT_SCOPES,
  listTokens,
  NEVER,
  ROLES,
  revokeTokens,
  SCOPES,
  type Token,
} from "../auth/tokens.js";
import type { Engine } from "../client/engine.js";
import { REMOTE_MARKER } from "../client/open.js";
import { openEngine } from "../client/open-engine.js";
import { badInput, KiwiError } from "../core/errors.js";
import { stamp } from "../core/time.js";
import { printable } from "../printable.js";
import type { TokenFlags } from "./commands/token.js";
import { print, printJson, warn } from "./output.js";
import { type GlobalOptions, workspaceOf } from "./session.js";
import { table } from "./table.js";

type Flags = TokenFlags & GlobalOptions;

export async function create(actor: string, command: Command): Promise<void> {
  const { subAgent, role = "generator", scope, json } = command.optsWithGlobals<Flags>();
  const { secret, hash } = newSecret();
  const asked = scope?.flatMap((each) => each.split(",")).map((each) => oneOf(SCOPES, "scope", each));
  const wanted = {
    hash,
    name: tokenName(actor, subAgent),
    role: oneOf(ROLES, "role", role),
    scopes: [...new Set(asked ?? DEFAULT_SCOPES)],
    until: NEVER,
  };
  const token = await onStore(command, (engine) => engine.run(addToken, wanted));
  if (json) printJson({ token: secret, ...shown(token) });
  else print([secret]);
}

export async function list(command: Command): Promise<void> {
  const tokens = (await onStore(command, (engine) => engine.look(listTokens))).map(shown);
  if (command.optsWithGlobals<Flags>().json) return printJson({ tokens });
  if (tokens.length === 0) warn("no tokens");
  print(
    table(
      ["NAME", "ROLE", "SCOPES", "CREATED", "EXPIRES"],
      tokens.map(({ name, role, scopes, created_at, expires_at = "never" }) => [
        [name, "cyan"],
        [role],
        [scopes.join(" ")],
        [created_at, "dim"],
        [expires_at, "dim"],
      ]),
    ),
  );
}

export async function revoke(actor: string, command: Command): Promise<void> {
  const { subAgent, json } = command.optsWithGlobals<Flags>();
  const name = tokenName(actor, subAgent);
  const tokens = await onStore(command, (engine) => engine.run(revokeTokens, { name }));
  if (tokens.length === 0)
    throw new KiwiError("not_found", "no such token", { detail: `${name} has none; see kiwi token list` });
  const revoked = [...new Set(tokens.map((token) => token.name))];
  if (json) printJson({ revoked });
  else print(revoked.map((each) => `revoked ${printable(each)}`));
}

/** No route manages tokens: whoever may write the store may, and nobody else. */
async function onStore<T>(command: Command, work: (engine: Engine) => Promise<T>): Promise<T> {
  const { store, url } = command.optsWithGlobals<Flags>();
  const workspace = workspaceOf(command);
  if (url !== undefined)
    throw badInput("tokens are not managed over HTTP", "run this in the server's checkout, without --url");
  if (store === undefined && fs.existsSync(join(workspace.stateFolder, REMOTE_MARKER))) {
    throw new KiwiError("unavailable", "--store is required", {
      detail: "this checkout's server keeps its tokens in a shared store",
    });
  }
  if (store === undefined && process.env.KIWI_URL)
    warn(`KIWI_URL is not used: these are the tokens of ${workspace.home}`);
  const engine = await openEngine(workspace, { store, durable: true });
  try {
    return await work(engine);
  } finally {
    await engine.store.close();
  }
}

function shown({ name, role, scopes, createdAt, until }: Token): Pick<Token, "name" | "role" | "scopes"> & {
  created_at: string;
  expires_at?: string;
} {
  return { name, role, scopes, created_at: stamp(createdAt), expires_at: until === NEVER ? undefined : stamp(until) };
}

function oneOf<Choice extends string>(choices: readonly Choice[], what: string, text: string): Choice {
  const choice = choices.find((each) => each === text.trim().toLowerCase());
  if (!choice) throw badInput(`invalid ${what}`, `expected one of ${choices.join(", ")}, got ${JSON.stringify(text)}`);
  return choice;
}
