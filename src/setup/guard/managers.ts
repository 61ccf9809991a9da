/** Hook managers write git's hooks themselves and would overwrite a change. The guard goes in their settings. */
import { basename, dirname, extname, join } from "node:path";
import { readText, statOf } from "../../workspace/stat.js";
import { type Format, settingsIn } from "../formats/format.js";
import { json, mergeJson } from "../formats/json.js";
import { isTable, valueAt } from "../formats/text.js";
import { toml } from "../formats/toml.js";
import { yaml } from "../formats/yaml.js";
import { type Patch, tableEdit } from "../patch.js";
import type { Project } from "../project.js";
import { GUARD, guardLine, scriptEdit } from "./line.js";
import { preCommitPatch } from "./pre-commit.js";

export interface Manager {
  patch: Patch;
  /** In this clone, the guard runs from the manager's settings and needs no plain hook. */
  isActive: boolean;
  /** Arguments for the pre-commit hook that make it run the guard and none of its other jobs. */
  guardOnly: string[];
}

const LEFTHOOK_FORMATS: Record<string, Format> = {
  ".yml": yaml,
  ".yaml": yaml,
  ".json": json,
  ".jsonc": json,
  ".toml": toml,
};

/** The managers that the project has settings for. */
export function managersOf(project: Project, hooks: string): Manager[] {
  return [husky(project, hooks), lefthook(project, hooks), preCommit(project), simpleGitHooks(project)].filter(
    (manager) => manager !== undefined,
  );
}

function husky(project: Project, hooks: string): Manager | undefined {
  // Version 9 points git at the folder `_` in its own. Earlier ones point it at their own, which holds plain hooks.
  const isActive = basename(hooks) === "_" && (basename(dirname(hooks)) === ".husky" || !!statOf(join(hooks, "h")));
  const folder = isActive ? dirname(hooks) : join(project.root, ".husky");
  if (folder === hooks || (!isActive && !statOf(folder)?.isDirectory())) return undefined;
  const file = join(folder, "pre-commit");
  return {
    patch: { file, purpose: "commit guard, through husky", isExecutable: true, ...scriptEdit(project) },
    isActive,
    guardOnly: [],
  };
}

function lefthook(project: Project, hooks: string): Manager | undefined {
  const file = Object.keys(LEFTHOOK_FORMATS)
    .flatMap((extension) =>
      ["lefthook", ".lefthook", ".config/lefthook"].map((name) => join(project.root, name + extension)),
    )
    .find((candidate) => statOf(candidate));
  if (!file) return undefined;
  const format = LEFTHOOK_FORMATS[extname(file)] as Format;
  const edit = tableEdit(
    format,
    ["pre-commit", "commands", "kiwi"],
    { run: guardLine(project) },
    /kiwi check --staged/,
  );
  return {
    patch: { file, purpose: "commit guard, through lefthook", ...edit },
    isActive: readText(join(hooks, "pre-commit"))?.includes("call_lefthook") === true,
    guardOnly: ["--command", "kiwi", "--no-auto-install"],
  };
}

function preCommit(project: Project): Manager | undefined {
  const patch = preCommitPatch(project);
  return patch && { patch, isActive: false, guardOnly: [] };
}

/** It copies its settings into git's hook at each install. Until the next one, that hook needs the line itself. */
function simpleGitHooks(project: Project): Manager | undefined {
  const places: [string, string[]][] = [
    [join(project.root, ".simple-git-hooks.json"), []],
    [join(project.root, "simple-git-hooks.json"), []],
    [join(project.root, "package.json"), ["simple-git-hooks"]],
  ];
  const [file, table] =
    places.find(([file, table]) => statOf(file) && isTable(valueAt(settingsIn(json, file), table))) ?? [];
  if (!file || !table) return undefined;
  const path = [...table, "pre-commit"];
  const commandIn = (text: string): string => String(valueAt(json.parse(text), path) ?? "");
  const patch: Patch = {
    file,
    purpose: "commit guard, through simple-git-hooks",
    add(text) {
      const command = commandIn(text);
      return GUARD.test(command) ? text : mergeJson(text, path, `${guardLine(project)}\n${command}`.trim());
    },
    strip(text) {
      const rest = scriptEdit(project).strip(commandIn(text));
      if (rest === commandIn(text)) return text;
      return rest ? mergeJson(text, path, rest) : json.remove(text, path);
    },
  };
  return { patch, isActive: false, guardOnly: [] };
}

/** Settings of simple-git-hooks that are a program, which kiwi cannot edit, and that lack the guard. */
export function unguardedScript({ root }: Project): string | undefined {
  return ["cjs", "mjs", "js"]
    .flatMap((extension) => [`.simple-git-hooks.${extension}`, `simple-git-hooks.${extension}`])
    .find((name) => statOf(join(root, name)) && !GUARD.test(readText(join(root, name)) ?? ""));
}
