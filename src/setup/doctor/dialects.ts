/** How each agent with command hooks would ask about a write, and the only answer that it takes for a refusal. */

import { type Table, valueAt } from "../formats/text.js";
import type { HookedAgent } from "../hook-settings.js";

export interface Dialect {
  /** For each tool that can write, its input for writing to this file in the root. */
  writes(name: string, file: string): Record<string, Table>;
  /** The key of the session's id. */
  session: string;
  reasonOfRefusal(answer: unknown): unknown;
  /** Units of `timeout` in a second. */
  timeUnit: number;
}

const claude: Dialect = {
  writes: (name, file) => ({
    Write: { file_path: file, content: "" },
    Edit: { file_path: file, old_string: "a", new_string: "b" },
    Bash: { command: `echo > ${name}` },
  }),
  session: "session_id",
  reasonOfRefusal: (answer) =>
    valueAt(answer, ["hookSpecificOutput", "permissionDecision"]) === "deny" &&
    valueAt(answer, ["hookSpecificOutput", "permissionDecisionReason"]),
  timeUnit: 1,
};

export const DIALECTS: Record<HookedAgent, Dialect> = {
  claude,
  codex: {
    ...claude,
    writes: (name) => ({
      apply_patch: { command: `*** Begin Patch\n*** Add File: ${name}\n+x\n*** End Patch\n` },
      Bash: { command: `echo > ${name}` },
    }),
  },
  gemini: {
    writes: (name, file) => ({
      write_file: { file_path: file, content: "" },
      replace: { file_path: file, old_string: "a", new_string: "b" },
      run_shell_command: { command: `echo > ${name}` },
    }),
    session: "session_id",
    reasonOfRefusal: (answer) => valueAt(answer, ["decision"]) === "deny" && valueAt(answer, ["reason"]),
    timeUnit: 1000,
  },
  cursor: {
    writes: (name, file) => ({ Write: { file_path: file, content: "" }, Shell: { command: `echo > ${name}` } }),
    session: "conversation_id",
    reasonOfRefusal: (answer) => valueAt(answer, ["permission"]) === "deny" && valueAt(answer, ["agent_message"]),
    timeUnit: 1,
  },
};
