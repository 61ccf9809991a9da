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
} from "./client/claims.js";
export { type ConnectOptions, connect, type OpenOptions, openClaims } from "./client/library.js";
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
export { type AppOptions, createApp, type KiwiApp } from "./server/create-app.js";
