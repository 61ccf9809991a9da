export const LIMITS = {
  bodyBytes: 1024 * 1024,
  pathsPerRequest: 1000,
  pathBytes: 4096,
  actorLength: 200,
  resourceLength: 200,
  noteLength: 1000,
  leaseMs: 24 * 3_600_000,
  waitMs: 3_600_000,
  waiters: 1000,
  eventStreams: 256,
  leases: 250_000,
  historyEvents: 10_000,
} as const;
