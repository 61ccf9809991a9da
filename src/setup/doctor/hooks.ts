/** Calls an agent's hooks as the agent would. */
import fs from "node:fs";
import { join } from "node:path";
import type { AgentKind } from "../../agents/registry.js";
import { parseJson } from "../../attempt.js";
import { isSubAgentOf } from "../../core/actors.js";
import { repositoryAround } from "../../git/repository.js";
import { git } from "../../git/run.js";
import { statusOf } from "../../work/status.js";
import { readText } from "../../workspace/stat.js";
import { type Table, valueAt } from "../formats/format.js";
import { json } from "../formats/json.js";
import { type InstalledHook, installedHooks } from "../hook-settings.js";
import { allEntries, type CommandHooks, type HookEntry } from "../profile.js";
import { initCommand, type Project, shown } from "../project.js";
import { gistOf, type Outcome, PROBING_ACTOR, type Probe } from "./probe.js";

/** Taking over the lock of a process that has died takes up to 4 s. */
const SHORTEST_TIMEOUT_SECONDS = 5;

/** One agent's file of hooks, under examination. */
export interface Examined {
  project: Project;
  probe: Probe;
  agent: AgentKind;
  file: string;
}

/** Why the hooks would not stop the agent or not see its writes, with the cure. Nothing if they would do both. */
export function faultOfHooks(examined: Examined, spec: CommandHooks): string | undefined {
  const { project, probe, agent, file } = examined;
  const name = shown(project, file);
  const cure = `Run ${initCommand(project)} --agent ${agent}`;
  const hooks = installedHooks(json.parse(readText(file) ?? ""), agent).filter(
    ({ command }) => !command.includes("--wake"),
  );
  const hookFor = ({ event }: HookEntry, tool: string): InstalledHook | undefined =>
    hooks.find((hook) => hook.event === event && matches(hook, tool));
  const absent = allEntries(spec)
    .filter(({ isOptional }) => !isOptional)
    .map(({ event }) => event)
    .filter((event) => !hooks.some((hook) => hook.event === event));
  if (absent.includes(spec.before.event)) return `${name} has no kiwi hook for ${spec.before.event}. ${cure}`;

  const call = (hook: InstalledHook, { event }: HookEntry, payload: Table, env = {}): Outcome => {
    const whole = { [spec.sessionKey]: probe.session, cwd: project.root, hook_event_name: event, ...payload };
    return probe.run(argvOf(project, spec, hook), JSON.stringify(whole), { CLAUDE_PROJECT_DIR: project.root, ...env });
  };
  const writes = Object.entries(spec.writes(join(project.root, probe.path)));
  writes.push([spec.shellTool, { command: `echo x > ${probe.path}` }]);
  const attempts: [InstalledHook, tool: string, input: Table][] = [];
  for (const [tool, input] of writes) {
    const hook = hookFor(spec.before, tool);
    if (!hook) return `kiwi's hook in ${name} does not match the tool ${tool}. ${cure}`;
    if (timeoutOf(hook) < SHORTEST_TIMEOUT_SECONDS * spec.timeUnit) {
      return `kiwi's hook in ${name} has a time-out under ${SHORTEST_TIMEOUT_SECONDS} s, after which edits pass. ${cure}`;
    }
    attempts.push([hook, tool, input]);
  }
  // Other events' commands are sent a write too: one that refuses it has shown that it reaches the store.
  for (const hook of hooks) {
    const isTried = attempts.some(([{ command }]) => command === hook.command);
    if (!isTried) attempts.push([hook, ...(writes[0] as [string, Table])]);
  }
  for (const [hook, tool_name, tool_input] of attempts) {
    const outcome = call(hook, spec.before, { tool_name, tool_input });
    const reason = outcome.status === 0 && spec.reasonOfRefusal(parseJson(outcome.stdout));
    if (!String(reason).includes(probe.holder)) return letThrough(`the hook in ${name}`, tool_name, outcome, cure);
  }

  if (absent.length > 0) return `${name} has no kiwi hook for ${absent.join(", ")}. ${cure}`;
  const unmatched = writes.find(([tool]) => !hookFor(spec.after, tool));
  if (unmatched) return `kiwi's ${spec.after.event} hook in ${name} does not match the tool ${unmatched[0]}. ${cure}`;
  const sees = isSeen(probe, (when, { command, cwd, env }) => {
    const payload = { cwd, tool_name: spec.shellTool, tool_input: { command } };
    call(hookFor(spec[when], spec.shellTool) as InstalledHook, spec[when], payload, env);
  });
  return sees ? undefined : `the hooks in ${name} did not see what a command wrote. ${cure}`;
}

