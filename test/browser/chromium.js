import fs from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The program that `CHROMIUM` names, or else the first on the PATH. */
export const CHROMIUM =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find((file) => fs.existsSync(file));

export const NO_CHROMIUM = "chromium is not on the PATH: install it, or set CHROMIUM to a browser like it";

export function launch() {
  if (!CHROMIUM) throw new Error(NO_CHROMIUM);
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath: CHROMIUM, args });
}
