import { newSecret } from "../../src/auth/secrets.js";
import { addToken, DEFAULT_SCOPES, NEVER, type NewToken, revokeTokens } from "../../src/auth/tokens.js";
import { Engine } from "../../src/client/engine.js";
import type { Rule } from "../../src/core/rule.js";
import { findWorkspace } from "../../src/workspace/workspace.js";

export const bearer = (token: string) => ({ Authorization: `Bearer ${token}` });

/** What `kiwi token` does, on a store opened apart from the server's, by the test's clock. */
export function tokensOf(root: string, clock = { now: Date.now() }) {
  const run = async <Command>(rule: Rule<Command, unknown>, command: Command) => {
    const engine = Engine.onFiles(findWorkspace({ root }), { now: () => clock.now });
    await engine.run(rule, command).finally(() => engine.store.close());
  };
  return {
    async create(name: string, options: Partial<NewToken> = {}) {
      const { secret, hash } = newSecret();
      await run(addToken, { hash, name, role: "generator", scopes: DEFAULT_SCOPES, until: NEVER, ...options });
      return secret;
    },
    revoke: (name: string) => run(revokeTokens, { name }),
  };
}
