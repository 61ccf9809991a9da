import { type Command, Option } from "commander";
import { badInput } from "../../core/errors.js";
import { printable } from "../../printable.js";
import type { Changes } from "../../work/changes.js";
import { located, withChanges } from "../changes.js";
import { isScreen, printJson, write } from "../output.js";
import { collect, type Session } from "../session.js";

interface Flags {
  by?: string[];
  list?: boolean;
  version?: string;
  forget?: boolean;
  show?: boolean;
  dismiss?: boolean;
}

const ON_VERSIONS = ["list", "version", "forget"];

export function addRestore(program: Command): void {
  program
    .command("restore")
    .description("bring back uncommitted changes that were overwritten or discarded")
    .usage("PATH... | --by ACTOR | PATH --show | --dismiss [PATH...] | PATH --list | PATH --version ID | PATH --forget")
    .argument("[path...]")
    .option("--by <actor>", "only this author's changes (a person's are those of outside); may be repeated", collect)
    .addOption(
      new Option("--show", "print the lost lines as a patch, and change nothing").conflicts([
        "dismiss",
        ...ON_VERSIONS,
      ]),
    )
    .addOption(
      new Option("--dismiss", "take entries off the list of lost work; no version is deleted").conflicts(ON_VERSIONS),
    )
    .addOption(new Option("--list", "list the kept versions of a file").conflicts(["by", "version", "forget"]))
    .addOption(new Option("--version <id>", "put that version in the file's place").conflicts(["by", "forget"]))
    .addOption(new Option("--forget", "delete the kept versions, as after pasting a secret").conflicts("by"))
    .action((paths: string[], flags: Flags, command: Command) =>
      withChanges(command, (changes, session) => restore(changes, session, paths, flags)),
    );
}

async function restore(changes: Changes, session: Session, typed: string[], flags: Flags): Promise<void> {
  const { restoreReport, versionsReport } = await import("../change-reports.js");
  const paths = located(session, typed);
  const onePath = (): string => {
    if (paths?.length !== 1) throw badInput("give one path", "--list, --version and --forget are about one file");
    return paths[0] as string;
  };
  if (flags.show) {
    const { patch } = await changes.showLost({ paths, by: flags.by });
    if (session.isJson) return printJson({ patch: patch.toString() });
    if (!isScreen()) return write(patch);
    return (await import("../patch-output.js")).showOnTerminal(patch, session.workspace.root, { pager: true });
  }
  if (flags.dismiss) {
    const dismissed = await changes.dismiss({ paths, by: flags.by });
    const line = `Dismissed ${dismissed} ${dismissed === 1 ? "entry" : "entries"}. kiwi restore PATH still brings the lines back.`;
    return session.report({ dismissed }, () => [dismissed > 0 ? line : "Nothing is listed as lost."]);
  }
  if (flags.list) {
    const versions = await changes.versions(onePath());
    return session.report({ versions }, () => versionsReport(versions, typed.join(), Date.now()));
  }
  if (flags.forget) {
    const forgotten = await changes.forget(onePath());
    const line = `Deleted ${forgotten} kept version${forgotten === 1 ? "" : "s"} of ${typed.join()}.`;
    return session.report({ forgotten }, () => [printable(line)]);
  }
  const { top } = changes.scope(paths).repository;
  const restored = await (flags.version === undefined
    ? changes.restore({ paths, by: flags.by })
    : changes.restoreVersion(onePath(), flags.version));
  session.report(restored, () => restoreReport(restored, top));
}
