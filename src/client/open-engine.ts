import fs from "node:fs";
import { join } from "node:path";
import { parseDuration } from "../core/duration.js";
import { badInput, codeOf, KiwiError, unavailable } from "../core/errors.js";
import { allLeases } from "../core/leases.js";
import { migrate } from "../core/migrate.js";
import { isLive } from "../core/time.js";
import type { Compaction } from "../store/etcd/compactor.js";
import { Layout, REMOTE_MARKER } from "../store/files/layout.js";
import type { Draft } from "../store/store.js";
import type { Workspace } from "../workspace/workspace.js";
import { Engine } from "./engine.js";

const KEEP_REVISIONS_MS = 5 * 60_000;

export interface EngineOptions {
  /** The value of `--store`. Without one, the workspace's own files. */
  store?: string;
  /** For a server. */
  resident?: boolean;
  /** Sync to disk before answering. etcd always does. */
  durable?: boolean;
}

/** The engine on the store that a server, or a command that manages one, was told to use. */
export async function openEngine(workspace: Workspace, { store, ...options }: EngineOptions): Promise<Engine> {
  if (store === undefined) {
    refuseIfMarked(workspace);
    return Engine.onFiles(workspace, options);
  }
  const [{ readSettings }, { EtcdStore }] = await Promise.all([
    import("../store/etcd/settings.js"),
    import("../store/etcd/etcd-store.js"),
  ]);
  const settings = { ...readSettings(store, process.env), migrate: (draft: Draft) => migrate(draft, Date.now()) };
  const compaction = compactionOf(settings.compact);
  if (!options.resident) return new Engine(new EtcdStore(settings));
  await mark(workspace);
  return new Engine(new EtcdStore({ ...settings, compaction }));
}

/** A server on files in a checkout that has been served from etcd would grant the same paths a second time. */
export function refuseIfMarked({ stateFolder }: Workspace): void {
  const marker = join(stateFolder, REMOTE_MARKER);
  if (!fs.existsSync(marker)) return;
  throw new KiwiError("unavailable", "this checkout keeps its claims in etcd", {
    detail: `run kiwi with --store, or delete ${marker} to keep a separate set of claims in files`,
  });
}

/** Claims in files are not carried over, so the switch is refused while there are any. */
async function mark(workspace: Workspace): Promise<void> {
  const { stateFolder } = workspace;
  const marker = join(stateFolder, REMOTE_MARKER);
  if (fs.existsSync(marker)) return;
  try {
    const layout = new Layout(stateFolder);
    layout.owner.makeFolders(stateFolder);
    layout.ignore();
    layout.write(marker, "This checkout keeps its claims in etcd. Set KIWI_URL to reach them.\n");
  } catch (error) {
    // Nobody can claim locally on a read-only disk.
    if (codeOf(error) !== "EROFS") throw unavailable(error);
  }
  // The marker comes first, since it stops any further grant in files.
  const files = Engine.onFiles(workspace);
  try {
    const { length } = await files.look((view, now) => allLeases(view).filter((lease) => isLive(lease, now)));
    if (length === 0) return;
    throw new KiwiError("unavailable", "this checkout has claims in files", {
      detail: `etcd would grant their paths again. Wait for them to end, or release them first (live claims: ${length})`,
    });
  } catch (error) {
    fs.rmSync(marker, { force: true });
    throw error;
  } finally {
    await files.store.close();
  }
}

function compactionOf(text: string | undefined): Compaction | undefined {
  if (text === undefined) return { keepMs: KEEP_REVISIONS_MS, evenIfShared: false };
  if (text === "off") return undefined;
  const ms = parseDuration(text) ?? 0;
  if (ms >= 1000 && ms <= 24 * 3_600_000) return { keepMs: ms, evenIfShared: true };
  throw badInput("invalid store", "compact must be off, or a duration from 1s to 24h");
}
