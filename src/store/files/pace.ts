/** After this many commits of one job each, the caller is taken to be alone until the next look. */
const LONE_STREAK = 8;
const LOOK_EVERY = 32;

/**
 * Chooses when to start a commit. Waiting for the end of the event loop's turn gathers the requests of many clients into
 * one, but only delays a client that is alone. So a lone one is served at once, with a wait now and then to see if it still is.
 */
export class Pace {
  #loneCommits = 0;

  schedule(commit: () => void): void {
    if (this.#loneCommits < LONE_STREAK || this.#loneCommits % LOOK_EVERY === 0) setImmediate(commit);
    else void Promise.resolve().then(commit);
  }

  noteCommit(jobs: number): void {
    this.#loneCommits = jobs === 1 ? this.#loneCommits + 1 : 0;
  }
}
