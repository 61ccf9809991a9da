import type { Command } from "commander";

export interface TokenFlags {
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
    .option(
      "--scope <scope>",
      "write:claim, read:board or admin; repeat for several (default: the first two)",
      (scope: string, earlier: string[] = []) => [...earlier, scope],
    )
    .option("--sub-agent <name>", "speak for this sub-agent of the actor")
    .action(async (name: string, _: TokenFlags, command: Command) =>
      (await import("../token.js")).create(name, command),
    );
  token
    .command("list")
    .description("list the tokens, oldest first")
    .action(async (_: TokenFlags, command: Command) => (await import("../token.js")).list(command));
  token
    .command("revoke")
    .description("end every token of an actor and of its sub-agents")
    .argument("<name>")
    .option("--sub-agent <name>", "only those of this sub-agent")
    .action(async (name: string, _: TokenFlags, command: Command) =>
      (await import("../token.js")).revoke(name, command),
    );
}
