import type { Engine } from "../../client/engine.js";
import { localEngine, type ServerAddress } from "../../client/open.js";
import type { Caller } from "../../core/actors.js";
import type { Workspace } from "../../workspace/workspace.js";
import { brief } from "./brief.js";
import { type Command, type GateRequest, type Verdict, verdictFor } from "./commands.js";
import { end, endsAnything } from "./end.js";
import { findBlockers } from "./obstacles.js";
import { write } from "./write.js";

/** Asks the gate on the server if one is named, and otherwise on the workspace's own store. */
export async function askGate(
  workspace: Workspace,
  caller: Caller,
  server: ServerAddress,
  request: GateRequest,
): Promise<Verdict> {
  const { actor, asFamily } = caller;
  if (server.url) {
    const { askServer } = await import("./remote.js");
    return askServer({ url: server.url, token: server.token, actor, asFamily }, request);
  }
  const engine = localEngine(workspace);
  try {
    return await runGate(engine, { ...request, actor, asFamily });
  } finally {
    await engine.store.close();
  }
}

/** Only a command that changes something takes the lock, or makes a state folder. */
export async function runGate(engine: Engine, command: Command<GateRequest>): Promise<Verdict> {
  switch (command.op) {
    case "write":
      return engine.run(write, command);
    case "commit":
      return engine.look((view, now) => findBlockers(view, command, now));
    case "brief":
      return engine.look((view, now) => brief(view, command, now));
    case "end": {
      const isNeeded = await engine.look((view, now) => endsAnything(view, command, now));
      return isNeeded ? engine.run(end, command) : verdictFor(command, engine.now());
    }
  }
}
