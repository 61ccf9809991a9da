/** What agents and the person do. Each move makes one tool call. */
import type { Tool } from "../../src/hooks/events.js";
import {
  block,
  type Call,
  command,
  create,
  discard,
  edit,
  formatFiles,
  git,
  kiwi,
  reword,
  type Scene,
  shellWrite,
  target,
  write,
} from "./calls.js";
import { format } from "./code.js";
import { FILES, MOVABLE } from "./project.js";

interface Move {
  /** How often it is made. */
  weight: number;
  /** Otherwise only agents make it. */
  byPerson?: "too" | "only";
  call(scene: Scene): Call | undefined;
}

export const MOVES: Record<string, Move> = {
  insert: {
    weight: 24,
    byPerson: "too",
    call(scene) {
      const { path, first } = target(scene);
      if (!first) return create(scene);
      const lines = `${block(scene)}\n`;
      return edit(scene, path, first, scene.random.oneIn(3) ? lines + first : first + lines);
    },
  },
  change: {
    weight: 7,
    byPerson: "too",
    call(scene) {
      const { path, whole } = target(scene);
      return whole ? edit(scene, path, whole, scene.random.below(3) > 0 ? `${block(scene)}\n` : "") : undefined;
    },
  },
  reword: { weight: 4, call: (scene) => reword(scene)?.call },
  correct: {
    weight: 16,
    byPerson: "only",
    call(scene) {
      const { call, word } = reword(scene) ?? {};
      return call && { ...call, corrects: word };
    },
  },
  rewind: {
    weight: 8,
    byPerson: "only",
    call(scene) {
      const { path } = target(scene);
      const earlier = scene.random.pick(scene.versions(path).slice(-4, -1));
      return earlier === undefined ? undefined : write(scene, path, earlier);
    },
  },
  "format on save": {
    weight: 12,
    byPerson: "only",
    call(scene) {
      const { path, text } = target(scene);
      return { ...write(scene, path, format(text)), formats: true };
    },
  },
  read: {
    weight: 6,
    byPerson: "too",
    call(scene) {
      const { path } = target(scene);
      const run = () => scene.memory.set(path, scene.project.read(scene.copy, path) ?? "");
      const tool: Tool = scene.random.oneIn(2) ? { kind: "read", path } : { kind: "shell", command: `cat ${path}` };
      return { tool, run, reach: [] };
    },
  },
  rewrite: {
    weight: 6,
    byPerson: "too",
    call(scene) {
      const { path, text } = target(scene);
      return write(scene, path, `${scene.memory.get(path) ?? text}${block(scene)}\n`);
    },
  },
  create: { weight: 3, byPerson: "too", call: create },
  command: {
    weight: 7,
    call(scene) {
      const { path, text } = shellWrite(scene);
      return command(scene, text, { names: [path], types: true });
    },
  },
  script: {
    weight: 5,
    call: (scene) => command(scene, scene.project.asScript(shellWrite(scene).text), { types: true }),
  },
  test: { weight: 3, call: (scene) => command(scene, scene.project.asScript(":")) },
  format: {
    weight: 2,
    call(scene) {
      const path = scene.random.pick([".", target(scene).path]);
      const names = path === "." ? FILES : [path];
      return command(scene, `prettier --write ${path}`, { names, formats: true, run: () => formatFiles(scene, names) });
    },
  },
  move: {
    weight: 1,
    call(scene) {
      const names = scene.random.pick([MOVABLE, MOVABLE.toReversed()]);
      return command(scene, `mv ${names.join(" ")}`, { names, moves: names[0] });
    },
  },
  discard: {
    weight: 4,
    byPerson: "too",
    call(scene) {
      const { text, names } = discard(scene);
      return scene.random.oneIn(4) ? command(scene, scene.project.asScript(text)) : command(scene, text, { names });
    },
  },
  stash: { weight: 2, call: (scene) => git(scene, scene.random.pick(["git stash -q", "git stash -qu"])) },
  // After a conflict, the markers stay in the file and the index is reset.
  unstash: { weight: 3, call: (scene) => git(scene, "git stash pop -q || git reset -q") },
  "drop a stash": { weight: 1, call: (scene) => git(scene, "git stash drop -q", { names: [] }) },
  switch: {
    weight: 2,
    byPerson: "too",
    call: (scene) => git(scene, `git switch -q ${scene.random.pick(scene.copy.branches)}`),
  },
  merge: {
    weight: 1,
    call(scene) {
      const branch = scene.random.pick(scene.project.copies.flatMap(({ branches }) => branches));
      return git(scene, `git merge -q -X theirs ${branch} || git merge --abort`);
    },
  },
  reset: {
    weight: 1,
    call: (scene) => git(scene, `git reset -q --${scene.random.pick(["soft", "mixed", "hard"])} HEAD~1`),
  },
  "git commit": {
    weight: 4,
    byPerson: "too",
    call(scene) {
      const text = scene.random.pick([
        "git add -A && git commit -qm work",
        "git commit -qam work",
        "git commit -qa --amend -m work",
        `git add ${target(scene).path} && git commit -qm work`,
      ]);
      return git(scene, text, { names: [], commits: "with git" });
    },
  },
  "kiwi commit": {
    weight: 14,
    call(scene) {
      if (scene.hasKiwi) return kiwi(scene, `kiwi commit -m work${scene.random.oneIn(3) ? "" : " --uncertain skip"}`);
      // The best that git offers is to commit only the files that one has changed.
      const paths = scene.own().paths.join(" ");
      return paths
        ? git(scene, `git add ${paths} && git commit -qm work ${paths}`, { commits: "with git" })
        : undefined;
    },
  },
  // Only the scripts of `shipping.ts` have these three.
  branch: {
    weight: 0,
    call: (scene) => kiwi(scene, `kiwi commit --branch for-${scene.name.replace(/\W/g, "-")} -m work`),
  },
  pull: {
    weight: 0,
    call(scene) {
      const branches = scene.project.shell(
        scene.copy,
        "git branch --format='%(refname:short)' --list 'for-*' main side",
      ).output;
      return kiwi(scene, `kiwi pull . ${scene.random.pick(branches.trim().split("\n"))}`);
    },
  },
  try: { weight: 0, call: (scene) => kiwi(scene, "kiwi try -- cat a.ts") },
  undo: {
    weight: 5,
    call(scene) {
      if (scene.hasKiwi) return kiwi(scene, "kiwi undo --uncertain skip");
      const { words, paths } = scene.own();
      return paths[0] ? command(scene, `sed -i -E '/\\b(${words.join("|")})\\b/d' ${paths.join(" ")}`) : undefined;
    },
  },
  restore: {
    weight: 10,
    byPerson: "too",
    call(scene) {
      const path = scene.random.pick(scene.damaged());
      return path && scene.hasKiwi ? kiwi(scene, `kiwi restore ${path}`) : undefined;
    },
  },
};
