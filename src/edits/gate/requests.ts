/** Turns what a tool will do to files into one request to the gate for each working tree. */
import { dirname } from "node:path";
import { ROOT_KEY } from "../../core/keys.js";
import { LIMITS } from "../../core/limits.js";
import { ignoredAmong } from "../../git/ignored.js";
import { headOf, type Repository, repositoryAround } from "../../git/repository.js";
import { statOf } from "../../workspace/stat.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Discard, Effect, Remove, Write } from "../shell/effects.js";
import { isWithin, type Place, type WorkspaceResolver } from "../workspace-resolver.js";
import type { Touch, TouchRequest } from "./commands.js";

export interface PlacedRequest {
  workspace: Workspace;
  request: TouchRequest;
}

interface Pending {
  file: string;
  touch: Touch;
}

export function writeRequests(effects: Effect[], places: WorkspaceResolver, env: NodeJS.ProcessEnv): PlacedRequest[] {
  const trees = new Map<string, { workspace: Workspace; pending: Map<string, Pending> }>();
  for (const effect of effects) {
    if (effect.kind !== "write" && effect.kind !== "remove" && effect.kind !== "discard") continue;
    for (const path of effect.kind === "discard" ? effect.paths : [effect.path]) {
      // A write goes through a link. Everything else acts on the link itself.
      const place = places.locate(path, { keepLink: effect.kind !== "write" });
      const touch = place && touchOf(effect, place);
      if (!touch) continue;
      const tree = trees.get(place.workspace.root) ?? { workspace: place.workspace, pending: new Map() };
      trees.set(place.workspace.root, tree);
      // The first touch of a file says whether what is there now gets replaced unseen.
      const id = `${touch.kind} ${touch.key}`;
      if (!tree.pending.has(id)) tree.pending.set(id, { file: place.file, touch });
    }
  }
  return [...trees.values()].map(({ workspace, pending }) => {
    const all = [...pending.values()];
    const unclaimed = neverClaimed(all, env);
    const touches = all.map(({ file, touch }): Touch => {
      return touch.kind === "claim" && unclaimed.has(file) ? { ...touch, kind: "check" } : touch;
    });
    const repository = repositoryAround(workspace.root);
    const base = repository && headOf(repository);
    return { workspace, request: { op: "write", touches, worktree: workspace.worktree, copy: workspace.copy, base } };
  });
}

/** For the files that one commit takes along, which are all in one working tree. */
export function commitRequest(files: string[], places: WorkspaceResolver): PlacedRequest | undefined {
  const placed = files.flatMap((file) => places.locate(file, { keepLink: true }) ?? []);
  const workspace = placed[0]?.workspace;
  const touches = placed.flatMap(({ target }): Touch[] =>
    target ? [{ key: target.key, path: target.path, kind: "check" }] : [],
  );
  return (
    workspace && { workspace, request: { op: "commit", touches, worktree: workspace.worktree, copy: workspace.copy } }
  );
}

function touchOf(effect: Write | Remove | Discard, { workspace, file, target }: Place): Touch | undefined {
  const deletes = effect.kind === "remove" && !effect.moved && target?.exists;
  const by = effect.kind === "discard" ? effect.command : deletes ? "deleting" : undefined;
  const { stateFolder } = workspace;
  const hitsStore = isWithin(stateFolder, file) || isWithin(file, stateFolder);
  if (effect.kind !== "write" && hitsStore && statOf(stateFolder)) {
    return { key: ROOT_KEY, path: `${ROOT_KEY}/`, kind: "wipe", by };
  }
  if (!target) return undefined;
  const { key, path, exists, isFolder } = target;
  if (effect.kind === "discard") return { key, path, kind: "discard", by };
  if (isFolder || (effect.kind === "remove" && !exists)) return { key, path, kind: "check", by };
  const modifiedAt = effect.kind === "write" && effect.whole ? statOf(file)?.mtimeMs : undefined;
  return { key, path, kind: "claim", by, replaces: modifiedAt && Math.floor(modifiedAt) };
}

/** The files that git ignores; or all of them, if there are more than one claim may have. */
function neverClaimed(pending: Pending[], env: NodeJS.ProcessEnv): Set<string> {
  const files = pending.filter(({ touch }) => touch.kind === "claim").map(({ file }) => file);
  if (files.length > LIMITS.pathsPerRequest) return new Set(files);
  const groups = new Map<string, { repository: Repository; members: string[] }>();
  for (const file of files) {
    const repository = repositoryAround(dirname(file));
    if (!repository) continue;
    const group = groups.get(repository.top) ?? { repository, members: [] };
    groups.set(repository.top, group);
    group.members.push(file);
  }
  return new Set(
    [...groups.values()].flatMap(({ repository, members }) => [...ignoredAmong(repository, members, env)]),
  );
}
