/**
 * Where the private folders lie, and who uses each. A slot serves one run at a time, and is kept for the next:
 *
 *     TMP/kiwi-try-USER/CHECKOUT-N/   lock/   state.json   files/NAME/ (the folder)   and a run's other files
 *
 * They are outside the checkout, where tools would find its packages or collect the folder's tests.
 */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { attempt, bestEffort, parseJson } from "../../attempt.js";
import { codeOf, KiwiError } from "../../core/errors.js";
import { digest } from "../../digest.js";
import { Owner } from "../../owner.js";
import { Lock } from "../../record/lock.js";
import { isWithin, namesIn, readText, realPath, realPathKeepingLink, statOf } from "../../workspace/stat.js";

const MOST_SLOTS = 64;
/** A sandbox cannot see whether a run outside it is alive, so a run also shows that by renewing its lock. */
const SILENCE_MS = 30_000;
const HEARTBEAT_MS = 1000;
const UNUSED_MS = 24 * 60 * 60 * 1000;
const DISCARDED = "discarded-";

interface State {
  checkout?: string;
  /** The tree from which the folder's build output was made. */
  tree?: string;
  /** The copies of `.env*` files that may be in the folder. */
  secrets?: string[];
}

export class Slot {
  readonly path: string;
  readonly state: State;
  readonly #lock: Lock;
  readonly #lost = new AbortController();
  readonly #heartbeat = setInterval(() => this.renew(), HEARTBEAT_MS).unref();

  /** The checkout's first slot that is free. */
  static take(checkout: string): Slot {
    const root = privateRoot(checkout);
    for (const name of namesIn(root)) {
      if (stateIn(join(root, name)).secrets) Slot.#takeAt(join(root, name))?.release();
    }
    for (let count = 0; count < MOST_SLOTS; count++) {
      const path = join(root, `${digest(checkout)}-${count}`);
      makeFolderOnce(path);
      const slot = Slot.#takeAt(path);
      if (!slot) continue;
      slot.save({ checkout, ...(slot.state.checkout !== checkout && { tree: undefined }) });
      return slot;
    }
    throw new KiwiError("unavailable", "no private folder is free", { detail: `all in ${root} are in use` });
  }

  /** Removes the slots that have not been used for a day, and those whose checkout is gone. */
  static removeUnused(checkout: string): void {
    const root = privateRoot(checkout);
    for (const name of namesIn(root)) {
      const path = join(root, name);
      const usedAt = (statOf(join(path, "state.json")) ?? statOf(path))?.mtimeMs ?? 0;
      const isUnused = Date.now() - usedAt > UNUSED_MS || !statOf(stateIn(path).checkout ?? path);
      const slot = isUnused && !name.startsWith(DISCARDED) ? Slot.#takeAt(path) : undefined;
      if (!slot) continue;
      // Half a slot must not be taken for a whole one.
      attempt(() => fs.renameSync(path, join(root, `${DISCARDED}${name}-${process.pid}`)));
      slot.release();
    }
    for (const name of namesIn(root)) if (name.startsWith(DISCARDED)) attempt(() => remove(join(root, name)));
  }

  static #takeAt(path: string): Slot | undefined {
    const lock = bestEffort(() => new Lock(join(path, "lock"), new Owner(path), SILENCE_MS));
    try {
      return lock?.take() ? new Slot(path, lock) : undefined;
    } catch (error) {
      if (statOf(path)) throw error;
      return undefined;
    }
  }

  private constructor(path: string, lock: Lock) {
    this.path = path;
    this.#lock = lock;
    this.state = stateIn(path);
    this.#deleteSecrets();
  }

  /** It has the checkout's name, which tools such as Docker Compose take for the project's. */
  get folder(): string {
    return join(this.path, "files", basename(this.state.checkout ?? "") || "root");
  }

  /** Aborts if this process was suspended for so long that another run has taken the slot. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Cheap enough to call for each file. */
  renew(): void {
    if (this.#lock.renew()) return;
    const detail = "this run was suspended, and another took it. Run the command again";
    this.#lost.abort(new KiwiError("unavailable", "the private folder was lost", { detail }));
  }

  save(changes: State): void {
    const staged = join(this.#lock.staging, "state.json");
    fs.writeFileSync(staged, JSON.stringify(Object.assign(this.state, changes)));
    fs.renameSync(staged, join(this.path, "state.json"));
  }

  release(): void {
    clearInterval(this.#heartbeat);
    if (statOf(this.#lock.staging)) this.#deleteSecrets();
    this.#lock.release();
  }

  #deleteSecrets(): void {
    if (!this.state.secrets) return;
    for (const path of this.state.secrets) {
      // The command may have left a link to the checkout in a folder's place.
      const file = realPathKeepingLink(join(this.folder, path));
      if (isWithin(file, this.path)) remove(file);
    }
    this.save({ secrets: undefined });
  }
}

/** Also where a tool has made its folders read-only, as Go does. Links are not followed. */
export function remove(path: string): void {
  if (attempt(() => fs.rmSync(path, { recursive: true, force: true }))) return;
  if (statOf(path, { follow: false })?.isDirectory()) {
    fs.chmodSync(path, 0o700);
    for (const name of namesIn(path)) remove(join(path, name));
  }
  fs.rmSync(path, { recursive: true, force: true });
}

/** Replaces anything else that is there, since a link would lead writes elsewhere. */
export function makeFolder(path: string): void {
  if (statOf(path, { follow: false })?.isDirectory()) return;
  remove(path);
  fs.mkdirSync(path, { recursive: true });
}

function stateIn(slot: string): State {
  return parseJson<State>(readText(join(slot, "state.json"))) ?? {};
}

function privateRoot(checkout: string): string {
  const user = process.getuid?.();
  const root = join(realPath(tmpdir()), `kiwi-try-${user ?? "user"}`);
  const refuse = (detail: string): KiwiError =>
    new KiwiError("unavailable", "no place for a private folder", {
      detail: `${detail}. Set TMPDIR to another folder`,
    });
  if (isWithin(root, checkout)) throw refuse(`${tmpdir()} is inside the checkout, whose files tools would find`);
  makeFolderOnce(root);
  const stats = fs.lstatSync(root);
  if (!stats.isDirectory() || (user !== undefined && stats.uid !== user))
    throw refuse(`${root} is not your own folder`);
  if (user !== undefined && stats.mode & 0o077) fs.chmodSync(root, 0o700);
  return root;
}

/** With `recursive`, Node would report a read-only disk as a missing folder. */
function makeFolderOnce(path: string): void {
  try {
    fs.mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}
