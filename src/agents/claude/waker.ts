/** Claude Code runs a Stop hook with `asyncRewake` in the background, and starts a turn if that exits with status 2. */
import { join } from "node:path";
import { repositoryAround, worktreesOf } from "../../git/repository.js";
import { readText } from "../../workspace/stat.js";
import type { Waker } from "../adapter.js";

/** Unlike `settings.json`, this one also counts when Claude Code starts in a subfolder or a linked worktree. */
export const CLAUDE_HOOKS = ".claude/settings.local.json";

export const waker: Waker = {
  // Without its own screen, Claude Code waits for such a hook before it exits.
  canWake: (_, env) => env.CLAUDE_CODE_ENTRYPOINT === "cli" && env.CLAUDE_CODE_SESSION_ATTENDED !== "0",

  isSetUp(env) {
    const repository = repositoryAround(env.CLAUDE_PROJECT_DIR ?? ".");
    const main = repository && worktreesOf(repository).find(({ name }) => name === undefined);
    const user = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? "", ".claude"), "settings.json");
    const files = [user, ...(main ? [join(main.top, CLAUDE_HOOKS)] : [])];
    return files.some((file) => readText(file)?.includes("hook claude --wake"));
  },

  wake: (message) => ({ warning: message, status: 2 }),
};
