/** The installed Node packages that the tree would not have installed, or not in this form. */
import { dirname, join, posix } from "node:path";
import { parseJson } from "../../attempt.js";
import { isWithin, namesIn, readText, statOf, upwardsFrom } from "../../workspace/stat.js";

const SECTIONS = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/** The checkout, and how the tree differs from it. */
export interface Comparison {
  top: string;
  /** The files that may differ. */
  differing: string[];
  /** A file's text in the tree. */
  inTree(path: string): string | undefined;
}

/** Installed files that a private folder does not get. */
export interface Omission {
  name: string;
  files: string[];
  /** The differing file from which they come. */
  cause: string;
}

type Lockfile = { packages?: Record<string, { version?: string; link?: boolean }> };

export function foreignNodePackages(comparison: Comparison, dependencies: string[]): Omission[] {
  const named = (name: string): string[] => comparison.differing.filter((path) => posix.basename(path) === name);
  return [
    ...named("package.json").flatMap((path) => declaredByOthers(comparison, path)),
    ...named("package-lock.json").flatMap((path) => lockedByOthers(comparison, path)),
    ...dependencies.flatMap((path) => (path.endsWith("node_modules") ? madeFromCheckout(comparison, path) : [])),
  ];
}

function declaredByOthers({ top, inTree }: Comparison, manifest: string): Omission[] {
  const own = declaredIn(inTree(manifest));
  const foreign = [...declaredIn(readText(join(top, manifest)))].filter(([name, range]) => own.get(name) !== range);
  const folders = [...upwardsFrom(dirname(join(top, manifest)))].filter((folder) => isWithin(folder, top));
  return foreign.flatMap(([name, range]) => {
    const files = folders.flatMap((folder, depth) => {
      const read = (file: string): string | undefined =>
        inTree(posix.join(posix.dirname(manifest), "../".repeat(depth), file));
      const installed = join(folder, "node_modules", name);
      // Another package of the tree may need it too.
      const locked = parseJson<Lockfile>(read("package-lock.json"))?.packages?.[`node_modules/${name}`];
      const isNeeded =
        declaredIn(read("package.json")).get(name) === range ||
        (locked !== undefined && (locked.link || locked.version === versionAt(installed))) ||
        (!own.has(name) && ["\n", '\n"'].some((start) => read("yarn.lock")?.includes(`${start}${name}@`)));
      return isNeeded ? [] : [installed, join(folder, "node_modules/.pnpm/node_modules", name)];
    });
    return files.some((file) => statOf(file)) ? { name, files, cause: manifest } : [];
  });
}

function lockedByOthers({ top, inTree }: Comparison, lockfile: string): Omission[] {
  const own = parseJson<Lockfile>(inTree(lockfile))?.packages;
  const packages = Object.entries(parseJson<Lockfile>(readText(join(top, lockfile)))?.packages ?? {});
  return packages.flatMap(([path, { version, link }]) => {
    if (!own || link || !path.includes("node_modules/") || own[path]?.version === version) return [];
    const folder = join(top, dirname(lockfile), path);
    const name = path.replace(/.*node_modules\//, "");
    return versionAt(folder) === version ? { name, files: [folder], cause: lockfile } : [];
  });
}

/** pnpm installs a `file:` package as hard links to its source, and Prisma writes its client among the packages. */
function madeFromCheckout({ top, differing }: Comparison, modules: string): Omission[] {
  const store = join(top, modules, ".pnpm");
  const stored = namesIn(store);
  const fromSource = stored.flatMap((entry) => {
    const [, name = "", source] = /^(.+?)@file\+([^_]+)/.exec(entry) ?? [];
    const prefix = posix.join(posix.dirname(modules), source ?? "").replaceAll("/", "+");
    const cause = source && differing.find((path) => path.replaceAll("/", "+").startsWith(prefix));
    return cause ? { name: name.replace("+", "/"), files: [join(store, entry)], cause } : [];
  });
  const schema = differing.find((path) => path.endsWith(".prisma"));
  const clients = [join(top, modules), ...stored.map((entry) => join(store, entry, "node_modules"))]
    .map((folder) => join(folder, ".prisma"))
    .filter((folder) => schema && statOf(folder));
  return [...fromSource, ...(schema && clients.length > 0 ? [{ name: ".prisma", files: clients, cause: schema }] : [])];
}

function declaredIn(manifest: string | undefined): Map<string, unknown> {
  const parsed = parseJson<Record<string, object>>(manifest?.replace(/^\uFEFF/, "")) ?? {};
  return new Map(SECTIONS.toReversed().flatMap((section) => Object.entries(parsed[section] ?? {})));
}

function versionAt(folder: string): string | undefined {
  return parseJson<{ version?: string }>(readText(join(folder, "package.json")))?.version;
}
