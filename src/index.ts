export type {
  AgentStatus,
  AuthorShare,
  ChangedFile,
  Changes,
  Commit,
  CommitOptions,
  Diff,
  DiffOptions,
  FileAuthors,
  LostWork,
  MergeConflict,
  RestoreOptions,
  Rewritten,
  RewrittenFile,
  SelectOptions,
  Status,
  Undone,
  Version,
} from "./changes/api.js";
export type {
  ClaimOptions,
  Claims,
  ClaimsClient,
  EventOptions,
  HistoryFilter,
  Hold,
  HoldOptions,
  ListFilter,
  MoveOptions,
  ReleaseAllOptions,
  ReleaseOptions,
  ResourceOptions,
} from "./client/claims.js";
export { type ErrorCode, type ErrorFacts, KiwiError } from "./core/errors.js";
export type {
  Claim,
  ClaimDetails,
  ClaimEvent,
  EventOp,
  LedgerEntry,
  LostLease,
  Move,
  MovePlan,
  MoveResult,
  Waiter,
} from "./core/model.js";
export { type ConnectOptions, connect, type KiwiClient, type OpenOptions, openClaims } from "./library.js";
export { type AppOptions, createApp, type KiwiApp } from "./server/create-app.js";
