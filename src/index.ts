export type {
  ClaimOptions,
  Claims,
  EventOptions,
  HistoryFilter,
  ListFilter,
  MoveOptions,
  ReleaseAllOptions,
  ReleaseOptions,
} from "./claims/claims.js";
export type { Hold, HoldOptions } from "./claims/hold.js";
export { type ErrorCode, type ErrorFacts, KiwiError } from "./errors.js";
export { type AppOptions, createApp, type KiwiApp } from "./http/create-app.js";
export { type ClaimsClient, type ConnectOptions, connect, type OpenOptions, openClaims } from "./library.js";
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
} from "./model.js";
