import type { Command } from "commander";
import { AGENT_LIST } from "../../agents/registry.js";
import type { GlobalOptions } from "../session.js";

/** The plain `kiwi hook AGENT` never gets here: bin/kiwi.js hands it to `hook-main.ts`, which starts faster. */
export function addHook(program: Command): void {
  program
    .command("hook")
    .description("answer a coding agent's hook: JSON in, JSON out, always exit 0 (kiwi init sets it up)")
    .argument("[agent]", AGENT_LIST)
    .option("--wake", "after a turn, wait until the agent's lines are free, and wake it")
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (agent: string | undefined, flags: { wake?: true }, command: Command) => {
      const { env } = process;
      const {
        root = env.KIWI_ROOT,
        actor = env.KIWI_ACTOR,
        url = env.KIWI_URL,
      } = command.optsWithGlobals<GlobalOptions>();
      const { answerHook } = await import("../hook.js");
      const run = flags.wake && (await import("../../agents/hook.js")).runWaiter;
      await answerHook(agent ?? "", { ...env, KIWI_ROOT: root, KIWI_ACTOR: actor, KIWI_URL: url }, run);
    });
}
