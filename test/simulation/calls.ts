/** Builds tool calls from the files as an actor knows them. */
import type { Tool } from "../../src/hooks/events.js";
import type { Chance } from "../faults/chance.js";
import { format, newBlock, newStatement, statementsOf, wordsIn } from "./code.js";
import type { Effects } from "./facts.js";
import { type Copy, FILES, MOVABLE, type Project, TRACKED } from "./project.js";

export interface Scene {
  /** The actor. */
  name: string;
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

export interface Call extends Effects {
  tool: Tool;
  /** A kiwi command is given as its text. */
  run: string | (() => void);
  /** The files that it could change. */
  reach: string[];
}

export function command({ shell }: Scene, text: string, facts: Partial<Call> = {}): Call {
  return { tool: { kind: "shell", command: text }, run: () => shell(text), reach: FILES, ...facts };
}

export const git = (scene: Scene, text: string, facts: Partial<Call> = {}) =>
  command(scene, text, { runsGit: true, names: FILES, ...facts });

export const kiwi = (scene: Scene, text: string) => command(scene, text, { run: text });

export const block = ({ random, newWord }: Scene) => newBlock(random, newWord);

/** A file, and one statement that it holds only once. */
export function target({ project, copy, random, path: only }: Scene, suits = (_statement: string) => true) {
  const path = only ?? random.pick(FILES.filter((each) => project.read(copy, each) !== undefined)) ?? FILES[0];
  const text = project.read(copy, path) ?? "";
  const statements = statementsOf(text).filter(
    ({ first, whole }) => text.split(first.trim()).length === 2 && suits(whole),
  );
  return { path, text, ...random.pick(statements) };
}

/** Changes a few characters of one line, which is an uncommitted one if the file has any. */
export function reword(scene: Scene) {
  const isNew = (statement: string) => !scene.isCommitted(wordsIn(statement)[0]);
  const { path, first } = [target(scene, isNew), target(scene)].find((each) => each.first) ?? {};
  const [word] = wordsIn(first);
  return path && first ? { word, call: edit(scene, path, first, first.replace(word, scene.newWord())) } : undefined;
}

export function formatFiles({ project, copy }: Scene, paths: string[]) {
  for (const path of paths) {
    const text = project.read(copy, path);
    if (text !== undefined) project.write(copy, path, format(text));
  }
}

export function edit(scene: Scene, path: string, old: string, replacement: string): Call {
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

export function write({ project, copy, memory }: Scene, path: string, content: string): Call {
  const run = () => {
    project.write(copy, path, content);
    memory.set(path, content);
  };
  return { tool: { kind: "write", path, content }, run, reach: [path], types: true };
}

export function create(scene: Scene) {
  return write(scene, scene.random.pick(MOVABLE), `${block(scene)}\n`);
}

/** A shell command that changes one file. */
export function shellWrite(scene: Scene) {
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

export function discard({ random, path: only }: Scene) {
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
