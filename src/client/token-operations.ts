/** These have no route: only those who can open the store manage tokens. */
import * as tokens from "../auth/tokens.js";
import { operation } from "./operation.js";

export const createToken = operation<tokens.NewToken, tokens.Token>({
  summary: "Add a token, by the hash of its secret",
  permission: "admin",
  run: (wanted, { engine }) => engine.run(tokens.addToken, wanted),
});

export const listTokens = operation({
  summary: "List the tokens, oldest first",
  permission: "admin",
  run: (_, { engine }) => engine.look(tokens.listTokens),
});

export const revokeTokens = operation<{ name: string }, tokens.Token[]>({
  summary: "End every token of a name and of its sub-agents",
  permission: "admin",
  run: (request, { engine }) => engine.run(tokens.revokeTokens, request),
});
