/** What agents and the person do. Each move makes one tool call from the files as its actor knows them. */
import type { Tool } from "../../src/edits/events.js";
import type { Chance } from "../faults/chance.js";
import { format, newBlock, newStatement, statementsOf, wordsIn } from "./code.js";
import { type Copy, FILES, MOVABLE, type Project, TRACKED } from "./project.js";

export interface Scene {
  project: Project;
  copy: Copy;
  random: Chance;
  usesPatches?: boolean;
  /** The only file to choose, in a script that is written by hand. */
  path?: string;
  /** A word that has never been written before. */
  newWord(): string;
  /** Runs a command as the actor, whom git's hooks can recognise. */
  shell(command: string): void;
  /** What a file has held, oldest first. */
  versions(path: string): (string | undefined)[];
  isCommitted(word: string): boolean;
  /** Each file as the actor last read or wrote it. */
  memory: Map<string, string>;
  /** The actor's uncommitted lines, and the files that they are in. */
  own(): { words: string[]; paths: string[] };
  /** The files from which others have taken the actor's lines. */
  damaged(): string[];
  /** False when the same script is played with no kiwi. */
  hasKiwi: boolean;
}

export interface Call {
  tool: Tool;
  /** A kiwi command is given as its text. */
  run: string | (() => void);
  /** The files that it could change. */
  reach: string[];
  /** The files that a command's text says it will write. */
  names?: string[];
  types?: boolean;
  quotes?: string;
  corrects?: string;
  formats?: boolean;
  restores?: boolean;
  onlyAdds?: boolean;
  moves?: string;
  runsGit?: boolean;
  commits?: "with git" | "with kiwi";
}

function command({ shell }: Scene, text: string, facts: Partial<Call> = {}): Call {
  return { tool: { kind: "shell", command: text }, run: () => shell(text), reach: FILES, ...facts };
}

const git = (scene: Scene, text: string, facts: Partial<Call> = {}) =>
  command(scene, text, { runsGit: true, names: FILES, ...facts });

const kiwi = (scene: Scene, text: string) => command(scene, text, { run: text });

const block = ({ random, newWord }: Scene) => newBlock(random, newWord);

/** A file, and one statement that it holds only once. */
function target({ project, copy, random, path: only }: Scene, suits = (_statement: string) => true) {
  const path = only ?? random.pick(FILES.filter((each) => project.read(copy, each) !== undefined)) ?? FILES[0];
  const text = project.read(copy, path) ?? "";
  const statements = statementsOf(text).filter(
    ({ first, whole }) => text.split(first.trim()).length === 2 && suits(whole),
  );
  return { path, text, ...random.pick(statements) };
}

/** Changes a few characters of one line, which is an uncommitted one if the file has any. */
function reword(scene: Scene) {
  const isNew = (statement: string) => !scene.isCommitted(wordsIn(statement)[0]);
  const { path, first } = [target(scene, isNew), target(scene)].find((each) => each.first) ?? {};
  const [word] = wordsIn(first);
  return path && first ? { word, call: edit(scene, path, first, first.replace(word, scene.newWord())) } : undefined;
}

function formatFiles({ project, copy }: Scene, paths: string[]) {
  for (const path of paths) {
    const text = project.read(copy, path);
    if (text !== undefined) project.write(copy, path, format(text));
  }
}

function edit(scene: Scene, path: string, old: string, replacement: string): Call {
  const { project, copy } = scene;
  const run = () => {
    const parts = `\n${project.read(copy, path)}`.split(`\n${old}`);
    if (parts.length === 2) project.write(copy, path, parts.join(`\n${replacement}`).slice(1));
  };
  const tool: Tool = scene.usesPatches
    ? { kind: "patch", text: patchFor(path, old, replacement) }
    : { kind: "edit", path, replacements: [{ old, new: replacement }] };
  return { tool, run, reach: [path], types: true, quotes: old, onlyAdds: replacement.startsWith(old) };
}

function patchFor(path: string, old: string, replacement: string) {
  const marked = (sign: string, text: string) => text.replace(/^.*\n/gm, `${sign}$&`);
  const isKept = replacement.startsWith(old);
  const hunk = marked(isKept ? " " : "-", old) + marked("+", replacement.slice(isKept ? old.length : 0));
  return `*** Begin Patch\n*** Update File: ${path}\n@@\n${hunk}*** End Patch\n`;
}

function write({ project, copy, memory }: Scene, path: string, content: string): Call {
  const run = () => {
    project.write(copy, path, content);
    memory.set(path, content);
  };
  return { tool: { kind: "write", path, content }, run, reach: [path], types: true };
}

function create(scene: Scene) {
  return write(scene, scene.random.pick(MOVABLE), `${block(scene)}\n`);
}

/** A shell command that changes one file. */
function shellWrite(scene: Scene) {
  const { path, first } = target(scene, (statement) => statement.trim().split("\n").length === 1);
  const word = wordsIn(first)[0] ?? "none";
  const line = newStatement(scene.random, scene.newWord).replaceAll("'", '"');
  const text = scene.random.pick([
    `echo '${line}' >> ${path}`,
    `sed -i '/\\b${word}\\b/a ${line}' ${path}`,
    `sed -i '/\\b${word}\\b/c ${line}' ${path}`,
    `cat > ${path} <<'END'\n${scene.memory.get(path) ?? ""}${block(scene)}\nEND`,
  ]);
  return { path, text };
}

function discard({ random, path: only }: Scene) {
  if (only) return { text: `git checkout -- ${only}`, names: [only] };
  const path = random.pick(TRACKED);
  return random.pick([
    { text: `git checkout -- ${path}`, names: [path] },
    { text: `git show HEAD:${path} > ${path}`, names: [path] },
    { text: "git restore src", names: FILES },
    { text: "git reset -q --hard", names: FILES },
    { text: "git clean -fdq", names: FILES },
    { text: "rm -f new.ts src/new.ts", names: ["new.ts", "src/new.ts"] },
  ]);
}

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
    weight: 8,
    call(scene) {
      if (scene.hasKiwi) return kiwi(scene, `kiwi commit -m work${scene.random.oneIn(3) ? "" : " --uncertain skip"}`);
      // The best that git offers is to commit only the files that one has changed.
      const paths = scene.own().paths.join(" ");
      return paths
        ? git(scene, `git add ${paths} && git commit -qm work ${paths}`, { commits: "with git" })
        : undefined;
    },
  },
  undo: {
    weight: 4,
    call(scene) {
      if (scene.hasKiwi) return kiwi(scene, "kiwi undo --uncertain skip");
      const { words, paths } = scene.own();
      return paths[0] ? command(scene, `sed -i -E '/\\b(${words.join("|")})\\b/d' ${paths.join(" ")}`) : undefined;
    },
  },
  restore: {
    weight: 6,
    byPerson: "too",
    call(scene) {
      const path = scene.random.pick(scene.damaged());
      return path && scene.hasKiwi ? kiwi(scene, `kiwi restore ${path}`) : undefined;
    },
  },
};
