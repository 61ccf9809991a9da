// Gets a fresh clone ready to build, whichever way npm was asked to pack or install it.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";

const clone = process.cwd();

if (!fs.existsSync("node_modules/rolldown")) {
  execSync("npm ci --global=false --dry-run=false --include=dev --ignore-scripts", { stdio: ["ignore", 2, 2] });
} else if (process.env.npm_config_global === "true" && basename(clone).startsWith("git-clone")) {
  // For `npm install --global git+URL`, npm passes --global on to the install that it runs in its temporary clone.
  // That leaves a link to the clone, which is about to be deleted, in the place where the package is to go.
  // This script runs a second time after that install, just before the clone is packed.
  const place = join(execSync("npm root --global", { encoding: "utf8" }).trim(), "kiwi-claims");
  if (fs.existsSync(place) && fs.realpathSync(place) === clone) {
    fs.unlinkSync(place);
    fs.cpSync("node_modules/hono", join(place, "node_modules/hono"), { recursive: true });
  }
}