/** Loads the plugin as OpenCode would, in a process of its own. */
export function faultOfPlugin({ project, probe, agent, file }: Examined): string | undefined {
  const script = `
    const { source, when, directory, input } = JSON.parse(await (await import("node:stream/consumers")).text(process.stdin));
    const { Kiwi } = await import("data:text/javascript," + encodeURIComponent(source));
    const client = { tui: { showToast: ({ body }) => console.error(body.message) } };
    // The session outlasts this process.
    Object.defineProperty(process, "pid", { value: process.ppid });
    const hooks = await Kiwi({ directory, client });
    await hooks["tool.execute." + when](input, { args: input.args }).catch((refusal) => console.log(refusal.message));`;
  const [name, source, cure] = [
    shown(project, file),
    readText(file) ?? "",
    `Run ${initCommand(project)} --agent ${agent}`,
  ];
  const call = (when: string, tool: string, args: Table, env = {}): Outcome => {
    const input = { tool, sessionID: probe.session, callID: "probe", args };
    const question = JSON.stringify({ source, when, directory: project.root, input });
    return probe.run([process.execPath, "--input-type=module", "-e", script], question, env);
  };
  const writes = { write: { filePath: probe.path, content: "" }, bash: { command: `echo x > ${probe.path}` } };
  for (const [tool, args] of Object.entries(writes)) {
    const outcome = call("before", tool, args);
    if (!outcome.stdout.includes(probe.holder)) return letThrough(name, tool, outcome, cure);
  }
  const sees = isSeen(probe, (when, { command, cwd, env }) => call(when, "bash", { command, workdir: cwd }, env));
  return sees ? undefined : `${name} did not see what a command wrote. ${cure}`;
}

function letThrough(who: string, tool: string, outcome: Outcome, cure: string): string {
  return `${who} let ${tool} change a claimed file (${gistOf(outcome)}). ${cure}`;
}

/** On Windows, every agent runs its hooks in PowerShell or may have to. */
function argvOf({ platform, env }: Project, spec: CommandHooks, { command, handler }: InstalledHook): string[] {
  if (platform !== "win32") return [spec.shell(env), "-c", command];
  const script = String(valueAt(handler, ["powershell"]) ?? valueAt(handler, ["commandWindows"]) ?? command);
  return ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", script];
}

function matches({ matcher }: InstalledHook, tool: string): boolean {
  // Codex takes Claude Code's names for its own tool.
  const names = tool === "apply_patch" ? [tool, "Edit", "Write"] : [tool];
  return !matcher || matcher === "*" || names.some((name) => new RegExp(matcher).test(name));
}

function timeoutOf({ handler }: InstalledHook): number {
  return Number(valueAt(handler, ["timeout"]) ?? valueAt(handler, ["timeoutSec"]) ?? Number.POSITIVE_INFINITY);
}

/** Tells the agent's hook that a command is about to run, or has run. */
type Send = (when: "before" | "after", call: { command: string; cwd: string; env: NodeJS.ProcessEnv }) => void;

/**
 * Whether a write that nobody could foresee is put down to the agent, and a later one is not. That takes a real write,
 * so it is done in a scratch repository.
 */
function isSeen(probe: Probe, send: Send): boolean {
  const cwd = fs.mkdtempSync(join(probe.folder, "repository-"));
  const call = { command: "./generate", cwd, env: { KIWI_ROOT: cwd, KIWI_URL: undefined } };
  git(cwd, ["init", "--template=", "."], { env: probe.env });
  send("before", call);
  fs.writeFileSync(join(cwd, "during"), "during\n");
  send("after", call);
  fs.writeFileSync(join(cwd, "later"), "later\n");
  const written = statusOf(repositoryAround(cwd), "local").changes.filter(({ authors }) =>
    authors.some(({ actor }) => isSubAgentOf(actor, PROBING_ACTOR)),
  );
  return written.map(({ path }) => path).join() === "during";
}
