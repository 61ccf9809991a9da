// The agent programs that the suite runs, and where it keeps them.
import { tmpdir } from "node:os";
import { join } from "node:path";

export const PACKAGES = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "opencode-ai": "1.19.5",
  "@github/copilot": "1.0.102",
  // No agent, but no dependency of the project either: its install script would set up hooks here.
  lefthook: "2.3.3",
};

export const FOLDER = process.env.LIVE_AGENTS_FOLDER ?? join(tmpdir(), `kiwi-live-agents-${process.getuid()}`);

const installed = (path) => join(FOLDER, "node_modules", path);

// Install scripts are not run. They only link to these files.
export const PROGRAMS = {
  claude: installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  codex: installed(".bin/codex"),
  gemini: installed(".bin/gemini"),
  opencode: installed(`opencode-linux-${process.arch}/bin/opencode`),
  copilot: installed(`@github/copilot-linux-${process.arch}/copilot`),
  lefthook: installed(`lefthook-linux-${process.arch}/bin/lefthook`),
};
