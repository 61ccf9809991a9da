/**
 * The entry for `kiwi hook AGENT`. It runs before every edit and shell command of an agent, and its time is nearly all
 * start-up: so it has no option parser, and uses file descriptors, which cost nothing to load, in place of streams.
 */
import { answerHook } from "./hook.js";

// All output has been written by then, and Node would spend a millisecond on tidying its heap.
void answerHook(process.argv[3] ?? "").then(() => process.exit(0));
