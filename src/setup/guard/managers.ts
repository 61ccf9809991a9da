/** Hook managers write git's hooks themselves and would overwrite a change. The guard goes in their settings. */
import { basename, dirname, extname, join } from "node:path";
import { readText, statOf } from "../../workspace/stat.js";
import type { Format } from "../formats/format.js";
import { json } from "../formats/json.js";
import { toml } from "../formats/toml.js";
import { yaml } from "../formats/yaml.js";
import { type Patch, tableEdit } from "../patch.js";
import type { Project } from "../project.js";
import { guardLine, scriptEdit } from "./line.js";

export interface Manager {
  patch: Patch;
  /** git runs this manager's hooks in this clone. */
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
  return [husky(project, hooks), lefthook(project, hooks)].filter((manager) => manager !== undefined);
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
