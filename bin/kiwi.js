#!/usr/bin/env node
// Runs the bundled command. Most of a hook's time is start-up, so each chunk is compiled once and its bytecode kept.
const fs = require("node:fs");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const folder = join(__dirname, "..", "dist", "cli");
const chunks = new Map();
const isWarm = process.argv[2] === "warm-hooks";

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (!chunks.has(name)) {
    const filename = join(folder, name);
    const chunk = { exports: {} };
    chunks.set(name, chunk);
    compile(name, filename).runInThisContext()(chunk.exports, load, chunk, filename, folder);
  }
  return chunks.get(name).exports;
}

function compile(name, filename) {
  const source = fs.readFileSync(filename, "latin1");
  // It runs under other flags of V8, so neither could use the other's bytecode.
  if (isWarm) return new Script(source, { filename });
  // V8 checks only the length of the source, so the name has the hash with which the build starts each chunk.
  const bytecode = `${name}.${source.slice(2, 18)}-${process.version}-${process.arch}.bytecode`;
  for (const place of placesFor(bytecode)) {
    try {
      if (!fs.existsSync(place)) return compileInto(place, source, filename);
      return new Script(source, { filename, cachedData: fs.readFileSync(place) });
    } catch {
      // This place is not ours to use.
    }
  }
  return new Script(source, { filename });
}

/** Bytecode is run, so it lies only where nobody can write who could not change kiwi or the user's own programs. */
function* placesFor(bytecode) {
  yield join(folder, bytecode);
  const { HOME = "" } = process.env;
  const home = fs.existsSync(HOME) && fs.statSync(HOME);
  if (home && home.uid === process.getuid?.() && !(home.mode & 0o002)) yield join(HOME, ".cache", "kiwi", bytecode);
}

function compileInto(place, source, filename) {
  fs.mkdirSync(dirname(place), { recursive: true, mode: 0o700 });
  const draft = `${place}.${process.pid}.bytecode`;
  // It throws before any work is done if the place cannot be written.
  fs.writeFileSync(draft, "", { mode: 0o644 });
  try {
    const { setFlagsFromString } = require("node:v8");
    setFlagsFromString("--no-lazy");
    const script = new Script(source, { filename });
    // Bytecode is accepted only under the flags with which it was saved.
    setFlagsFromString("--lazy");
    fs.writeFileSync(draft, script.createCachedData(), { flush: true });
    fs.renameSync(draft, place);
    return script;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

const isHook = process.argv[2] === "hook";
if (fs.existsSync(folder)) {
  const isPlainHook = isHook && process.argv.length === 4 && !process.argv[3].startsWith("-");
  load(isPlainHook || isWarm ? "./hook.cjs" : "./cli.cjs");
} else {
  console.error(`kiwi: this copy is not built. Run npm install && npm run build in ${dirname(__dirname)}`);
  // To some agents, a hook that fails is an order to block the tool.
  process.exitCode = isHook ? 0 : 3;
}
