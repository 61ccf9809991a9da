import { HOOK_TIMEOUT_SECONDS } from "../../setup/profile.js";
import { OPENCODE } from "../wiring.js";

export const PLUGIN_HEADING = "// Written by `kiwi init`";

/** The plugin only carries messages, so that it need not change when kiwi's rules do. `wiring.ts` has the protocol. */
export function pluginSource(argv: string[]): string {
  return `${PLUGIN_HEADING}, which overwrites changes. It asks kiwi before each edit, and does nothing without kiwi.
import { execFile } from "node:child_process";

const [PROGRAM, ...ARGS] = ${JSON.stringify(argv)};
const TOOLS = /${OPENCODE.tools}/;
const EVENTS = ${JSON.stringify(OPENCODE.events)};

export const Kiwi = async ({ directory, client }) => {
  const parentOf = new Map();
  const outermost = new Set();
  const briefings = new Map();
  const remarks = new Map();
  const variables = new Map();
  // OpenCode does not wait for an event's handler, but the end of one turn must reach kiwi before the next edit.
  let lastEvent = Promise.resolve();

  const above = (session) => (parentOf.has(session) ? [...above(parentOf.get(session)), parentOf.get(session)] : []);
  const warn = async (message) => client.tui.showToast({ body: { title: "kiwi", message, variant: "warning" } });

  // Whatever goes wrong, the answer is to carry on: an error thrown here would block the tool.
  async function ask(session, message) {
    const parents = above(session);
    if (session) outermost.add(parents[0] ?? session);
    try {
      const stdout = await new Promise((resolve) => {
        const shell = process.platform === "win32" && PROGRAM === "kiwi";
        const options = { cwd: directory, timeout: ${HOOK_TIMEOUT_SECONDS * 1000}, shell, windowsHide: true };
        const { stdin } = execFile(PROGRAM, ARGS, options, (_error, output) => resolve(output));
        stdin.on("error", () => {}).end(JSON.stringify({ directory, parents, ...message }));
      });
      const answer = { ...JSON.parse(stdout) };
      if (answer.warning) warn(answer.warning).catch(() => {});
      return answer;
    } catch {
      return {};
    }
  }

  return {
    "tool.execute.before": async (input, output) => {
      if (!TOOLS.test(input.tool)) return;
      await lastEvent;
      const answer = await ask(input.sessionID, { hook: "tool.execute.before", input, output });
      if (answer.deny) throw new Error(answer.deny);
      if (answer.args) Object.assign(output.args, answer.args);
      if (answer.context) remarks.set(input.callID, answer.context);
    },
    "tool.execute.after": async ({ callID }, result) => {
      if (remarks.has(callID) && typeof result?.output === "string") result.output += "\\n\\n" + remarks.get(callID);
      remarks.delete(callID);
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (!variables.get(sessionID)) variables.set(sessionID, (await ask(sessionID, { hook: "shell.env", sessionID })).env);
      Object.assign(env, variables.get(sessionID));
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      await lastEvent;
      if (briefings.get(sessionID)) system.push(briefings.get(sessionID));
    },
    event: async ({ event: { type, properties } }) => {
      const info = type.startsWith("session.") ? properties.info : undefined;
      if (info?.parentID) parentOf.set(info.id, info.parentID);
      if (!EVENTS.includes(type)) return;
      const session = properties.sessionID ?? info?.id;
      lastEvent = lastEvent.then(async () => {
        const { context } = await ask(session, { hook: "event", type, properties });
        if (context) briefings.set(session, context);
      });
      await lastEvent;
    },
    dispose: async () => {
      await lastEvent;
      if (outermost.size > 0) await ask(undefined, { hook: "dispose", sessions: [...outermost] });
    },
  };
};
`;
}
