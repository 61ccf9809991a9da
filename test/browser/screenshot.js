// npm run screenshot [-- FOLDER]: makes docs/board.png, or in FOLDER a picture of each look of the page.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch } from "./chromium.js";
import { openStage } from "./stage.js";

const README_PICTURE = "docs/board.png";
const WIDE = { width: 1280, height: 1084 };
const NARROW = { width: 390, height: 844 };

const [folder] = process.argv.slice(2);
const scratch = fs.mkdtempSync(join(tmpdir(), "kiwi-stage-"));
process.env.KIWI_ACTOR = "user:dev";
const browser = await launch();
const stage = await openStage(scratch);

async function shoot(path, options, prepare) {
  const page = await browser.newPage({ viewport: WIDE, locale: "en-GB", ...options });
  await page.goto(stage.url);
  await page.locator("#welcome, #events li").first().waitFor();
  await page.getByText("Loading…").first().waitFor({ state: "detached" });
  await prepare?.(page);
  await page.screenshot({ path, fullPage: path !== README_PICTURE });
  await page.close();
  console.log(path);
}

const click = (name) => (page) => page.getByRole("button", { name }).first().click();

try {
  if (folder) await shoot(join(folder, "empty.png"));
  await stage.play();
  await shoot(folder ? join(folder, "busy.png") : README_PICTURE);
  if (folder) {
    await shoot(join(folder, "dark.png"), { colorScheme: "dark" }, (page) =>
      page.getByLabel("actor", { exact: true }).check(),
    );
    await shoot(join(folder, "narrow.png"), { viewport: NARROW });
    await shoot(join(folder, "claim.png"), { colorScheme: "dark" }, click("Claim a path"));
    await shoot(join(folder, "release.png"), {}, click("Release src/checkout/,"));
    await shoot(join(folder, "disconnected.png"), {}, (page) =>
      stage.close().then(() => page.getByRole("alert").waitFor()),
    );
  }
} finally {
  await browser.close();
  await stage.close();
  fs.rmSync(scratch, { recursive: true });
}
