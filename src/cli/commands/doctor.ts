import type { Command } from "commander";

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("prove that each agent's hooks and the commit guard refuse a claimed file; exit 1 if one does not")
    .action(async (_flags: object, command: Command) => {
      const { runDoctor } = await import("../setup.js");
      await runDoctor(command);
    });
}
