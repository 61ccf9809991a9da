import { Damaged, type Entry, type Listener, type View } from "../store.js";
import { Table } from "../table.js";
import type { Layout } from "./layout.js";
import { leaseFileNames } from "./lease-files.js";
import { Replica } from "./replica.js";

/** Keeps a replica up to date without the lock, and tells listeners what it reads. */
export class Reader {
  replica: Replica | undefined;
  readonly listeners = new Set<Listener>();
  readonly isResident: boolean;
  readonly #layout: Layout;

  constructor(layout: Layout, isResident: boolean) {
    this.#layout = layout;
    this.isResident = isResident;
  }

  /** The latest state. Throws `Damaged` when only a holder of the lock can tell what that is. */
  refresh(): View {
    if (this.replica?.catchUp(this.announce)) return this.replica.table;
    const loaded = this.load();
    if (this.holdsMoreThan(loaded)) {
      loaded?.close();
      throw new Damaged("the state folder was deleted or replaced");
    }
    if (!loaded && (this.isResident || leaseFileNames(this.#layout).length > 0))
      throw new Damaged("the journal is missing");
    this.adopt(loaded);
    return loaded?.table ?? new Table();
  }

  load(): Replica | undefined {
    return Replica.load(this.#layout, this.isResident);
  }

  /** Whether this process remembers claims that `loaded` may lack. */
  holdsMoreThan(loaded: Replica | undefined): boolean {
    const own = this.replica;
    if (!own || !this.isResident) return false;
    return loaded?.generation !== own.generation || loaded.nextSeq < own.nextSeq;
  }

  adopt(replica: Replica | undefined): void {
    const previous = this.replica;
    this.replica = replica;
    if (previous !== replica) this.announce("gap");
    previous?.close();
  }

  readonly announce = (entry: Entry | "gap"): void => {
    for (const listener of this.listeners) listener(entry);
  };
}
