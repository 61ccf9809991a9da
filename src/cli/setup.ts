import type { Command } from "commander";
import { AGENTS } from "../agents/registry.js";
import { serverFrom } from "../client/backend.js";
import { printable } from "../printable.js";
import { examine } from "../setup/doctor/doctor.js";
import { initGlobal, openHome, removeGlobal } from "../setup/global.js";
import { init, remove, type SetupReport } from "../setup/init.js";
import { openProject, type WorkspaceProject } from "../setup/project.js";
import type { InitFlags } from "./commands/init.js";
import { EXIT, paint, warn } from "./output.js";
import { type GlobalOptions, oneOf, report, workspaceOf } from "./session.js";
import { untilSignalled } from "./waiting.js";

const COLOURS = { ok: "green", failed: "red", note: "yellow" } as const;

export async function runInit(flags: InitFlags, command: Command): Promise<void> {
  const { url } = command.optsWithGlobals<GlobalOptions>();
  const names = flags.agent?.flatMap((value) => value.split(",")) ?? [];
  const agents = [...new Set(names.map((name) => oneOf(AGENTS, "unknown agent", name)))];
  const isRemote = serverFrom(process.env, url).url !== undefined;
  let done: SetupReport;
  if (flags.global) done = (flags.remove ? removeGlobal : initGlobal)(openHome(process.env), agents);
  else if (flags.remove) done = await remove(projectOf(command), agents);
  else done = init(projectOf(command), { agents, isRemote });

  report(command, done, () => linesOf(done, flags));
  for (const { file, cause } of done.problems) warn(`${file} was left as it is: ${cause}`);
  if (done.problems.length === 0) return;
  warn(
    `not finished. Mend that, then run kiwi init${flags.global ? " --global" : ""}${flags.remove ? " --remove" : ""} again`,
  );
  process.exitCode = EXIT.badInput;
}

export async function runDoctor(command: Command): Promise<void> {
  const { url } = command.optsWithGlobals<GlobalOptions>();
  const findings = await untilSignalled((signal) => examine(projectOf(command), serverFrom(process.env, url), signal));
  if (!findings) return;
  const ok = findings.every(({ status }) => status !== "failed");
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const lines = findings.map(
    ({ status, subject, detail }) =>
      `${paint(status.padEnd(6), COLOURS[status])}  ${subject.padEnd(width)}  ${printable(detail)}`,
  );
  report(command, { ok, findings }, () => lines);
  if (!ok) process.exitCode = 1;
}

function projectOf(command: Command): WorkspaceProject {
  return openProject(workspaceOf(command), process.env, process.argv[1] ?? "");
}

function linesOf({ changes, problems, todo }: SetupReport, flags: InitFlags): string[] {
  if (flags.remove && changes.length + problems.length + todo.length === 0) return ["Nothing to remove."];
  const width = Math.max(...changes.map(({ file }) => file.length));
  const steps = flags.remove ? todo : [...todo, "Restart running agents, and run kiwi doctor to see that it all works"];
  return [
    ...changes.map(({ action, file, purpose }) => {
      const verb = paint(action.padEnd(9), action === "unchanged" ? "dim" : "green");
      return `${verb}  ${printable(`${file.padEnd(width)}  ${purpose}`)}`;
    }),
    ...(steps.length > 0 ? ["", paint("Left for you to do:", "bold")] : []),
    ...steps.map((step) => `- ${printable(step)}`),
  ];
}
