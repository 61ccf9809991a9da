import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ModelApi, ToolCall } from "./model.js";
import { chatCompletionsApi, generateContentApi, messagesApi, responsesApi } from "./model-apis.js";
import { FOLDER } from "./programs.js";

/** How to start one agent against a mock model, and what its tools are called. */
export interface Driver {
  api: ModelApi;
  /** `home` has the files of its home folder. They stand for the approvals that a person would give. */
  launch(url: string, root: string): { args: string[]; env: Record<string, string>; home?: Record<string, string> };
  create(file: string, content?: string): ToolCall;
  /** For an agent that must read a file before it may edit it. */
  read?(file: string): ToolCall;
  edit(file: string, old: string, replacement: string): ToolCall;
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
  create: (file_path, content = "new\n") => ({ name: "Write", input: { file_path, content } }),
  read: (file_path) => ({ name: "Read", input: { file_path } }),
  edit: (file_path, old, next) => ({
    name: "Edit",
    input: { file_path, old_string: `${old}\n`, new_string: `${next}\n` },
  }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  mcp: (tool, input) => ({ name: `mcp__kiwi__${tool}`, input }),
};

const patch = (body: string) => ({ name: "apply_patch", input: `*** Begin Patch\n${body}\n*** End Patch\n` });
const added = (text: string) => text.trimEnd().replace(/^/gm, "+");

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
        sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
        analytics.enabled = false
        notice.model_migrations."gpt-5.5" = "gpt-6-sol"
        features = { plugins = false, apps = false }
        projects."${root}".trust_level = "trusted"`,
    },
  }),
  create: (file, content = "new\n") => patch(`*** Add File: ${file}\n${added(content)}`),
  edit: (file, old, next) => patch(`*** Update File: ${file}\n@@\n-${old}\n${added(next)}`),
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
  create: (file_path, content = "new\n") => ({ name: "write_file", input: { file_path, content } }),
  edit: (file_path, old, next) => ({
    name: "replace",
    input: { file_path, instruction: "a step", old_string: `${old}\n`, new_string: `${next}\n` },
  }),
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
  create: (filePath, content = "new\n") => ({ name: "write", input: { filePath, content } }),
  read: (filePath) => ({ name: "read", input: { filePath } }),
  edit: (filePath, old, next) => ({ name: "edit", input: { filePath, oldString: `${old}\n`, newString: `${next}\n` } }),
  shell: (command) => ({ name: "bash", input: { command, description: "a step" } }),
  mcp: (tool, input) => ({ name: `kiwi_${tool}`, input }),
};

const copilot: Driver = {
  api: chatCompletionsApi,
  launch: (url, root) => ({
    args: ["-p", "go", "--allow-all-tools", "--allow-all-paths"],
    // It unpacks itself into the cache, which takes seconds.
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: "m",
      XDG_CACHE_HOME: join(FOLDER, "cache"),
    },
    home: { ".copilot/config.json": JSON.stringify({ trustedFolders: [root, tmpdir()] }) },
  }),
  create: (path, file_text = "new\n") => ({ name: "create", input: { path, file_text } }),
  edit: (path, old, next) => ({ name: "edit", input: { path, old_str: `${old}\n`, new_str: `${next}\n` } }),
  shell: (command) => ({ name: "bash", input: { command, description: "a step" } }),
  mcp: (tool, input) => ({ name: `kiwi-${tool}`, input }),
};

export const DRIVERS = { claude, codex, gemini, opencode, copilot };

export type Program = keyof typeof DRIVERS;

export const PROGRAM_NAMES = Object.keys(DRIVERS) as Program[];

export const UNSANDBOXED_CODEX = ["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "go"];

const inScript = ({ name, input }: ToolCall) => ({
  name: "exec",
  input: `text(await tools.${name}(${JSON.stringify(input)}));`,
});

/** Codex with a model that calls its tools from JavaScript. */
export const SCRIPTING_CODEX: Driver = {
  ...codex,
  launch(url, root) {
    const launch = codex.launch(url, root);
    return { ...launch, args: [...launch.args, "-m", "gpt-6-sol"] };
  },
  create: (...args) => inScript(codex.create(...args)),
  edit: (...args) => inScript(codex.edit(...args)),
  shell: (command) => inScript(codex.shell(command)),
};
