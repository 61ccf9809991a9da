/**
 * The entry for `kiwi hook AGENT`, and for the warm process that it starts. A hook's time is nearly all start-up: so it
 * has no option parser, and uses file descriptors, which cost nothing to load, in place of streams.
 */
import { WarmFolder } from "../warm/folder.js";
import { endIfStuck, startIfAbsent } from "../warm/start.js";
import { answerHook, linesFor } from "./hook.js";

const [, script = "", command, argument = ""] = process.argv;

async function runCold({ KIWI_WARM_FOLDER, KIWI_WAITED_SECONDS }: NodeJS.ProcessEnv): Promise<void> {
  const folder = KIWI_WARM_FOLDER ? new WarmFolder(KIWI_WARM_FOLDER) : undefined;
  if (folder) endIfStuck(folder, Number(KIWI_WAITED_SECONDS) * 1000);
  await answerHook(argument);
  if (folder) startIfAbsent(folder, script);
  // All output has been written, and Node would spend a millisecond on tidying its heap.
  process.exit(0);
}

if (command === "hook") void runCold(process.env);
else void import("../warm/server.js").then(({ serve }) => serve(new WarmFolder(argument), linesFor));
