// npm run bench [-- SECTION...]. Every figure is compared with one from the same run.
import fs from "node:fs";
import { cpus } from "node:os";
import { cleanUp } from "./harness.js";

const folder = new URL("sections/", import.meta.url);
const sections = fs.readdirSync(folder).map((file) => file.replace(/\.js$/, ""));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : sections;

console.log(`${process.platform} ${process.arch}, ${cpus().length} cores, Node ${process.version}`);
for (const name of chosen) {
  if (!sections.includes(name)) throw new Error(`expected one of ${sections.join(", ")}, got ${name}`);
  console.log(`\n${name}`);
  try {
    await (await import(new URL(`${name}.js`, folder))).default();
  } finally {
    await cleanUp();
  }
}
