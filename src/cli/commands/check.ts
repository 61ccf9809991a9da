import { isAbsolute, resolve } from "node:path";
import type { Command } from "commander";
import { attempt } from "../../attempt.js";
import { check } from "../../client/operations.js";
import { badInput } from "../../core/errors.js";
import { resolvePath } from "../../workspace/paths.js";
import { statOf } from "../../workspace/stat.js";
import { EXIT, warn } from "../output.js";
import { readInput, resourceOption, type Session, withSession } from "../session.js";
import { claimsTable } from "../table.js";

interface Flags {
  resource?: string[];
  stdin?: boolean;
  z?: boolean;
  staged?: boolean;
}

export function addCheck(program: Command): void {
  program
    .command("check")
    .description("exit 1 if someone else holds any of these paths")
    .argument("[path...]")
    .addOption(resourceOption())
    .option("--stdin", "read paths from standard input, one a line")
    .option("-z", "with --stdin: paths end in NUL")
    .option("--staged", "check what is staged for the next commit, as the pre-commit guard does")
    .addHelpText("after", "\nExample:\n  git diff --name-only --relative -z | kiwi check --stdin -z")
    .action(async (named: string[], flags: Flags, command: Command) => {
      if (flags.staged && (named.length > 0 || flags.stdin || flags.resource)) {
        throw badInput("--staged takes no other paths");
      }
      if (flags.staged) return (await import("../guard.js")).guardCommit(command);
      return withSession(command, async (session) => {
        const { claims, locate, report } = session;
        if (named.length === 0 && !flags.stdin && !flags.resource)
          throw badInput("name the paths to check, or give --resource, --stdin or --staged");
        const listed = flags.stdin ? await readPathList(session, flags) : [];
        const reply = await claims.run(check, { paths: [...named.map(locate), ...listed], resources: flags.resource });
        report(reply, () => claimsTable(reply.conflicts, claims.now()));
        if (reply.conflicts.length === 0) return;
        process.exitCode = EXIT.held;
        warn("held by another. Work on something else, or wait for it with kiwi claim --wait");
      });
    });
}

/** Where a line can be read in two ways, both are checked: "free" must be sure. */
async function readPathList({ workspace, locate }: Session, { z }: Flags): Promise<string[]> {
  const input = await readInput("-");
  const lookAt = (path: string): ReturnType<typeof statOf> => statOf(resolve(workspace.root, path), { follow: false });
  const canBeClaimed = (path: string): boolean => attempt(() => resolvePath(workspace, path));
  return (z ? splitAtNul(input) : splitLines(input)).flatMap((typed) => {
    const path = locate(typed);
    const stats = lookAt(path);
    // A link that leads outside the workspace is no reason to give up on the whole list.
    if (stats?.isSymbolicLink() && !canBeClaimed(path)) return [];
    // git lists paths from the root, wherever it is run.
    return !stats && path !== typed && !isAbsolute(typed) && lookAt(typed) && canBeClaimed(typed)
      ? [path, typed]
      : path;
  });
}

function splitAtNul(input: string): string[] {
  if (input.endsWith("\n") && !input.includes("\0"))
    throw badInput("invalid list", "with -z, paths end in NUL, and these end in a line break");
  return input.split("\0").filter(Boolean);
}

function splitLines(input: string): string[] {
  const lines = input.split(/\r\n|\r|\n/).filter((line) => line.trim() !== "");
  // git quotes unusual names, and the quoted form would look like a free path.
  const quoted = lines.find((line) => /^".*\\.*"$/.test(line));
  if (quoted) throw badInput("quoted path", `${quoted} looks quoted by git: give -z to both git and kiwi`);
  // Space around a name is most likely padding, but may be part of it.
  return lines.flatMap((line) => (line === line.trim() ? line : [line, line.trim()]));
}
