/** Others' uncommitted work in a copy as a commit begins, and whether the commit's hooks have staged any of it. */
import fs from "node:fs";
import { join } from "node:path";
import { bestEffort } from "../../attempt.js";
import { OUTSIDE } from "../../core/actors.js";
import { unreportedAmong } from "../../git/add.js";
import type { Difference } from "../../git/differences.js";
import { SUBMODULE } from "../../git/objects.js";
import { gitBytes } from "../../git/run.js";
import type { Change, Share } from "../../record/shares.js";
import type { Selection } from "../selection.js";
import { writeBlobs } from "../share-tree.js";
import { partsOf } from "../text-diff.js";
import type { CommitContext } from "./context.js";

export class OthersWork {
  readonly #context: CommitContext;
  readonly #selection: Selection;
  readonly #authors = new Map<string, string[]>();
  /** The files in which the author has changes too: with only those, and with everyone's. */
  readonly #shared = new Map<string, { share: Share; working: Buffer | undefined }>();

  constructor(context: CommitContext, selection: Selection, changes: Change[], shares: Share[]) {
    this.#context = context;
    this.#selection = selection;
    this.#add(changes.filter((change) => !selection.picks(change)));
    for (const share of shares) {
      if (this.#authors.has(share.path)) this.#shared.set(share.path, { share, working: this.#read(share.path) });
    }
  }

  authorsOf(path: string): string[] {
    return this.#authors.get(path) ?? [];
  }

  /** The blob of a shared file with everyone's changes. */
  workingBlob(path: string): string | undefined {
    const { share, working } = this.#shared.get(path) ?? {};
    return share && working && this.#blobOf(share, working);
  }

  /**
   * Those of the hooks' changes to the commit that contain another's work, with its authors. `latest` are the changes in
   * those files now: an agent may have finished an edit meanwhile.
   */
  stagedIn(byHooks: Difference[], latest: Change[]): { path: string; authors: string[] }[] {
    const isAgent = (actor: string): boolean => actor !== OUTSIDE && !this.#selection.owns(actor);
    this.#add(latest.filter((change) => change.authors.some(isAgent) && !this.#selection.picks(change)));
    // Staging a file clears its skip-worktree flag in the hooks' index, so the real index is asked.
    const unreported = unreportedAmong(
      this.#context.top,
      byHooks.map(({ path }) => path),
      this.#context.options,
    );
    return byHooks.flatMap((difference) => {
      const { path, before, after } = difference;
      // The record knows neither submodules nor names that are not UTF-8, so nothing shows them to be the author's.
      const isUnknown = before?.mode === SUBMODULE || after?.mode === SUBMODULE || path.includes("\ufffd");
      const authors = this.#authors.get(path) ?? (isUnknown || unreported.has(path) ? [OUTSIDE] : undefined);
      return authors && !this.#isOnlyReformatted(difference) ? { path, authors } : [];
    });
  }

  /**
   * lint-staged sets the unstaged lines of a file aside, formats the rest and stages that. A formatter changes lines
   * beyond recognition, but hardly their words: so the others' lines must all be unstaged still, or else none of
   * their words may have come along.
   */
  #isOnlyReformatted({ path, before, after }: Difference): boolean {
    const { share, working } = this.#shared.get(path) ?? {};
    if (!share?.after || !working || !after || after.mode !== before?.mode) return false;
    const now = this.#read(path);
    if (!now || this.#blobOf(share, now) === after.blob) return false;
    const { top, options } = this.#context;
    const staged = gitBytes(top, ["cat-file", "--filters", `--path=${path}`, after.blob], options);
    if (lineChanges(staged, now) === lineChanges(share.after.content, working)) return true;
    const byOthers = wordChanges(share.after.content, working);
    const byHooks = wordChanges(share.after.content, staged);
    return byOthers.size > 0 && [...byOthers].every(([word, count]) => count * (byHooks.get(word) ?? 0) <= 0);
  }

  #add(changes: Change[]): void {
    for (const { path, authors } of changes) {
      const others = authors.filter((actor) => !this.#selection.owns(actor));
      this.#authors.set(path, [...new Set([...(this.#authors.get(path) ?? []), ...others])]);
    }
  }

  #blobOf(share: Share, content: Buffer): string | undefined {
    return writeBlobs(this.#context, [{ ...share, after: { mode: "100644", content } }])[0];
  }

  #read(path: string): Buffer | undefined {
    return bestEffort(() => fs.readFileSync(join(this.#context.top, path)));
  }
}

/** The lines that went and came, without their numbers. */
function lineChanges(from: Buffer, to: Buffer): string {
  const parts = partsOf(from.toString("latin1"), to.toString("latin1"));
  return JSON.stringify(
    parts.flatMap(({ removed, added }) => (removed.length + added.length > 0 ? [[removed, added]] : [])),
  );
}

/** How many times more, or fewer, each word occurs. Letter case is ignored. */
function wordChanges(from: Buffer, to: Buffer): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [content, step] of [[from, -1] as const, [to, 1] as const]) {
    const text = content.toString().toLowerCase();
    for (const [word] of text.matchAll(/[\p{L}\p{N}]+/gu)) counts.set(word, (counts.get(word) ?? 0) + step);
  }
  return new Map([...counts].filter(([, count]) => count !== 0));
}

/** The changes that stay uncommitted once the selected ones in these files are committed. */
export function leftAfter(changes: Change[], { picks }: Selection, files: { path: string }[]): Change[] {
  const taken = new Set(files.map(({ path }) => path));
  return changes.filter((change) => !taken.has(change.path) || !picks(change));
}
