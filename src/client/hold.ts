import { leaseMs } from "../core/duration.js";
import { KiwiError, messageOf } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import type { Claims, Hold, HoldOptions, Paths } from "./claims.js";

/** Short enough that the paths of a killed holder are free within a minute. */
const DEFAULT_LEASE = "45s";
const CHECK_MS = 1000;

/** `claims` must take the paths that it reports, which start from the root. */
export async function hold(
  claims: Claims,
  paths: Paths,
  options: HoldOptions = {},
  id: string = crypto.randomUUID(),
): Promise<Hold> {
  const leaseDuration = options.leaseDuration || DEFAULT_LEASE;
  const lease = leaseMs(leaseDuration, 1000);
  const granted = await claims.claim(paths, { ...options, leaseDuration, hold: id });
  const isOwn = (claim: Claim): boolean => claim.hold === id;
  let held = granted;

  const lost = new AbortController();
  let renewedAt = Date.now();
  let lastFailure: string | undefined;
  let checking: Promise<void> | undefined;
  let releasing: Promise<void> | undefined;
  const lose = (error: KiwiError): void => {
    clearInterval(timer);
    lost.abort(error);
  };
  const check = async (): Promise<void> => {
    const startedAt = Date.now();
    const live = await claims.list({ actor: granted[0]?.claimed_by });
    // A move takes claims along to new paths and fences.
    if (live.filter(isOwn).length === held.filter(isOwn).length) {
      held = [...live.filter(isOwn), ...held.filter((claim) => !isOwn(claim))];
    }
    const fences = new Map(live.map(({ path, fence }) => [path, fence]));
    if (startedAt - renewedAt < lease / 3 && held.every(({ path, fence }) => fences.get(path) === fence)) return;
    for (const [fence, paths] of pathsByFence(held)) await claims.claim(paths, { leaseDuration, fence, hold: id });
    renewedAt = startedAt;
  };
  const tick = (): void => {
    // After a freeze the first check gets its chance to say who has the path now.
    if (Date.now() - renewedAt >= lease && (checking || lastFailure)) {
      lose(
        new KiwiError("lease_lost", "lease lost", { detail: `it could not be renewed: ${lastFailure ?? "no answer"}` }),
      );
      return;
    }
    checking ??= check()
      .then(() => {
        lastFailure = undefined;
      })
      .catch((error) => {
        if (error instanceof KiwiError && error.code === "lease_lost") lose(error);
        lastFailure = messageOf(error);
      })
      .finally(() => {
        checking = undefined;
      });
  };
  const timer = setInterval(tick, Math.min(CHECK_MS, lease / 4)).unref();

  return {
    claims: granted,
    fence: granted.reduce((highest, { fence }) => Math.max(highest, fence), 0),
    signal: lost.signal,
    release(): Promise<void> {
      clearInterval(timer);
      releasing ??= Promise.resolve(checking).then(async () => {
        await claims.releaseAll({ hold: id });
      });
      return releasing;
    },
  };
}

function pathsByFence(claims: Claim[]): Map<number, string[]> {
  const groups = new Map<number, string[]>();
  for (const { fence, path } of claims) {
    if (!groups.get(fence)?.push(path)) groups.set(fence, [path]);
  }
  return groups;
}
