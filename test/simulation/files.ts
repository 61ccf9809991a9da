/** What has happened to each file as a whole since it last matched HEAD. */
import { isBalanced } from "./code.js";

export class FileHistory {
  /** Oldest first. A file that does not exist is `undefined`. */
  readonly versions: (string | undefined)[] = [];
  /** The time of its last change. */
  changedAt = 0;
  /** Everyone who has changed it, or may seem to have. */
  readonly writers = new Set<string>();
  /** Git left half a block in it, as after a conflict, so whoever edits it may complete or remove that half. */
  wasBroken = false;

  get text() {
    return this.versions.at(-1);
  }

  change(text: string | undefined, at: number) {
    this.versions.push(text);
    this.changedAt = at;
    this.wasBroken ||= !isBalanced(text);
  }

  matchesHead() {
    this.writers.clear();
    this.wasBroken = !isBalanced(this.text);
  }
}
