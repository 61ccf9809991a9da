/** What the commands on uncommitted changes have in common. */
import { type Command, Option } from "commander";
import { quoteWord } from "../core/quoting.js";
import type { SelectOptions } from "../work/api.js";
import type { Changes } from "../work/changes.js";
import { topOf } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { collect, type GlobalOptions, type Session, withSession } from "./session.js";

export type SelectFlags = Pick<SelectOptions, "by" | "uncertain">;

/** Adds the paths and options that say whose changes are meant. */
export function selecting(command: Command): Command {
  return command
    .argument("[path...]", "only these files and folders")
    .option(
      "--by <actor>",
      "whose changes, by a part of the name or a tmux pane (default: yours; a person's are those of outside); repeat it to take several",
      collect,
    )
    .addOption(
      new Option("--uncertain <choice>", "what to do with changes that may be the author's").choices([
        "include",
        "skip",
      ]),
    );
}

export function withChanges(
  command: Command,
  work: (changes: Changes, session: Session) => Promise<void>,
): Promise<void> {
  return withSession(command, async (session) => {
    const { openChanges } = await import("../hooks/open-changes.js");
    const { workspace, identity: caller, claims } = session;
    await work(
      openChanges(claims, { workspace, caller, folder: folderIn(workspace), words: globalWords(command) }),
      session,
    );
  });
}

function globalWords(command: Command): string[] {
  const { root, actor, url } = command.optsWithGlobals<GlobalOptions>();
  return Object.entries({ root, actor, url }).flatMap(([name, value]) =>
    value ? `--${name} ${quoteWord(value)}` : [],
  );
}

export function located({ locate }: Session, paths: string[]): string[] | undefined {
  return paths.length > 0 ? paths.map(locate) : undefined;
}

/** The current folder, unless `--root` names a workspace elsewhere. */
export function folderIn(workspace: Workspace): string {
  return topOf(workspace, process.cwd(), true) === workspace.root ? process.cwd() : workspace.root;
}
