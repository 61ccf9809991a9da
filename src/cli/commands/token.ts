import type { Command } from "commander";
import {
  addToken as addRule,
  DEFAULT_SCOPES,
  listTokens,
  NEVER,
  ROLES,
  revokeTokens,
  SCOPES,
  type Token,
} from "../../auth/tokens.js";
import type { Engine } from "../../client/engine.js";
import { badInput, KiwiError } from "../../core/errors.js";
import { stamp } from "../../core/time.js";
import { printable } from "../../printable.js";
import { print, printJson, warn } from "../output.js";
import { collect, type GlobalOptions, oneOf, report, workspaceOf } from "../session.js";
import { table } from "../table.js";

interface Flags extends GlobalOptions {
  store?: string;
  subAgent?: string;
  role?: string;
  scope?: string[];
}

export function addToken(program: Command): void {
  const token = program
    .command("token")
    .description("create, list and revoke the tokens that a server accepts")
    .option("--store <url>", "the shared store that the server uses");
  token
    .command("create")
    .description("print a new token, which cannot be shown again")
    .argument("<name>", "the actor that it speaks for")
    .option("--role <role>", "generator (the default), or orchestrator, which delegates and cannot claim")
    .option("--scope <scope>", "write:claim, read:board or admin; repeat for several (default: the first two)", collect)
    .option("--sub-agent <name>", "speak for this sub-agent of the actor")
    .action((name: string, _: Flags, command: Command) => create(name, command));
  token
    .command("list")
    .description("list the tokens, oldest first")
    .action((_: Flags, command: Command) => list(command));
  token
    .command("revoke")
    .description("end every token of an actor and of its sub-agents")
    .argument("<name>")
    .option("--sub-agent <name>", "only those of this sub-agent")
    .action((name: string, _: Flags, command: Command) => revoke(name, command));
}

async function create(actor: string, command: Command): Promise<void> {
  const { subAgent, role = "generator", scope } = command.optsWithGlobals<Flags>();
  const { newSecret, tokenName } = await import("../../auth/secrets.js");
  const { secret, hash } = newSecret();
  const asked = scope?.flatMap((each) => each.split(",")).map((each) => oneOf(SCOPES, "invalid scope", each));
  const wanted = {
    hash,
    name: tokenName(actor, subAgent),
    role: oneOf(ROLES, "invalid role", role),
    scopes: [...new Set(asked ?? DEFAULT_SCOPES)],
    until: NEVER,
  };
  const token = await onStore(command, (engine) => engine.run(addRule, wanted));
  report(command, { token: secret, ...shown(token) }, () => [secret]);
}

async function list(command: Command): Promise<void> {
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

async function revoke(actor: string, command: Command): Promise<void> {
  const { subAgent } = command.optsWithGlobals<Flags>();
  const { tokenName } = await import("../../auth/secrets.js");
  const name = tokenName(actor, subAgent);
  const tokens = await onStore(command, (engine) => engine.run(revokeTokens, { name }));
  if (tokens.length === 0)
    throw new KiwiError("not_found", "no such token", { detail: `${name} has none; see kiwi token list` });
  const revoked = [...new Set(tokens.map((token) => token.name))];
  report(command, { revoked }, () => revoked.map((each) => `revoked ${printable(each)}`));
}

/** No route manages tokens: whoever may write the store may, and nobody else. */
async function onStore<T>(command: Command, work: (engine: Engine) => Promise<T>): Promise<T> {
  const { store, url } = command.optsWithGlobals<Flags>();
  const workspace = workspaceOf(command);
  if (url !== undefined)
    throw badInput("tokens are not managed over HTTP", "run this in the server's checkout, without --url");

  if (store === undefined && process.env.KIWI_URL)
    warn(`KIWI_URL is not used: these are the tokens of ${workspace.home}`);
  const { openEngine } = await import("../../client/open-engine.js");
  const engine = await openEngine(workspace, { store, durable: true });
  return work(engine).finally(() => engine.store.close());
}

function shown({ name, role, scopes, createdAt, until }: Token): Pick<Token, "name" | "role" | "scopes"> & {
  created_at: string;
  expires_at?: string;
} {
  return { name, role, scopes, created_at: stamp(createdAt), expires_at: until === NEVER ? undefined : stamp(until) };
}
