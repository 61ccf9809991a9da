import { migrated } from "../batch.js";
import { Damaged, Listeners, type Migrate, type View } from "../store.js";
import { Table } from "../table.js";
import type { Layout } from "./layout.js";
import { leaseFileNames } from "./lease-files.js";
import { Replica } from "./replica.js";

/** Keeps a replica up to date without the lock, and tells listeners what it reads. */
export class Reader {
  replica: Replica | undefined;
  readonly listeners = new Listeners();
  readonly isResident: boolean;
  readonly #layout: Layout;
  readonly #migrate: Migrate;

  constructor(layout: Layout, isResident: boolean, migrate: Migrate) {
    this.#migrate = migrate;
    this.#layout = layout;
    this.isResident = isResident;
  }

  /** The latest state, in the present format. */
  view(): View {
    this.refresh();
    const { replica } = this;
    return replica?.needsMigration ? migrated(replica.table, this.#migrate) : (replica?.table ?? new Table());
  }

  /** Throws `Damaged` when only a holder of the lock can tell what the latest state is. */
  refresh(): void {
    if (this.replica?.catchUp(this.listeners.announce)) return;
    const loaded = this.load();
    if (this.knowsMoreThan(loaded)) {
      loaded?.close();
      throw new Damaged("the state folder was deleted or replaced");
    }
    if (!loaded && (this.isResident || leaseFileNames(this.#layout).length > 0))
      throw new Damaged("the journal is missing");
    if (!loaded) this.#layout.checkRoot();
    this.adopt(loaded);
  }

  load(): Replica | undefined {
    return Replica.load(this.#layout, this.isResident);
  }

  /** Whether this process remembers claims that `loaded` may lack. */
  knowsMoreThan(loaded: Replica | undefined): boolean {
    const own = this.replica;
    if (!own || !this.isResident) return false;
    return loaded?.generation !== own.generation || loaded.nextSeq < own.nextSeq;
  }

  adopt(replica: Replica | undefined): void {
    const previous = this.replica;
    this.replica = replica;
    if (previous !== replica) this.listeners.announce("gap");
    previous?.close();
  }
}
