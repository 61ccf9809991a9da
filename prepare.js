// Gets a fresh clone ready to build, whichever way npm was asked to pack or install it.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";

const clone = process.cwd();

/**
 * For `npm install --global git+URL`, npm passes --global on to the install that it runs in its temporary clone. That
 * puts a link to the clone where the package is to go, while the outer npm is unpacking the dependency there.
 */
function placeTakenByLink() {
  if (process.env.npm_config_global !== "true" || !basename(clone).startsWith("git-clone")) return undefined;
  const place = join(execSync("npm root --global", { encoding: "utf8" }).trim(), "kiwi-claims");
  return fs.existsSync(place) && fs.realpathSync(place) === clone ? place : undefined;
}

const place = placeTakenByLink();
if (place) fs.unlinkSync(place);
if (!fs.existsSync("node_modules/rolldown")) {
  execSync("npm ci --global=false --dry-run=false --include=dev --ignore-scripts", { stdio: ["ignore", 2, 2] });
}
if (place) fs.cpSync("node_modules/hono", join(place, "node_modules/hono"), { recursive: true });
