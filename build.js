// Bundles the command and the library into dist/.

import { hash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { buildBoard } from "./src/board/build.js";

/** Imports of a dependency that would cost each start milliseconds, for something that kiwi does not use. */
const STAND_INS = [
  // Only for subcommands that are programs of their own. It loads the whole network stack.
  { by: "commander", id: "node:child_process", code: "module.exports = {};" },
  // kiwi gives proper-lockfile its own file functions.
  { by: "proper-lockfile", id: "graceful-fs", code: 'module.exports = require("node:fs");' },
  // It would take over a dozen signals of the host program. A lock that a signal leaves behind goes stale.
  { by: "proper-lockfile", id: "signal-exit", code: 'module.exports = (unlock) => process.once("exit", unlock);' },
];

const standIns = {
  name: "stand-ins",
  resolveId(wanted, importer) {
    const position = STAND_INS.findIndex(({ by, id }) => id === wanted && importer?.includes(by));
    return position === -1 ? null : `stand-in-${position}.cjs`;
  },
  load: (id) => STAND_INS[id.match(/^stand-in-(\d+)\.cjs$/)?.[1]]?.code,
};

/** For a default import, the bundler would have each chunk copy all of the module's hundred properties. */
const plainFs = {
  name: "plain-fs",
  resolveId: (wanted, importer) => (wanted === "node:fs" && importer?.endsWith(".ts") ? "plain-fs.js" : null),
  load: (id) => (id === "plain-fs.js" ? 'export default process.getBuiltinModule("node:fs");' : undefined),
};

/** Gives kiwi's own files a quicker `join`. */
const quickPath = {
  name: "quick-path",
  resolveId: (wanted, importer) =>
    wanted === "node:path" && /(?<!quick-path)\.ts$/.test(importer ?? "") ? resolve("src/cli/quick-path.ts") : null,
};

const common = {
  platform: "node",
  plugins: [standIns],
  // Its main file loads its parts in a way that no bundler can follow.
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
};

/** Turns a chunk into the function that bin/kiwi.js calls, after a hash by which that names its bytecode. */
function wrap(file) {
  // Each start reads the source too, and a single character beyond ASCII would double its size in memory.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const code = readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped);
  const source = `(function (exports, require, module, __filename, __dirname) {${code}\n})`;
  writeFileSync(file, `/*${hash("sha256", source).slice(0, 16)}*/${source}`);
}

/** The licence of each library that the chunks hold, and of the one that the board's page is built on. */
function licencesOf(chunks) {
  const modules = chunks.flatMap((chunk) => chunk.moduleIds ?? []);
  const folders = modules.map((id) => id.replaceAll("\\", "/").match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
  return [...new Set([...folders.filter(Boolean), "node_modules/preact"])].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `==== ${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}\n`;
  });
}

rmSync("dist", { recursive: true, force: true });
await buildBoard();

const worker = await build({
  ...common,
  input: "src/work/status-worker.ts",
  write: false,
  output: { format: "cjs", minify: true },
});
writeFileSync("dist/status-worker.js", `export const source = ${JSON.stringify(worker.output[0].code)};\n`);

// CommonJS starts faster than ES modules, and each `import()` becomes a chunk that loads only when it is needed.
const commandOptions = {
  ...common,
  plugins: [standIns, plainFs, quickPath],
  output: {
    dir: "dist/cli",
    format: "cjs",
    dynamicImportInCjs: false,
    comments: { legal: true, annotation: false, jsdoc: false },
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
  },
};
const command = await build({ ...commandOptions, input: { cli: "src/cli/main.ts" } });
// The hook is built alone: sharing code with the other commands would split it into a dozen chunks to load.
// It shows no stack traces, so it can do without its names.
const hookOutput = { ...commandOptions.output, minify: true };
await build({ ...commandOptions, input: { hook: "src/cli/hook-main.ts" }, output: hookOutput });
for (const name of readdirSync("dist/cli")) wrap(`dist/cli/${name}`);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licencesOf(command.output).join(""));

await build({
  ...common,
  input: "src/index.ts",
  // The app must be an instance of the user's own Hono.
  external: [/^hono($|\/)/],
  checks: { ineffectiveDynamicImport: false },
  output: { dir: "dist/library", format: "esm" },
});
