import type { Tool } from "../../hooks/events.js";
import { processOf } from "../../workspace/processes.js";
import { type Adapter, type Fields, fields, list } from "../adapter.js";
import { folderIn, loginDialect, toolNamed } from "../tools.js";
import { readEvents, writeReply } from "./protocol.js";
import { waker } from "./waker.js";

export const claude: Adapter = {
  read: (payload, env) =>
    readEvents(payload, toolOf(payload, env)).map((event) => ({ ...event, home: folderIn(env.CLAUDE_PROJECT_DIR) })),
  write: writeReply,
  hearsContext: ({ kind }) => kind !== "end",
  callsInTurn: true,
  waker,
  findProcess: (_, env) => (env.CLAUDE_PID ? processOf(Number(env.CLAUDE_PID)) : undefined),
  identity: {
    variables: ["CLAUDE_CODE_SESSION_ID"],
    ids: (env) => [env.CLAUDE_CODE_SESSION_ID],
    showsSubAgents: false,
    isProcess: ({ pid }, env) => String(pid) === env.CLAUDE_PID,
    sessionPid: (env) => Number(env.CLAUDE_PID),
  },
};

function toolOf({ tool_name: name, tool_input }: Fields, env: NodeJS.ProcessEnv): Tool | undefined {
  const [tool, input] = [toolNamed(name), fields(tool_input)];
  const swapIn = (edit: Fields): unknown[] => [edit.old_string, edit.new_string, edit.replace_all];
  const dialect = loginDialect(env.CLAUDE_CODE_SHELL ?? env.SHELL, "bash") === "zsh" ? "zsh" : "bash";
  switch (name) {
    case "Write":
      return tool.write(input.file_path, input.content);
    case "Edit":
      return tool.edit(input.file_path, [swapIn(input)]);
    case "MultiEdit":
      return tool.edit(input.file_path, list(input.edits).map(fields).map(swapIn));
    case "NotebookEdit":
      return tool.cell(input.notebook_path, input.cell_id, input.edit_mode, input.new_source);
    case "Bash":
      return tool.shell(input.command, dialect, { background: input.run_in_background });
    case "PowerShell":
      return tool.shell(input.command, "powershell", { background: input.run_in_background });
    case "Monitor":
      return input.command ? tool.shell(input.command, dialect, { background: true }) : undefined;
    case "Read":
      return tool.read(input.file_path);
    default:
      return tool.own();
  }
}
