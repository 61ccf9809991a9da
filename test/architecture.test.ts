import fs from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "./support/processes.js";

/** From the bottom up. A file is in the layer of the longest path that it starts with, and loads nothing above it. */
const LAYERS = [
  ["attempt.ts", "delivery.ts", "digest.ts", "maps.ts", "printable.ts", "sleep.ts", "version.ts"],
  ["core/", "store/store.ts"],
  ["auth/"],
  ["owner.ts", "workspace/"],
  ["git/"],
  ["store/"],
  ["agents/"],
  ["authorship/", "shell/"],
  ["record/lock.ts", "record/small-files.ts", "record/storage/location.ts", "record/storage/cipher.ts"],
  ["sessions/"],
  ["record/"],
  ["sessions/in-flight.ts"],
  ["conflicts/"],
  ["work/"],
  ["agents/identity.ts", "client/"],
  ["work/operations.ts"],
  ["hooks/", "mesh/", "warm/"],
  ["agents/hook.ts", "setup/", "agents/*/settings.ts", "agents/opencode/plugin.ts"],
  ["mcp/"],
  ["server/"],
  ["library.ts", "index.ts", "cli/", "board/"],
];

/** These decide from their arguments alone. */
const RULES = [
  ...["core/", "auth/tokens.ts", "auth/permissions.ts", "mesh/rules/"],
  ...["hooks/gate.ts", "hooks/policy.ts", "authorship/"],
];
/** Pure as well, and all else that a rule may load. */
const HELPERS = ["digest.ts", "maps.ts", "printable.ts", "store/store.ts", "sessions/at-work.ts"];
const PURE_PACKAGES = ["diff"];
const EFFECTS =
  /\b(process|crypto|performance|console|globalThis)\.|\b(Date\.now|Math\.random|new Date\(\))|\b(setTimeout|setInterval|fetch)\(|\b(async|await)\b/;

const SOURCE = join(PROJECT, "src");
const files = (fs.readdirSync(SOURCE, { recursive: true }) as string[])
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => /\.tsx?$/.test(file));

const codeOf = (file: string) => fs.readFileSync(join(SOURCE, file), "utf8").replace(/^\s*(\/\*\*|\*|\/\/).*$/gm, "");
const startsWith = (file: string, path: string) => file.startsWith(path.replace("*", file.split("/")[1] ?? ""));
const isAmong = (file: string, paths: string[]) => paths.some((path) => startsWith(file, path));

/** What a file loads when it runs: other files by their path, and packages by their name. Types load nothing. */
function importsOf(file: string, { lazy = true, types = false } = {}) {
  const code = codeOf(file);
  const names = [
    ...code.matchAll(/^(?:import|export) (?!type )(?:[^;"]* from )?"([^"]+)";/gm),
    ...(types ? code.matchAll(/^(?:import|export) type [^;"]* from "([^"]+)";/gm) : []),
    ...(lazy ? code.matchAll(/\bimport\("([^"]+)"\)/g) : []),
  ].map(([, name]) => name!);
  return names.map((name) => {
    const path = posix.join(posix.dirname(file), name).replace(/\.js$/, "");
    return name.startsWith(".") ? (files.find((each) => each.replace(/\.tsx?$/, "") === path) ?? name) : name;
  });
}

function layerOf(file: string) {
  const [longest] = LAYERS.flat()
    .filter((path) => startsWith(file, path))
    .sort((a, b) => b.length - a.length);
  return LAYERS.findIndex((layer) => layer.includes(longest!));
}

test("every file is in a layer, and loads only from its own and those below", () => {
  expect(files.filter((file) => layerOf(file) === -1)).toEqual([]);
  expect(importsOf("client/engine.ts")).toContain("core/rule.ts");
  const upwards = files.flatMap((file) =>
    importsOf(file)
      .filter((name) => files.includes(name) && layerOf(name) > layerOf(file))
      .map((name) => `${file} -> ${name}`),
  );
  expect(upwards).toEqual([]);
});

function circlesAmong(files: string[], how: Parameters<typeof importsOf>[1]) {
  const done = new Set<string>();
  const circles: string[] = [];
  const visit = (file: string, way: string[]) => {
    if (way.includes(file)) return void circles.push([...way.slice(way.indexOf(file)), file].join(" -> "));
    if (done.has(file) || !files.includes(file)) return;
    for (const name of importsOf(file, how)) visit(name, [...way, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  return circles;
}

test("no files load each other in a circle", () => {
  expect(circlesAmong(files, { lazy: false })).toEqual([]);
});

test("the shell reader has no circle even of types, and knows neither hooks nor its own process", () => {
  const shell = files.filter((file) => file.startsWith("shell/"));
  expect(circlesAmong(shell, { types: true })).toEqual([]);
  const imports = shell.flatMap((file) => importsOf(file, { types: true }));
  expect(imports.filter((name) => isAmong(name, ["hooks/", "sessions/", "agents/"]))).toEqual([]);
  expect(shell.filter((file) => /\bprocess\.|"node:os"/.test(codeOf(file)))).toEqual([]);
});

test("rules use no files, clock, chance or environment, and load nothing that does", () => {
  const pure = [...RULES, ...HELPERS];
  expect(pure.filter((path) => !files.some((file) => startsWith(file, path)))).toEqual([]);
  expect(codeOf("client/engine.ts")).toMatch(EFFECTS);
  const faults = files
    .filter((file) => isAmong(file, pure))
    .flatMap((file) => {
      const loaded = importsOf(file).filter((name) => !isAmong(name, pure) && !PURE_PACKAGES.includes(name));
      // A word in a string, such as a keyword of the code that is compared, does nothing.
      const [effect] =
        codeOf(file)
          .replace(/"[\w !.]*"/g, "")
          .match(EFFECTS) ?? [];
      return loaded.concat(effect ?? []).map((fault) => `${file}: ${fault}`);
    });
  expect(faults).toEqual([]);
});
