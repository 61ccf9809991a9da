/**
 * What kiwi's own client and server say beyond the documented API. The client sends its body as `{request}`, which an
 * older server refuses before it has changed anything.
 */
export const PROTOCOL = "2";

export const HEADERS = {
  protocol: "x-kiwi-protocol",
  /** The working copy in which the client has resolved the paths, and its name if it is a linked worktree. URI-encoded. */
  copy: "x-kiwi-copy",
  worktree: "x-kiwi-worktree",
  /** In each reply to such a client: the server's clock. */
  time: "x-kiwi-time",
} as const;

/** A move is one request however many paths it has, so that it is all or nothing. */
export const CLIENT_BODY_BYTES = 32 * 1024 * 1024;
