import type { ModelApi, ToolCall } from "./model.js";
import { chatCompletionsApi, generateContentApi, messagesApi, responsesApi } from "./model-apis.js";

/** How to start one agent against a mock model, and what its tools are called. */
export interface Driver {
  api: ModelApi;
  /** `home` has the files of its home folder. They stand for the approvals that a person would give. */
  launch(url: string, root: string): { args: string[]; env: Record<string, string>; home?: Record<string, string> };
  create(file: string): ToolCall;
  shell(command: string): ToolCall;
  mcp(tool: string, input: object): ToolCall;
}

const claude: Driver = {
  api: messagesApi,
  launch: (url) => ({
    args: ["-p", "go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__kiwi"],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
    },
  }),
  create: (file) => ({ name: "Write", input: { file_path: file, content: "new\n" } }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  mcp: (tool, input) => ({ name: `mcp__kiwi__${tool}`, input }),
};

const codex: Driver = {
  api: responsesApi,
  launch: (url, root) => ({
    args: ["exec", "--dangerously-bypass-hook-trust", "-s", "workspace-write", "go"],
    env: { MOCK_KEY: "dummy" },
    home: {
      ".codex/config.toml": `
        model = "gpt-5.5"
        model_provider = "mock"
        check_for_update_on_startup = false
        allow_login_shell = false
        model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
        analytics.enabled = false
        features = { plugins = false, apps = false }
        projects."${root}".trust_level = "trusted"`,
    },
  }),
  create: (file) => ({ name: "apply_patch", input: `*** Begin Patch\n*** Add File: ${file}\n+new\n*** End Patch\n` }),
  shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
  mcp: (name, input) => ({ namespace: "mcp__kiwi", name, input }),
};

const gemini: Driver = {
  api: generateContentApi,
  launch: (url) => ({
    args: ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", "go"],
    env: { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    home: {
      ".gemini/settings.json": JSON.stringify({
        // Redaction hides KIWI_TOKEN, unless the settings pass it on.
        security: { auth: { selectedType: "gemini-api-key" }, environmentVariableRedaction: { enabled: true } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    },
  }),
  create: (file) => ({ name: "write_file", input: { file_path: file, content: "new\n" } }),
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  mcp: (tool, input) => ({ name: `mcp_kiwi_${tool}`, input }),
};

const opencode: Driver = {
  api: chatCompletionsApi,
  launch: (url) => ({
    args: ["run", "go"],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_SHARE: "1",
      npm_config_offline: "true",
    },
    home: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "mock/m",
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "dummy" },
            models: { m: {} },
          },
        },
      }),
    },
  }),
  create: (filePath) => ({ name: "write", input: { filePath, content: "new\n" } }),
  shell: (command) => ({ name: "bash", input: { command, description: "a step" } }),
  mcp: (tool, input) => ({ name: `kiwi_${tool}`, input }),
};

export const DRIVERS = { claude, codex, gemini, opencode };
