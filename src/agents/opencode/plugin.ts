import { HOOK_TIMEOUT_SECONDS } from "../../setup/profile.js";
import { OWN_TOOLS } from "../tools.js";

export const PLUGIN_HEADING = "// Written by `kiwi init`";

/** The plugin only carries messages, so that it need not change when kiwi's rules do. messages.ts has the protocol. */
export function pluginSource(argv: string[], waiterArgv = [...argv, "--wake"], warmArgv = argv): string {
  return `${PLUGIN_HEADING}, which overwrites changes. It tells kiwi of each edit, and does nothing without kiwi.
import { execFile } from "node:child_process";

const HOOK =
  process.platform === "win32" ? ${JSON.stringify(argv)} : ${JSON.stringify(warmArgv)};
const WAITER = ${JSON.stringify(waiterArgv)};
const WRITERS = /^(edit|write|multiedit|apply_patch|patch|bash)$/;
const OWN_TOOLS = /^${OWN_TOOLS}$/;
const EVENTS = ["session.created", "session.idle", "session.deleted", "permission.asked", "permission.replied"];

export const Kiwi = async ({ directory, client }) => {
  const parentOf = new Map();
  const outermost = new Set();
  const briefings = new Map();
  const news = new Map();
  // The calls that kiwi has let through and that have not ended, each with what kiwi said of it.
  const calls = new Map();
  const variables = new Map();
  // A wake must keep the agent and the model that the person chose.
  const choices = new Map();
  // OpenCode does not wait for an event's handler, but the end of one turn must reach kiwi before the next edit.
  let lastEvent = Promise.resolve();

  const above = (session) => (parentOf.has(session) ? [...above(parentOf.get(session)), parentOf.get(session)] : []);
  const warn = async (message) => client.tui.showToast({ body: { title: "kiwi", message, variant: "warning" } });

  // Whatever goes wrong, the answer is to carry on: an error thrown here would block the tool.
  async function ask(session, message, [program, ...args] = HOOK, timeout = ${HOOK_TIMEOUT_SECONDS * 1000}) {
    const parents = above(session);
    if (session) outermost.add(parents[0] ?? session);
    try {
      const stdout = await new Promise((resolve) => {
        const shell = process.platform === "win32" && program === "kiwi";
        const options = { cwd: directory, timeout, shell, windowsHide: true };
        const { stdin } = execFile(program, args, options, (_error, output) => resolve(output));
        stdin.on("error", () => {}).end(JSON.stringify({ directory, pid: process.pid, parents, wakes: true, ...message }));
      });
      const answer = { ...JSON.parse(stdout) };
      if (answer.warning) warn(answer.warning).catch(() => {});
      return answer;
    } catch {
      return {};
    }
  }

  async function wakeLater(session, message) {
    const { wake: text } = await ask(session, message, WAITER, 0);
    if (!text) return;
    await client.session.promptAsync({ path: { id: session }, body: { ...choices.get(session), parts: [{ type: "text", text }] } });
  }

  async function tell(session, message, heard) {
    lastEvent = lastEvent.then(async () => {
      const { context, sleeps } = await ask(session, message);
      if (sleeps) wakeLater(session, message).catch(() => {});
      heard?.(context);
    });
    await lastEvent;
  }

  return {
    "chat.message": async ({ sessionID, agent, model, variant }, { parts }) => {
      choices.set(sessionID, { agent, model, variant });
      const prompt = parts.find(({ type }) => type === "text")?.text;
      await tell(sessionID, { hook: "chat.message", sessionID, prompt }, (context) => news.set(sessionID, context));
    },
    "tool.execute.before": async (input, output) => {
      if (!WRITERS.test(input.tool) && !OWN_TOOLS.test(input.tool)) return;
      await lastEvent;
      const answer = await ask(input.sessionID, { hook: "tool.execute.before", input, output });
      if (answer.deny) throw new Error(answer.deny);
      if (answer.args) Object.assign(output.args, answer.args);
      calls.set(input.callID, answer.context);
    },
    "tool.execute.after": async (input, result) => {
      const remarks = [calls.get(input.callID)];
      calls.delete(input.callID);
      if (WRITERS.test(input.tool) || input.tool === "read") {
        const failure = result?.metadata?.exit ? result.output : undefined;
        remarks.push((await ask(input.sessionID, { hook: "tool.execute.after", input, failure })).context);
      }
      for (const text of remarks.filter(Boolean)) {
        if (typeof result?.output === "string") result.output += "\\n\\n" + text;
        else result?.content?.push({ type: "text", text });
      }
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (!variables.get(sessionID)) variables.set(sessionID, (await ask(sessionID, { hook: "shell.env", sessionID })).env);
      Object.assign(env, variables.get(sessionID));
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      await lastEvent;
      system.push(...[briefings.get(sessionID), news.get(sessionID)].filter(Boolean));
    },
    event: async ({ event: { type, properties } }) => {
      const info = type.startsWith("session.") ? properties.info : undefined;
      if (info?.parentID) parentOf.set(info.id, info.parentID);
      const { tool, sessionID, callID, state } = properties?.part ?? {};
      if (state?.status === "error" && calls.has(callID)) {
        if (calls.get(callID)) news.set(sessionID, calls.get(callID));
        calls.delete(callID);
        await tell(sessionID, { hook: "tool.failed", input: { tool, sessionID, callID } });
      }
      if (!EVENTS.includes(type) && properties?.error?.name !== "MessageAbortedError") return;
      const session = properties.sessionID ?? info?.id;
      await tell(session, { hook: "event", type, properties }, (context) => context && briefings.set(session, context));
    },
    dispose: async () => {
      await lastEvent;
      if (outermost.size > 0) await ask(undefined, { hook: "dispose", sessions: [...outermost] });
    },
  };
};
`;
}
