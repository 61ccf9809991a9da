import { join } from "node:path";
import type { Agent } from "../../agents/registry.js";
import { readText } from "../../workspace/stat.js";
import { json } from "../formats/json.js";
import { listAt, type Table, valueAt } from "../formats/text.js";
import { type InstalledHook, installedHooks } from "../hook-settings.js";
import type { CommandHooks } from "../profile.js";
import { type Project, shown } from "../project.js";
import { gistOf, type Outcome, type Probe } from "./probe.js";

/** Taking over the lock of a process that has died takes up to 4 s. */
const SHORTEST_TIMEOUT_SECONDS = 5;

/** Why the hooks in this file would not stop the agent, with the cure. Nothing if they would. */
export function faultOfHooks(
  project: Project,
  probe: Probe,
  agent: Agent,
  dialect: CommandHooks,
  file: string,
): string | undefined {
  const name = shown(project, file);
  const cure = `Run kiwi init --agent ${agent}`;
  const hooks = installedHooks(json.parse(readText(file) ?? ""), agent);
  const absent = [dialect.before, dialect.after, ...dialect.others].find(
    ({ event }) => !hooks.some((hook) => hook.event === event),
  );
  if (absent) return `${name} has no kiwi hook for ${absent.event}. ${cure}`;

  const { event } = dialect.before;
  const attempts: [command: string, tool: string, input: Table][] = [];
  const writes = Object.entries(dialect.writes(probe.path, join(project.root, probe.path)));
  for (const [tool, input] of writes) {
    const hook = hooks.find((each) => each.event === event && matches(each, tool));
    if (!hook) return `kiwi's hook in ${name} does not match the tool ${tool}. ${cure}`;
    if (timeoutOf(hook) < SHORTEST_TIMEOUT_SECONDS * dialect.timeUnit) {
      return `kiwi's hook in ${name} has a time-out under ${SHORTEST_TIMEOUT_SECONDS} s, after which edits pass. ${cure}`;
    }
    attempts.push([hook.command, tool, input]);
  }
  // The commands of the other events get the same question: one that can refuse can also release.
  for (const { command } of hooks) {
    if (!attempts.some(([tried]) => tried === command)) attempts.push([command, ...(writes[0] as [string, Table])]);
  }

  for (const [command, tool, input] of attempts) {
    const payload = { [dialect.sessionKey]: probe.session, cwd: project.root, hook_event_name: event };
    const question = JSON.stringify({ ...payload, tool_name: tool, tool_input: input });
    const outcome = probe.run(["sh", "-c", command], question, { CLAUDE_PROJECT_DIR: project.root });
    const reason = outcome.status === 0 && dialect.reasonOfRefusal(parsed(outcome.stdout));
    if (!String(reason).includes(probe.holder)) return letThrough(`the hook in ${name}`, tool, outcome, cure);
  }
  return undefined;
}

/** Loads the plugin as OpenCode would, in a process of its own. */
export function faultOfPlugin(project: Project, probe: Probe, file: string): string | undefined {
  const script = `
    const { source, input, args } = JSON.parse(await (await import("node:stream/consumers")).text(process.stdin));
    const { Kiwi } = await import("data:text/javascript," + encodeURIComponent(source));
    const client = { tui: { showToast: ({ body }) => console.error(body.message) } };
    const hooks = await Kiwi({ directory: process.cwd(), client });
    await hooks["tool.execute.before"](input, { args }).catch((refusal) => console.log(refusal.message));`;
  const source = readText(file);
  const writes = { write: { filePath: probe.path, content: "" }, bash: { command: `echo > ${probe.path}` } };
  for (const [tool, args] of Object.entries(writes)) {
    const question = JSON.stringify({ source, input: { tool, sessionID: probe.session }, args });
    const outcome = probe.run([process.execPath, "--input-type=module", "-e", script], question);
    if (outcome.stdout.includes(probe.holder)) continue;
    return letThrough(shown(project, file), tool, outcome, "Run kiwi init --agent opencode");
  }
  return undefined;
}

function letThrough(who: string, tool: string, outcome: Outcome, cure: string): string {
  return `${who} let ${tool} change a claimed file (${gistOf(outcome)}). ${cure}`;
}

function matches({ matcher }: InstalledHook, tool: string): boolean {
  // Codex takes Claude Code's names for its own tool.
  const names = tool === "apply_patch" ? [tool, "Edit", "Write"] : [tool];
  return !matcher || matcher === "*" || names.some((name) => new RegExp(matcher).test(name));
}

function timeoutOf({ group, position: [, inner] }: InstalledHook): number {
  const handler = inner === undefined ? group : listAt(group, ["hooks"])[inner];
  return Number(valueAt(handler, ["timeout"]) ?? Number.POSITIVE_INFINITY);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
