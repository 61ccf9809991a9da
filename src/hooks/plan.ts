/** Sorts what a tool is foreseen to do by the working copy that it happens in. The path decides, wherever the agent stands. */
import { basename, dirname, resolve } from "node:path";
import { ROOT_KEY } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import { ignoredAmong } from "../git/ignored.js";
import { type Repository, repositoryAround, worktreesOf } from "../git/repository.js";
import { submodulesOf, submodulesWithWork } from "../git/submodules.js";
import { pathIn } from "../record/paths.js";
import type { ForeseenWrite } from "../sessions/calls.js";
import type { Effect } from "../shell/effects.js";
import { isWithin, realPath, realPathKeepingLink, statOf } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";
import type { HookCall, Tool } from "./events.js";
import type { Touch } from "./gate.js";
import { cellWrite } from "./notebook.js";
import { patchEffects } from "./patch.js";
import type { LocatedPath, WorkspaceResolver } from "./workspace-resolver.js";

/** One effect on one file or folder. Its path is from the copy's top; that of the top itself is empty. */
export interface Step {
  effect: Effect;
  path: string;
}

/** What a tool will do in one copy. Outside git there is no repository, and so no record. */
export interface Plan {
  workspace: Workspace;
  repository: Repository | undefined;
  steps: Step[];
  /** For the store, by their paths in the workspace. */
  touches: Touch[];
}

export async function effectsOf(
  tool: Tool,
  { cwd, env }: HookCall,
  readsScript: (path: string) => boolean,
): Promise<Effect[]> {
  switch (tool.kind) {
    case "edit": {
      if (tool.cell) return [cellWrite(resolve(cwd, tool.path), tool.cell)];
      const edit = tool.replacements && { replacements: tool.replacements };
      return [{ kind: "write", path: resolve(cwd, tool.path), whole: false, edit }];
    }
    case "write": {
      const edit = tool.content === undefined ? undefined : { content: tool.content };
      return [{ kind: "write", path: resolve(cwd, tool.path), whole: true, edit }];
    }
    case "remove":
      return [{ kind: "remove", path: resolve(cwd, tool.path) }];
    case "patch":
      return patchEffects(tool.text, cwd);
    case "shell": {
      // A hook's time is mostly start-up, so the parser loads only when it is needed.
      const { shellEffects } = await import("../shell/walk.js");
      return shellEffects(tool.command, {
        cwd: resolve(cwd, tool.folder ?? ""),
        env,
        dialect: tool.dialect,
        readsScript,
      });
    }
    default:
      return [];
  }
}

export class Planner {
  readonly #workspaces: WorkspaceResolver;
  readonly #plans = new Map<string, Plan>();
  readonly #repositories = new Map<string, Repository | undefined>();
  /** The file on disk behind each touch that would claim it. */
  readonly #claimed = new Map<Touch, string>();
  readonly #touched = new Set<string>();

  constructor(workspaces: WorkspaceResolver) {
    this.#workspaces = workspaces;
  }

  add(effect: Effect): void {
    if ("top" in effect) this.include(effect.top)?.steps.push({ effect, path: "" });
    for (const path of "paths" in effect ? effect.paths : "path" in effect ? [effect.path] : []) {
      // A write goes through a link. Everything else acts on the link itself.
      const located = this.#workspaces.locate(path, { keepLink: effect.kind !== "write" && effect.kind !== "format" });
      if (located) this.#addAt(effect, located);
    }
  }

