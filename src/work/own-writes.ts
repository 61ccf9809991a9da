/** Gives the record what `kiwi run` and `kiwi mv` write, as a hook does for an agent's tool call. */
import { dirname } from "node:path";
import { messageOf } from "../core/errors.js";
import type { Move } from "../core/model.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { noteMoves } from "../record/moves.js";
import { pathIn } from "../record/paths.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import type { ForeseenWrite } from "../sessions/calls.js";
import type { ResolvedPath } from "../workspace/paths.js";
import { ownProcess } from "../workspace/processes.js";
import { authorOf } from "./selection.js";

export interface Writing {
  actor: string;
  /** The record never stops a write, so its faults are only told. */
  warn(problem: string): void;
}

/** Keeps the files as they are. Until the function that it returns is called, what changes in `paths` is the actor's. */
export function beginRun(run: Writing & { cwd: string; paths: ResolvedPath[] }): () => void {
  const { cwd, paths } = run;
  const calls = new Calls();
  calls.foresee(repositoryAround(cwd));
  for (const path of paths) {
    const repository = repositoryAround(path.isFolder ? path.file : dirname(path.file));
    if (repository) calls.foresee(repository, { path: pathIn(repository, path.file, path.isFolder), how: "write" });
  }
  return calls.open(run, { isCommand: true });
}

/** The same for files that are about to be moved, and which keep their authors. Say at the end whether they were. */
export function beginMoves(
  writing: Writing,
  moves: { from: ResolvedPath; to: ResolvedPath }[],
): (wereMade: boolean) => void {
  const calls = new Calls();
  const made = new Map<string, { repository: Repository; moves: Move[] }>();
  for (const { from, to } of moves) {
    const [source, target] = [from, to].map(({ file }) => repositoryAround(dirname(file)));
    const left = source && pathIn(source, from.file, from.isFolder);
    const reached = target && pathIn(target, to.file, from.isFolder);
    const staysInside = source && left && reached && source.top === target?.top;
    if (left) calls.foresee(source, { path: left, how: "remove" });
    if (reached) calls.foresee(target, { path: reached, how: "write", from: staysInside ? left : undefined });
    if (!staysInside) continue;
    if (!made.has(source.top)) made.set(source.top, { repository: source, moves: [] });
    made.get(source.top)?.moves.push({ from: left, to: reached });
  }
  const close = calls.open(writing, { isCommand: false });
  return (wereMade) => {
    close();
    for (const { repository, moves } of wereMade ? made.values() : []) {
      orWarn(writing, () => noteMoves(repository, writing.actor, moves));
    }
  };
}

/** One call in the record of each repository that is reached, since a submodule has its own. */
class Calls {
  readonly #byTop = new Map<string, { repository: Repository; foreseen: ForeseenWrite[] }>();

  foresee(repository: Repository | undefined, ...writes: ForeseenWrite[]): void {
    if (!repository) return;
    if (!this.#byTop.has(repository.top)) this.#byTop.set(repository.top, { repository, foreseen: [] });
    this.#byTop.get(repository.top)?.foreseen.push(...writes);
  }

  open(writing: Writing, { isCommand }: { isCommand: boolean }): () => void {
    const call = { actor: authorOf(writing.actor), id: crypto.randomUUID() };
    const own = ownProcess();
    // Opening and closing meet the same problem, as in a sandbox.
    const told = new Set<string>();
    const warn = (problem: string): void => {
      if (!told.has(problem)) writing.warn(problem);
      told.add(problem);
    };
    const inEach = (work: (record: ChangeRecord, foreseen: ForeseenWrite[]) => void): void => {
      for (const { repository, foreseen } of this.#byTop.values()) {
        orWarn({ warn }, () =>
          withRecord(repository, (record) => {
            work(record, foreseen);
            record.problems.forEach(warn);
          }),
        );
      }
    };
    inEach((record, foreseen) => {
      record.scan(isCommand ? undefined : foreseen.map(({ path }) => path));
      record.open({ ...call, isCommand, foreseen, process: own });
    });
    return () => inEach((record) => record.close([call], { seen: true }));
  }
}

function orWarn({ warn }: Pick<Writing, "warn">, work: () => void): void {
  try {
    work();
  } catch (error) {
    warn(`the record of changes failed: ${messageOf(error)}`);
  }
}
