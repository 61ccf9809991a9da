import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { migrate } from "../../src/core/migrate.js";
import { EtcdStore, type EtcdStoreOptions } from "../../src/store/etcd/etcd-store.js";
import { readSettings } from "../../src/store/etcd/settings.js";
import { SHORT_LEASES, SOME_FILES, scratchRepo } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { startCluster } from "./members.js";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** One cluster for all the tests of a file, which keep apart by their workspaces. */
export function sharedCluster(size = 1) {
  const cluster = {} as Cluster;
  beforeAll(async () => void Object.assign(cluster, await startCluster(size)));
  afterAll(() => cluster.stop?.());
  return cluster;
}

export async function ownCluster(...options: Parameters<typeof startCluster>) {
  const cluster = await startCluster(...options);
  onTestFinished(() => cluster.stop());
  return cluster;
}

export const newWorkspace = () => `w${randomUUID()}`;

export function openStore(url: string, options: Partial<EtcdStoreOptions> = {}) {
  const store = new EtcdStore({ ...readSettings(url, {}), migrate: (draft) => migrate(draft, Date.now()), ...options });
  onTestFinished(() => store.close());
  return store;
}

/** A server in a checkout of its own, as on another machine. */
export async function serverOn(url: string, args: string[] = [], env?: Record<string, string>) {
  const root = scratchRepo({ ...SOME_FILES, ...SHORT_LEASES });
  return { root, ...(await startServer(root, ["--store", url, ...args], env)) };
}
