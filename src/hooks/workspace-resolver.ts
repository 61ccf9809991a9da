/** Finds the workspace of each path that is about to change. The path decides, wherever the agent stands. */
import { dirname } from "node:path";
import { codeOf } from "../core/errors.js";
import { type ResolvedPath, resolvePath } from "../workspace/paths.js";
import { isWithin, realPath, realPathKeepingLink, statOf } from "../workspace/stat.js";
import { findWorkspace, type Workspace } from "../workspace/workspace.js";

export class WorkspaceResolver {
  /** The workspace that `--root` or `KIWI_ROOT` names. */
  readonly #named: Workspace | undefined;
  readonly #byFolder = new Map<string, Workspace | undefined>();

  constructor(root: string | undefined) {
    this.#named = root ? findWorkspace({ root, lenient: true }) : undefined;
  }

  /** For events that name no path. */
  workspacesFor(folders: string[]): Workspace[] {
    const found = [this.#named, ...folders.map((folder) => this.workspaceAt(realPath(folder)))];
    return [...new Map(found.flatMap((each) => (each ? [[each.stateFolder, each] as const] : []))).values()];
  }

  /** `undefined` outside every workspace. */
  workspaceAt(folder: string): Workspace | undefined {
    if (!this.#byFolder.has(folder)) {
      const found = findWorkspace({ cwd: folder, lenient: true });
      const named = this.#named;
      // A linked worktree inside the named root is still a worktree of its own.
      const isNamed = named && isWithin(folder, named.root) && !(found.worktree && found.home === named.home);
      this.#byFolder.set(folder, isNamed ? named : found.foundBy === "fallback" ? undefined : found);
    }
    return this.#byFolder.get(folder);
  }

  /** `target` is missing for a path that cannot be claimed, such as one in `.git`. */
  locate(path: string, { keepLink }: { keepLink: boolean }): LocatedPath | undefined {
    const file = unlessBadInput(() => (keepLink ? realPathKeepingLink(path) : realPath(path)));
    const workspace = file && this.workspaceAt(statOf(file, { follow: false })?.isDirectory() ? file : dirname(file));
    if (!workspace) return undefined;
    return { workspace, file, target: unlessBadInput(() => resolvePath(workspace, file, { keepLink })) };
  }

  /** Each of these files that can be claimed, as its claim would name it. */
  targetsOf(files: string[], style: { keepLink: boolean }): ResolvedPath[] {
    return files.flatMap((file) => this.locate(file, style)?.target ?? []);
  }

  /** The path that a claim on this file would show. A link stands for itself. */
  claimPathOf(file: string): string | undefined {
    return this.locate(file, { keepLink: true })?.target?.path;
  }
}

export interface LocatedPath {
  workspace: Workspace;
  file: string;
  target: ResolvedPath | undefined;
}

function unlessBadInput<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === "bad_input") return undefined;
    throw error;
  }
}
