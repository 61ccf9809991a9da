import { vi } from "vitest";

// Test files share a process, and this runs before each.
vi.restoreAllMocks();
vi.unstubAllEnvs();
vi.useRealTimers();

// Whoever runs the tests may be a coding agent, a git hook, or a user of kiwi.
for (const name of Object.keys(process.env)) {
  if (/^(KIWI_|GIT_|CLAUDE|CODEX_|GEMINI_|OPENCODE|CURSOR_)/.test(name) && name !== "KIWI_TORTURE")
    delete process.env[name];
}
