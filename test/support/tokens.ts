import { Engine } from "../../src/claims/engine.js";
import { newSecret } from "../../src/mesh/secrets.js";
import type { Rule } from "../../src/rules/rule.js";
import { addToken, DEFAULT_SCOPES, NEVER, type NewToken, revokeTokens } from "../../src/rules/tokens.js";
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
