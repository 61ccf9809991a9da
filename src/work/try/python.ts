/** Python's ways back into the checkout: editable installs, and packages that the tree would not have installed. */
import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { bestEffort, parseJson } from "../../attempt.js";
import { existingRealPath, isWithin, namesIn, readText, realPath, statOf } from "../../workspace/stat.js";
import type { Comparison, Omission } from "./node-packages.js";
import { pathsIn, type Redirect, scriptAt } from "./redirect.js";

const MANIFEST =
  /(?:^|\/)(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|[^/]*requirements[^/]*(?:\/[^/]+)?\.(?:txt|in))$/;
/** A name with its version, as in `flask>=3` or Poetry's `flask = "^3"`. */
const REQUIREMENT = /([a-z\d][\w.-]*)(?:\[[^\]\n]*\])? *(?:[=<>~!]=? *"?[\^~<>=]*\d[^\s"']*)?/gi;
const EDITABLE = /\.(?:pth|egg-link)$|_editable.*\.py$/;

/** The Python installations outside the checkout that import from it, and that the command, variables or these files name. */
export function editableElsewhere(
  top: string,
  { command, env, files }: { command: string[]; env: NodeJS.ProcessEnv; files: string[] },
  redirect: Redirect,
): string[] {
  const { PATH = "", CONDA_PREFIX = "", HOME = "", PYTHONUSERBASE = join(HOME, ".local") } = env;
  const prefixesIn = (texts: string[]): string[] =>
    [...new Set(texts.flatMap((text) => pathsIn(text, HOME)))].flatMap((path) => {
      const versions = join(dirname(path), "versions");
      if (basename(path) === "shims") return namesIn(versions).map((name) => join(versions, name));
      return path.replace(/[\\/](?:bin|Scripts)(?:[\\/][^\\/]*)?$/, "") || [];
    });
  const texts = files.map((file) => bestEffort(() => fs.readlinkSync(file)) ?? scriptAt(file).text);
  const all = [
    ...prefixesIn([PATH, CONDA_PREFIX, PYTHONUSERBASE, ...command, ...texts]),
    // Other variables also name installations that are not in use, as `CONDA_EXE` does.
    ...prefixesIn(Object.values(env).map(String)).filter(isVenv),
  ].flatMap((prefix) => existingRealPath(prefix) ?? []);
  const leadsBack = (file: string): boolean => {
    const text = readText(file) ?? "";
    return redirect.text(text) !== text;
  };
  return [...new Set(all)].filter(
    (prefix) =>
      !isWithin(prefix, top) &&
      sitesOf(prefix).some((site) => namesIn(site).some((name) => EDITABLE.test(name) && leadsBack(join(site, name)))),
  );
}

export function isVenv(folder: string): boolean {
  return statOf(join(folder, "pyvenv.cfg")) !== undefined;
}

export function foreignPythonPackages(comparison: Comparison, venvs: string[]): Omission[] {
  const { top, differing, inTree } = comparison;
  if (differing.length === 0) return [];
  const foreign = new Map<string, { cause: string; isNew: boolean }>();
  for (const cause of differing.filter((path) => MANIFEST.test(path))) {
    const own = requirementsIn(inTree(cause));
    const names = new Set(own.values());
    for (const [text, name] of requirementsIn(readText(join(top, cause)))) {
      if (!own.has(text)) foreign.set(name, { cause, isNew: !names.has(name) });
    }
  }
  return venvs.flatMap(sitesOf).flatMap((site) => {
    const installed = namesIn(site).filter((name) => name.endsWith(".dist-info"));
    const nameOf = (info: string): string => normalised(info.replace(/-.*/, ""));
    const isNeeded = (name: string): boolean =>
      installed.some(
        (info) => !foreign.has(nameOf(info)) && !sourceOf(top, join(site, info)) && needsOf(site, info).includes(name),
      );
    return installed.flatMap((info) => {
      const [name, source] = [nameOf(info), sourceOf(top, join(site, info))];
      const declared = source ? undefined : foreign.get(name);
      // `pip install .` made a copy of the checkout's files, with everyone's changes.
      const copied = source?.isEditable === false && differing.find((path) => isWithin(join(top, path), source.folder));
      const cause = copied || (declared && !(declared.isNew && isNeeded(name)) && declared.cause);
      return cause ? { name, cause, files: filesOf(site, info) } : [];
    });
  });
}

function sitesOf(prefix: string): string[] {
  const versions = namesIn(join(prefix, "lib")).filter((name) => /^(?:python|pypy)/.test(name));
  const folders = versions.flatMap((name) =>
    ["site", "dist"].map((kind) => join(prefix, "lib", name, `${kind}-packages`)),
  );
  return [...folders, join(prefix, "Lib", "site-packages")];
}

/** The checkout's folder from which a package was installed, if it was from one. */
function sourceOf(top: string, info: string): { folder: string; isEditable: boolean } | undefined {
  type Origin = { url: string; dir_info?: { editable?: boolean } };
  const origin = parseJson<Origin>(readText(join(info, "direct_url.json")));
  const folder = origin?.dir_info && bestEffort(() => realPath(fileURLToPath(origin.url)));
  return folder && isWithin(folder, top) ? { folder, isEditable: origin?.dir_info?.editable === true } : undefined;
}

function needsOf(site: string, info: string): string[] {
  const needs = readText(join(site, info, "METADATA"))?.match(/(?<=^Requires-Dist: )[\w.-]+(?!.*\bextra\b)/gm);
  return needs?.map(normalised) ?? [];
}

/** With its package's folder, since even an empty one can be imported. */
function filesOf(site: string, info: string): string[] {
  const paths = readText(join(site, info, "RECORD"))?.match(/^[^,\n]+/gm) ?? [];
  return [info, ...paths.map((path) => path.replace(/\/__init__\.py$/, ""))].map((path) => resolve(site, path));
}

/** The name in each. Other words are among them too, and match no installed package. */
function requirementsIn(text = ""): Map<string, string> {
  const found = [...text.replace(/#.*/g, "").matchAll(REQUIREMENT)];
  return new Map(found.map(([whole, name = ""]) => [whole.replace(/\s/g, ""), normalised(name)]));
}

function normalised(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "_");
}
