import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { onTestFinished, type TestContext } from "vitest";
import { Engine } from "../../../src/client/engine.js";
import { openClaims } from "../../../src/index.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";

export const stateOf = (root: string, ...names: string[]) => join(root, ".kiwi/state", ...names);

export const filesIn = (root: string, folder: string) =>
  fs.readdirSync(stateOf(root, folder)).map((name) => stateOf(root, folder, name));

/** Spares the next writer the wait for a lock that was left behind. */
export function ageLock(root: string) {
  if (fs.existsSync(stateOf(root, "lock"))) fs.utimesSync(stateOf(root, "lock"), 1, 1);
}

/** As one command would: it opens the store, acts and closes it. */
export async function as<T>(
  actor: string,
  root: string,
  action: (claims: ReturnType<typeof openClaims>) => Promise<T>,
) {
  const claims = openClaims({ root, actor });
  try {
    return await action(claims);
  } finally {
    await claims.close();
  }
}

export const claimAs = (actor: string, root: string, path: string) =>
  as(actor, root, (claims) => claims.claim(path, { create: true }));

/** `path holder` for each claim, by path. */
export async function held(root: string) {
  const claims = await as("reader", root, (claims) => claims.list());
  return claims.map(({ path, claimed_by }) => `${path} ${claimed_by}`).sort();
}

export const heldBy = (actor: string) => ({ code: "conflict", facts: { conflicts: [{ claimed_by: actor }] } });

export function openEngine(root: string, options?: Parameters<typeof Engine.onFiles>[1]) {
  const engine = Engine.onFiles(findWorkspace({ root }), options);
  onTestFinished(() => engine.store.close());
  return engine;
}

/** Runs a program that sets the test up, and skips the test where that cannot be done. */
export function runOrSkip({ skip }: TestContext, program: string, ...args: string[]) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8" });
  if (status !== 0) skip(`needs root and ${program}`);
  return stdout.trim();
}

/** Mounts something on `folder` until the test ends. */
export function mount(context: TestContext, folder: string, ...args: string[]) {
  fs.mkdirSync(folder, { recursive: true });
  runOrSkip(context, "mount", ...args, folder);
  onTestFinished(() => void spawnSync("umount", ["--lazy", folder]));
}
