import type { Command } from "commander";
import { AGENT_LIST } from "../../agents/registry.js";

export interface InitFlags {
  agent?: string[];
  global?: boolean;
  remove?: boolean;
}

export function addInit(program: Command): void {
  program
    .command("init")
    .description("set up the coding agents' hooks and the commit guard in this repository")
    .option("--agent <name...>", `${AGENT_LIST} (default: those in use, but not cursor)`)
    .option("--global", "set up your own agent settings, for hooks in every git repository but no commit guard")
    .option("--remove", "undo it: for the named agents, or else altogether")
    .addHelpText("after", "\nExample:\n  kiwi init --agent claude --agent codex")
    .action(async (flags: InitFlags, command: Command) => {
      const { runInit } = await import("../setup.js");
      await runInit(flags, command);
    });
}
