/** Runs a program to its end, with an input whose end it is sure to see. */

import type { SpawnSyncOptions, SpawnSyncReturns } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

type Spawn = (program: string, args: string[], options: SpawnSyncOptions) => SpawnSyncReturns<string | Buffer>;

export interface SpawnOptions extends Omit<SpawnSyncOptions, "input" | "stdio" | "encoding"> {
  input?: string | Uint8Array;
}

/**
 * Node sends `input` through a socket and ends it with `shutdown()`. Sandboxes such as Codex's forbid that call, and the
 * program then waits for ever. So the input comes from a file or, where none can be written, from `head`, which counts
 * the bytes and then closes a real pipe.
 */
export function spawnToEnd(
  program: string,
  args: string[],
  { input, ...options }: SpawnOptions,
  spawn: Spawn = process.getBuiltinModule("node:child_process").spawnSync,
): SpawnSyncReturns<Buffer> {
  const run = (name: string, words: string[], more: SpawnSyncOptions): SpawnSyncReturns<Buffer> =>
    spawn(name, words, { windowsHide: true, ...options, ...more }) as SpawnSyncReturns<Buffer>;
  if (!input?.length) return run(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const bytes = typeof input === "string" ? Buffer.from(input) : input;
  const file = namelessFile(bytes);
  if (file === undefined) {
    if (process.platform === "win32") return run(program, args, { input });
    return run("/bin/sh", ["-c", 'head -c "$0" | "$@"', String(bytes.length), program, ...args], { input });
  }
  try {
    return run(program, args, { stdio: [file, "pipe", "pipe"] });
  } finally {
    fs.closeSync(file);
  }
}

/** An open file that holds the bytes. It is deleted before they are written, so that not even a kill leaves them behind. */
function namelessFile(bytes: Uint8Array): number | undefined {
  const name = `kiwi-input-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const path = join(tmpdir(), name);
  let file: number | undefined;
  try {
    file = fs.openSync(path, "wx+", 0o600);
    fs.unlinkSync(path);
    // A write at a given position leaves the file's own at the start, where the program begins to read.
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(file, bytes, done, bytes.length - done, done);
    return file;
  } catch {
    if (file !== undefined) fs.closeSync(file);
    return undefined;
  }
}
