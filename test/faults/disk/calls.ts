import childProcess from "node:child_process";
import fs from "node:fs";

/** Stands between the store and one file-system call. `proceed` makes the real one. */
export type Interceptor = (call: { name: string; args: any[]; proceed(args?: any[]): unknown }) => unknown;

let current: { folder: string; intercept: Interceptor } | undefined;

// Wrapped once and for good, since Node's own modules keep whichever functions they find when they load.
for (const name of Object.keys(fs).filter((name) => name.endsWith("Sync"))) {
  const real = (fs as any)[name];
  const wrapped = (...args: any[]) => {
    const isOurs = current && (typeof args[0] === "number" || String(args[0]).startsWith(current.folder));
    return isOurs ? current!.intercept({ name, args, proceed: (changed = args) => real(...changed) }) : real(...args);
  };
  (fs as any)[name] = Object.assign(wrapped, real);
}

/** Passes `intercept` each call on a descriptor, or on a path in `folder`, that is made while `action` runs. */
export async function intercepting<T>(folder: string, intercept: Interceptor, action: () => Promise<T>) {
  current = { folder, intercept };
  try {
    return await action();
  } finally {
    current = undefined;
  }
}

/** Passes each start of git to `intercept` too. One that it fails exits with an error, having done nothing. */
export function interceptGit(intercept: Interceptor) {
  const { spawn, spawnSync } = childProcess;
  for (const [name, real] of Object.entries<any>({ spawn, spawnSync })) {
    childProcess[name] = (program, args, options) => {
      try {
        intercept({ name, args, proceed: () => {} });
        return real(program, args, options);
      } catch {
        return real(program, ["--no-such-option"], options);
      }
    };
  }
  return () => void Object.assign(childProcess, { spawn, spawnSync });
}

/** For the test's own look at the disk. */
export function unseen<T>(action: () => T) {
  const paused = current;
  current = undefined;
  try {
    return action();
  } finally {
    current = paused;
  }
}

/** A full disk can still be read, and files can be removed from it. */
export function canFail(name: string, code: "EIO" | "ENOSPC") {
  return code === "EIO" || !/^(read|[lf]?stat|exists|access|realpath|close|unlink|rm)/.test(name);
}

/** Fails as the real call would. A write to a full disk gets part of the way first. */
export function fail({ name, args, proceed }: Parameters<Interceptor>[0], code: string) {
  if (name === "existsSync") return false;
  if (name === "closeSync") proceed();
  if (name === "writeSync" && code === "ENOSPC" && typeof args[1] === "string" && args[1].length > 1) {
    return proceed(args.with(1, args[1].slice(0, args[1].length >> 1)));
  }
  throw Object.assign(new Error(`${code}: injected, ${name}`), { code, syscall: name });
}

/** What happens to a call, given its distance from the first that the fault meets. */
export const FAULTS: Record<string, (call: Parameters<Interceptor>[0], distance: number) => unknown> = {
  "one failed call": (call, distance) => (distance === 0 ? fail(call, "EIO") : call.proceed()),
  "a full disk": (call) => (canFail(call.name, "ENOSPC") ? fail(call, "ENOSPC") : call.proceed()),
  // Nothing more reaches the disk, not even the removal of the lock.
  "a kill": (call) => fail(call, "EIO"),
};
