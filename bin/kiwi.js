#!/usr/bin/env node
// Runs the bundled command with the bytecode that the build saved beside it, which spares every start the compiling.
// Bytecode is good only for the Node that made it; any other compiles as usual.
const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const folder = join(__dirname, "..", "dist", "cli");
const chunks = new Map();

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (!chunks.has(name)) {
    const filename = join(folder, name);
    const chunk = { exports: {} };
    chunks.set(name, chunk);
    const bytecode = `${filename}.${process.version}-${process.platform}-${process.arch}`;
    const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
    const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
    script.runInThisContext()(chunk.exports, load, chunk, filename, folder);
  }
  return chunks.get(name).exports;
}

const isPlainHook = process.argv.length === 4 && process.argv[2] === "hook" && !process.argv[3].startsWith("-");
load(isPlainHook ? "./hook.cjs" : "./cli.cjs");