  /** A command may write anything in the copy that it runs in, in its submodules, and in any other worktree that it names. */
  addCommand(text: string, folder: string): void {
    const repository = this.include(folder)?.repository;
    for (const { top, missing } of repository ? worktreesOf(repository) : []) {
      if (!missing && text.split(/[\s/\\'"=;&|()]/).includes(basename(top))) this.include(top);
    }
    if (repository) this.#includeSubmodules(repository.top);
  }

  /** Only those with work to lose, since each costs a scan before and after the command. */
  #includeSubmodules(top: string): void {
    for (const inner of submodulesWithWork(top)) {
      this.include(inner);
      this.#includeSubmodules(inner);
    }
  }

  include(folder: string): Plan | undefined {
    const real = realPath(folder);
    const workspace = this.#workspaces.workspaceAt(real);
    return workspace && this.#planFor(workspace, real);
  }

  finish(env: NodeJS.ProcessEnv): Plan[] {
    for (const { repository, touches } of this.#plans.values()) {
      const claims = touches.filter(({ kind }) => kind === "claim");
      const isTooMany = claims.length > LIMITS.pathsPerRequest;
      const files = claims.map((touch) => this.#claimed.get(touch) as string);
      const ignored = repository && !isTooMany && files.length > 0 ? ignoredAmong(repository, files, env) : undefined;
      for (const touch of claims) {
        if (isTooMany || ignored?.has(this.#claimed.get(touch) as string)) touch.kind = "check";
      }
    }
    return [...this.#plans.values()];
  }

  #addAt(effect: Effect, located: LocatedPath): void {
    const { workspace, file, target } = located;
    const isFolder = target?.isFolder === true;
    const plan = this.#planFor(workspace, isFolder ? file : dirname(file));
    const { repository } = plan;
    const removes = effect.kind === "remove" || effect.kind === "discard";
    const hitsStore = isWithin(workspace.stateFolder, file) || isWithin(file, workspace.stateFolder);
    if (removes && hitsStore && statOf(workspace.stateFolder)) this.#touch(plan, `${ROOT_KEY}/`, "wipe", file);
    if (!target) return;
    this.#touch(plan, target.path, touchKindOf(effect, target), file);
    if (!repository) return;
    plan.steps.push({ effect, path: pathIn(repository, file, isFolder) });
    if (!removes || !isFolder) return;
    const worktrees = worktreesOf(repository).flatMap(({ top, missing }) => (missing ? [] : top));
    for (const top of [...worktrees, ...submodulesOf(repository.top)]) {
      const inner = top !== file && isWithin(top, file) && this.#workspaces.locate(top, { keepLink: true });
      if (inner) this.#addAt(effect, inner);
    }
  }

  #touch(plan: Plan, path: string, kind: Touch["kind"], file: string): void {
    const id = `${kind} ${file}`;
    if (this.#touched.has(id)) return;
    this.#touched.add(id);
    const touch = { path, kind };
    plan.touches.push(touch);
    if (kind === "claim") this.#claimed.set(touch, file);
  }

  #planFor(workspace: Workspace, folder: string): Plan {
    if (!this.#repositories.has(folder)) this.#repositories.set(folder, repositoryAround(folder));
    const repository = this.#repositories.get(folder);
    const id = `${workspace.root}\n${repository?.top}`;
    const plan = this.#plans.get(id) ?? { workspace, repository, steps: [], touches: [] };
    this.#plans.set(id, plan);
    return plan;
  }
}

function touchKindOf({ kind }: Effect, { isFolder, exists }: { isFolder: boolean; exists: boolean }): Touch["kind"] {
  if (kind === "discard" || kind === "commit") return kind;
  if (kind === "move-head") return "discard";
  return isFolder || (kind !== "write" && !exists) ? "check" : "claim";
}

/** What the record is to expect. */
export function foreseenWrites({ repository, steps }: Plan): ForeseenWrite[] {
  return steps.flatMap(({ effect, path }): ForeseenWrite | [] => {
    switch (effect.kind) {
      case "write": {
        const source = effect.from && realPathKeepingLink(effect.from);
        const from = source && repository && isWithin(source, repository.top) ? pathIn(repository, source) : undefined;
        return { path, how: effect.whole ? "write" : "edit", edit: effect.edit, from, copies: effect.copies };
      }
      case "remove":
        return { path, how: "remove" };
      case "format":
        return { path, how: "write" };
      case "discard":
        return { path, how: effect.stash ? "stash" : "discard" };
      case "move-head":
        return path === "" ? [] : { path, how: "git" };
      case "take-stash":
        return { path, how: "git" };
      default:
        return [];
    }
  });
}
