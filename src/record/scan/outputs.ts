/**
 * A file that changed during two runs of one command, and at no other time, is that command's output. Its lines are then
 * certainly those of the agents that ran it, and no person's save. Writing the same content again counts as a change.
 *
 * An entry says how the command left the file. If the next run finds it otherwise, it has changed at another time, so
 * other writes need not look at this table.
 */
import { parseJson } from "../../attempt.js";
import { type Stamp, stampsOf, type Weave } from "../../authorship/weave.js";
import { digest } from "../../digest.js";
import type { Evidence } from "../evidence.js";
import type { OpenRecord } from "../open-record.js";
import type { Sighting } from "./follow.js";

const FILE = "outputs";
const MOST_FILES = 2000;

interface Run {
  /** A digest of its text. */
  command: string;
  actor: string;
  since: number;
}

interface Entry {
  /** The first run of each command that was running at every change. */
  runs: Run[];
  /** The blobs of the file after its last change, and of HEAD's file then. One that is absent is an empty id. */
  blobs: [file: string, head: string];
}

type Seen = Pick<Sighting, "path" | "before" | "head" | "file">;

/** The runs that show a file to be a command's output. */
export interface Proof {
  first: Run;
  latest: Run;
}

/** The table, for one scan. It is read only if a command has made a change that nobody foresaw. */
export class Outputs {
  readonly #record: OpenRecord;
  readonly #evidence: Evidence;
  #entries?: Map<string, Entry>;
  #isChanged = false;

  constructor(record: OpenRecord, evidence: Evidence) {
    this.#record = record;
    this.#evidence = evidence;
  }

  /** Whether a file whose last writer is uncertain, and which has the same content as before, was written again during a command. */
  isRewritten({ path, before, file }: Seen): boolean {
    const isUncertain = before !== undefined && before.by.length > 1;
    return isUncertain && this.#runsAt(path).some(({ since }) => (file.stats?.mtimeMs ?? 0) > since);
  }

  /** Notes that a file has changed. Gives the proof if that makes it a command's output. */
  noteChange({ path, before, head, file }: Seen): Proof | undefined {
    const running = this.#runsAt(path);
    if (running.length === 0) return undefined;
    const entries = this.#all();
    const known = entries.get(path);
    const found = (before ? before.file : head)?.blob ?? "";
    const isSame = (a: Run, b: Run): boolean => a.command === b.command;
    const again = known?.blobs.includes(found) ? known.runs.filter((run) => running.some((r) => isSame(r, run))) : [];
    const runs = again.length > 0 || before ? again : running;
    this.#isChanged ||= entries.delete(path) || runs.length > 0;
    if (runs.length > 0) entries.set(path, { runs, blobs: [file.info?.blob ?? "", head?.blob ?? ""] });

    const [first] = runs;
    const [latest, rival] = running.filter((run) => first && isSame(run, first));
    return first && latest && runs.length === 1 && !rival && latest.since > first.since ? { first, latest } : undefined;
  }

  save(): void {
    if (this.#isChanged) this.#record.folder.write(FILE, JSON.stringify([...this.#all()].slice(-MOST_FILES)));
  }

  #runsAt(path: string): Run[] {
    return this.#evidence
      .commandsBehind(path)
      .map(({ command, actor, since, id }) => ({ command: digest(command ?? `${id} ${since}`), actor, since }));
  }

  #all(): Map<string, Entry> {
    if (this.#entries) return this.#entries;
    const stored = parseJson<[string, Entry][]>(this.#record.folder.read(FILE)?.toString());
    const isSound = (row: [string, Entry]): boolean => Array.isArray(row?.[1]?.runs) && Array.isArray(row[1].blobs);
    this.#entries = new Map(Array.isArray(stored) ? stored.filter(isSound) : []);
    return this.#entries;
  }
}

/** The weave with each uncertain line given to the agent during whose run it was written. */
export function asOutput(weave: Weave, { first, latest }: Proof): Weave {
  const certain = new Map<Stamp | undefined, Stamp>();
  for (const stamp of stampsOf(weave)) {
    const { actor } = stamp.at >= latest.since ? latest : first;
    const isTheirs = stamp.at >= first.since && stamp.authors.includes(actor);
    certain.set(stamp, isTheirs ? { ...stamp, authors: [actor] } : stamp);
  }
  return weave.map(({ text, added, removed }) => ({ text, added: certain.get(added), removed: certain.get(removed) }));
}
