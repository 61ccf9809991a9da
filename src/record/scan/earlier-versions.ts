/** The versions that files had before their last one, by which a person's rewind is known. Read once for a scan, if at all. */

import type { Weave } from "../../authorship/weave.js";
import { sameEntry } from "../../git/objects.js";
import { groupBy } from "../../maps.js";
import type { OpenRecord } from "../open-record.js";
import type { FileInfo, Superseded, TreeEntry } from "../storage/state.js";

/** Each version costs a read, so a long file gets fewer. */
const MOST_READ = { versions: 20, bytes: 4 * 1024 * 1024 };

export class EarlierVersions {
  readonly #record: OpenRecord;
  readonly #lines = new Map<string, Set<string>>();
  #byPath?: Map<string, Superseded[]>;

  constructor(record: OpenRecord) {
    this.#record = record;
  }

  /** The weave that the file had when it last was just as it is now. */
  weaveOf(path: string, head: TreeEntry | undefined, file: FileInfo): Weave | undefined {
    if (!this.#record.versions.has(file.blob)) return undefined;
    const same = this.#of(path).findLast((each) => sameEntry(each.head, head) && sameEntry(each.file, file));
    return same?.tallies.length ? this.#record.weaveOf(same) : undefined;
  }

  /** The lines that an agent had added in the latest of them. */
  linesOf(path: string, agent: string): Set<string> {
    const key = `${agent}\0${path}`;
    const lines = this.#lines.get(key) ?? this.#readLines(path, agent);
    this.#lines.set(key, lines);
    return lines;
  }

  #readLines(path: string, agent: string): Set<string> {
    const isAgent = ({ authors }: { authors: string[] }): boolean => authors.join() === agent;
    const versions = this.#of(path).filter(({ tallies }) => tallies.some(isAgent));
    const most = Math.min(MOST_READ.versions, Math.ceil(MOST_READ.bytes / (versions.at(-1)?.file?.size || 1)));
    const lines = versions.slice(-most).flatMap((each) => this.#record.weaveOf(each) ?? []);
    return new Set(lines.flatMap(({ text, added }) => (added && isAgent(added) ? text : [])));
  }

  #of(path: string): Superseded[] {
    this.#byPath ??= groupBy(this.#record.state.history(), (each) => each.path);
    return this.#byPath.get(path) ?? [];
  }
}
