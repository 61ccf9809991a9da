import { Command, CommanderError, Option } from "commander";
import { badInput, type ErrorCode, isSystemError, KiwiError, messageOf } from "../core/errors.js";
import { VERSION } from "../version.js";
import { addCheck } from "./commands/check.js";
import { addClaim } from "./commands/claim.js";
import { addCommit } from "./commands/commit.js";
import { addConflicts } from "./commands/conflicts.js";
import { addDiff } from "./commands/diff.js";
import { addDoctor } from "./commands/doctor.js";
import { addHook } from "./commands/hook.js";
import { addInit } from "./commands/init.js";
import { addLog } from "./commands/log.js";
import { addLs } from "./commands/ls.js";
import { addMcp } from "./commands/mcp.js";
import { addMv } from "./commands/mv.js";
import { addPull } from "./commands/pull.js";
import { addRelease } from "./commands/release.js";
import { addRestore } from "./commands/restore.js";
import { addRun } from "./commands/run.js";
import { addServe } from "./commands/serve.js";
import { addStatus } from "./commands/status.js";
import { addToken } from "./commands/token.js";
import { addTransfer } from "./commands/transfer.js";
import { addTry } from "./commands/try.js";
import { addUndo } from "./commands/undo.js";
import { EXIT, printJson, warn, write, writeError } from "./output.js";
import { withSandboxAdvice } from "./sandbox.js";

const EXIT_CODES: Record<ErrorCode, number> = {
  conflict: EXIT.held,
  deadlock: EXIT.held,
  lease_lost: EXIT.held,
  not_holder: EXIT.held,
  forbidden: EXIT.held,
  bad_input: EXIT.badInput,
  too_large: EXIT.badInput,
  not_found: EXIT.badInput,
  at_capacity: EXIT.badInput,
  unauthorized: EXIT.unavailable,
  unavailable: EXIT.unavailable,
};

/** Under their headings in the help, with what most people want first. */
const COMMANDS = {
  "Uncommitted work:": [addStatus, addDiff, addCommit, addTry, addUndo, addRestore, addPull, addConflicts],
  "Setting up:": [addInit, addDoctor, addHook, addMcp],
  "Claims:": [addClaim, addRelease, addCheck, addLs, addLog, addTransfer, addMv, addRun],
  "Servers (the board, HTTP, Mesh and etcd):": [addServe, addToken],
};

const GLOBAL_OPTIONS = {
  "-r, --root <folder>": "the workspace (default: KIWI_ROOT, or the enclosing git checkout)",
  "--actor <name>": "who you are (default: KIWI_ACTOR, the coding agent, or user:LOGIN)",
  "--url <url>": "use this server and not the local store (default: KIWI_URL)",
  "--json": "print the result as JSON",
};

const program = new Command("kiwi")
  .description("Lets coding agents, people and tools work in one repository without losing each other's work.")
  .version(VERSION)
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("afterAll", "\nExit status: 0 done or free, 1 held by another or not yours, 2 bad input, 3 unavailable.")
  .showHelpAfterError("Add --help to see the usage.")
  .configureOutput({ writeOut: (text) => write(Buffer.from(text)), writeErr: writeError })
  .exitOverride();
for (const [flags, description] of Object.entries(GLOBAL_OPTIONS)) program.option(flags, description);
for (const [heading, commands] of Object.entries(COMMANDS)) {
  program.commandsGroup(heading);
  for (const add of commands) add(program);
}
program.commandsGroup("Help:").helpCommand(true);
// Set last, or the commands would inherit it.
program.enablePositionalOptions().hook("preSubcommand", (_, command) => acceptGlobalOptions(command));

/** Each command parses the global options itself. Otherwise the value in `-m --json` would pass for one. */
function acceptGlobalOptions(command: Command): void {
  for (const flags of Object.keys(GLOBAL_OPTIONS)) {
    const option = new Option(flags).hideHelp();
    command
      .addOption(option)
      .on(`option:${option.name()}`, (value = true) => program.setOptionValue(option.name(), value));
  }
}

program.parseAsync().catch(async (thrown: unknown) => {
  const error = await withSandboxAdvice(thrown);
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return;
    if (program.opts().json) printJson(badInput("invalid usage", error.message.replace(/^error: /, "")));
    process.exitCode = EXIT.badInput;
  } else if (error instanceof KiwiError) {
    if (program.opts().json) printJson(error.toJSON());
    warn(error.message);
    process.exitCode = EXIT_CODES[error.code];
  } else {
    // The stack is for a fault of kiwi's own, not for one that the system reports.
    if (isSystemError(error)) warn(messageOf(error));
    else console.error(error);
    process.exitCode = EXIT.unavailable;
  }
});
