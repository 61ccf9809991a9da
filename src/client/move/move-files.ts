/**
 * Moves files under claims: hold both ends, note the intent, rename, update git's index, then take the claims along.
 * A file is only ever renamed, so whenever this stops each one is whole in exactly one place.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { OUTSIDE } from "../../core/actors.js";
import { badInput, KiwiError, messageOf } from "../../core/errors.js";
import { MOVE_GUARD } from "../../core/holds.js";
import type { Claim, Move, MovePlan, MoveResult } from "../../core/model.js";
import { Owner } from "../../owner.js";
import { beginMoves } from "../../work/own-writes.js";
import { statOf } from "../../workspace/stat.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Claims, MoveOptions } from "../claims.js";
import { hold } from "../hold.js";
import { markEntries, planIndexChanges, replaceEntries } from "./git-index.js";
import { noteIntent, type Step, takeInterrupted } from "./intent.js";
import { planOnDisk, type ResolvedMove, shownMoves } from "./plan.js";

type Undo = () => void;

export async function moveFiles(
  claims: Claims,
  workspace: Workspace,
  moves: Move[],
  actor: string | undefined,
  options: MoveOptions = {},
): Promise<MoveResult> {
  await reportInterrupted(claims, workspace, options);
  const { resolved, errors } = planOnDisk(workspace, moves, {});
  if (errors.length > 0) throw refusal(await claims.plan(moves));
  // Nobody can hold a link, since a claim on one goes to its target.
  const ends = resolved
    .flatMap(({ from, to }) => [from, to])
    .filter(({ file }) => !statOf(file, { follow: false })?.isSymbolicLink());
  const id = crypto.randomUUID();
  const guard =
    ends.length === 0
      ? undefined
      : await hold(
          claims,
          ends.map(({ path }) => path),
          { create: true },
          MOVE_GUARD + id,
        );
  try {
    // Things may have changed before both ends were held.
    const plan = await claims.plan(moves);
    if (plan.errors.length > 0) throw refusal(plan);
    const end = beginMoves({ actor: actor ?? OUTSIDE, warn: (problem) => tellCaller(options, [problem]) }, resolved);
    let carried: Claim[] | undefined;
    try {
      carried = await moveOrPutBack(workspace, resolved, id, () => claims.moved(shownMoves(resolved)));
      return { moves: plan.moves, claims: carried };
    } finally {
      end(carried !== undefined);
    }
  } finally {
    // If the release fails, the claims expire within a minute. Its error must not hide the move's result.
    await guard?.release().catch(() => {});
  }
}

/** Says how a killed move stands, and takes the caller's claims to the files that had arrived. */
export async function reportInterrupted(claims: Claims, workspace: Workspace, options: MoveOptions): Promise<void> {
  for (const { id, lines, arrived } of takeInterrupted(workspace)) {
    tellCaller(options, lines);
    await claims.releaseAll({ hold: MOVE_GUARD + id });
    // It is refused if the paths are another's by now, and the claims then stay where they are.
    if (arrived.length > 0) await claims.moved(arrived).catch(() => {});
  }
}

function tellCaller({ onInterrupted }: MoveOptions, lines: string[]): void {
  if (onInterrupted) onInterrupted(lines);
  else process.emitWarning(lines.join("\n"));
}

function refusal({ errors, conflicts }: MovePlan): KiwiError {
  const code = conflicts.length > 0 ? "conflict" : "bad_input";
  return new KiwiError(code, "nothing was moved", { detail: errors.slice(0, 10).join("; "), errors, conflicts });
}

async function moveOrPutBack<T>(
  workspace: Workspace,
  moves: ResolvedMove[],
  id: string,
  finish: () => Promise<T>,
): Promise<T> {
  const undos: Undo[] = [];
  try {
    const indexChanges = planIndexChanges(moves);
    const steps = stepsOf(moves, id);
    const forgetIntent = noteIntent(workspace, id, steps);
    undos.push(forgetIntent);
    const owner = new Owner(workspace.root);
    for (const { from, via } of steps) if (via) rename(from, via, owner, undos);
    for (const { from, via, to } of steps) rename(via ?? from, to, owner, undos);
    for (const { repository, before, after } of indexChanges) {
      replaceEntries(repository, before, after);
      undos.push(() => replaceEntries(repository, after, before));
      // Undone last, since git marks only files that are in place.
      undos.unshift(() => markEntries(repository, before));
      markEntries(repository, after);
    }
    const result = await finish();
    forgetIntent();
    return result;
  } catch (error) {
    try {
      for (const undo of undos.reverse()) undo();
    } catch (undoError) {
      const causes = `${messageOf(error)}; then ${messageOf(undoError)}`;
      throw badInput("the move is half done", `${causes}. The next move will say where each file is`);
    }
    throw error instanceof KiwiError && error.code !== "bad_input"
      ? error
      : badInput("nothing was moved", messageOf(error));
  }
}

function stepsOf(moves: ResolvedMove[], id: string): Step[] {
  const destinations = new Set(moves.map(({ to }) => to.key));
  return moves.map(({ from, to }, position) => ({
    from: from.file,
    to: to.file,
    via: destinations.has(from.key) ? join(dirname(from.file), `kiwi-move-${id.slice(0, 8)}-${position}`) : undefined,
    inode: fs.lstatSync(from.file).ino,
  }));
}

function rename(from: string, to: string, owner: Owner, undos: Undo[]): void {
  owner.makeFolders(dirname(to), (folder) => undos.push(() => fs.rmdirSync(folder)));
  renameToFreePath(from, to);
  undos.push(() => renameToFreePath(to, from));
}

function renameToFreePath(from: string, to: string): void {
  if (statOf(to, { follow: false })) throw new Error(`${to} exists`);
  fs.renameSync(from, to);
}
