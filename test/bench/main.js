// npm run bench -- [SECTION...] [--shapes FILE] [--row TEXT] [--write]. Every figure is compared with one from the same run.
import fs from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { cleanUp } from "./harness.js";
import { takeTable } from "./table.js";

const USUAL = "hooks conflicts large commands http mesh etcd coordination server".split(" ");
/** These take minutes each, so they run only when named. */
const LONG = "try work replay sharing limits soak everything board".split(" ");
const PAGE = new URL("../../docs/performance.md", import.meta.url);

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    shapes: { type: "string" },
    // Of the section `large`, only the rows whose label has this text.
    row: { type: "string" },
    // Puts each table in the page, under its section's comment.
    write: { type: "boolean" },
    // Smaller inputs and fewer rounds, to see that a section works.
    quick: { type: "boolean" },
  },
});
const unknown = positionals.find((name) => !USUAL.includes(name) && !LONG.includes(name));
if (unknown) throw new Error(`expected one of ${[...USUAL, ...LONG].join(", ")}, got ${unknown}`);

console.log(`${process.platform} ${process.arch}, ${cpus().length} cores, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : USUAL) {
  const started = performance.now();
  console.log(`\n<!-- ${name} -->`);
  try {
    await (await import(`./sections/${name}.js`)).default(options);
    publish(name, takeTable());
  } catch (error) {
    console.log(takeTable());
    console.error(error);
    process.exitCode = 1;
  } finally {
    await cleanUp();
  }
  console.log(`(${Math.round((performance.now() - started) / 1000)} s)`);
}

function publish(name, table) {
  console.log(table);
  if (!options.write || !table) return;
  const place = new RegExp(`(<!-- ${name} -->\n)(\n(\\|.*\n)+)?`);
  const page = fs.readFileSync(PAGE, "utf8");
  fs.writeFileSync(
    PAGE,
    page.replace(place, (_, comment) => `${comment}\n${table}\n`),
  );
}
