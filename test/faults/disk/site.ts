import fs from "node:fs";
import { expect } from "vitest";
import { localBackend } from "../../../src/client/backend.js";
import { Client } from "../../../src/client/client.js";
import { Engine } from "../../../src/client/engine.js";
import type { FileStoreOptions } from "../../../src/store/files/file-store.js";
import { Layout } from "../../../src/store/files/layout.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { leaseFiles, scratch } from "../../support/scratch.js";
import { capture, type Image, restore } from "./image.js";

/** The holder of each path. */
export type Holders = Record<string, string>;

export type StoreMode = Pick<FileStoreOptions, "resident" | "durable">;

/** A workspace whose state folder is broken and put back again and again. */
export class Site {
  readonly root = scratch({ a: "", b: "", c: "", kept: "", later: "", padding: "" });
  readonly workspace = findWorkspace({ root: this.root });
  readonly folder = this.workspace.stateFolder;
  readonly layout = new Layout(this.folder);

  open(actor: string, mode: StoreMode = {}) {
    const { workspace } = this;
    return new Client(localBackend(Engine.onFiles(workspace, mode), workspace), { workspace, caller: { actor } });
  }

  /** As one command would. */
  async as<T>(actor: string, action: (claims: Client) => Promise<T>, mode?: StoreMode) {
    const claims = this.open(actor, mode);
    try {
      return await action(claims);
    } finally {
      await claims.close();
    }
  }

  capture() {
    return capture(this.folder);
  }

  restore(image: Image) {
    restore(this.folder, image);
    this.ageLock();
  }

  /** Spares the next writer the wait for a lock that was left behind. */
  ageLock() {
    if (fs.existsSync(this.layout.lock)) fs.utimesSync(this.layout.lock, 1, 1);
  }

  segments() {
    return fs.readdirSync(this.layout.journal).sort();
  }

  async holders(mode?: StoreMode): Promise<Holders> {
    const claims = await this.as("reader", (claims) => claims.list(), mode);
    return Object.fromEntries(claims.map((claim) => [claim.path, claim.claimed_by]));
  }

  filed(): Holders {
    return Object.fromEntries(Object.values(leaseFiles(this.root)).map((lease) => [lease.path, lease.claimed_by]));
  }

  /**
   * The next command must work, change nothing else, and leave the lease files right. After a power cut it may also
   * bring back the `interrupted` change, whole, from lease files that outlived their entry.
   */
  async expectToCarryOn(holders: Holders, context: string, interrupted?: Holders) {
    this.ageLock();
    await this.as("next", (claims) => claims.claim("later"));
    const allowed = [holders, interrupted ?? holders].map((each) => ({ ...each, later: "next" }));
    expect(await this.holders(), context).toBeOneOf(allowed);
    if (!interrupted) expect(this.filed(), `lease files, ${context}`).toEqual(allowed[0]);
  }
}
