import { setTimeout as sleep } from "node:timers/promises";
import { CHROMIUM, launch, NO_CHROMIUM } from "../../browser/chromium.js";
import { addLeases, atCleanUp, backgroundPath, median, quantile, repository, startKiwi, timed } from "../harness.js";
import { count, report } from "../table.js";

/** Other sizes: BOARD_CLAIMS=100000. */
const CLAIMS = Number(process.env.BOARD_CLAIMS ?? 10_000);
const CHANGES_PER_BATCH = 50;
const BATCH_MS = 100;

export default async function () {
  if (!CHROMIUM) return console.log(`  skipped: ${NO_CHROMIUM}`);
  const browser = await launch();
  atCleanUp(() => browser.close());
  const few = await measure(browser, 10);
  const many = await measure(browser, CLAIMS);
  const line = (label, name, atMost) =>
    report(label, many[name], {
      unit: " ms",
      atMost: CLAIMS === 10_000 ? atMost : undefined,
      detail: `${(many[name] / few[name]).toFixed(1)}x that with 10 claims`,
    });
  line(`Until ${count(CLAIMS)} claims are drawn`, "usable", 1000);
  line("From a key to its frame, p90, 500 changes a second", "typing", 200);
  line("From a claim to its row, meanwhile", "update", 1000);
}

async function measure(browser, claims) {
  const root = repository();
  await addLeases(root, claims);
  const { url, stop } = await startKiwi(root);
  const send = (method, body) =>
    fetch(`${url}/api/kiwi/claims`, { method, headers: { "x-actor": "busy" }, body: JSON.stringify(body) }).then(
      (reply) => reply.text(),
    );
  const page = await browser.newPage();
  const loads = [];
  for (let round = 0; round < 5; round++) {
    await page.goto(url);
    loads.push(await page.evaluate(whenDrawn, ".claim"));
    await page.locator("#events li").first().waitFor();
  }

  let isBusy = true;
  const churn = (async () => {
    const paths = Array.from({ length: CHANGES_PER_BATCH }, (_, n) => backgroundPath(claims + n));
    for (let batch = 0; isBusy; batch++) {
      await Promise.all([send(batch % 2 ? "DELETE" : "POST", { paths, create: true }), sleep(BATCH_MS)]);
    }
  })();
  const keys = [];
  await page.getByLabel("Filter").focus();
  for (const key of [..."src/m1", ...Array(6).fill("Backspace"), ..."file9", ...Array(5).fill("Backspace")]) {
    keys.push(await timed(() => page.keyboard.press(key).then(() => page.evaluate(whenDrawn, "main"))));
    await sleep(BATCH_MS);
  }
  const updates = [];
  for (let round = 0; round < 5; round++) {
    const path = `new${round}.ts`;
    const drawn = () => page.evaluate(whenDrawn, `.claim [title="${path}"]`);
    updates.push(await timed(() => send("POST", { paths: [path], create: true }).then(drawn)));
  }
  isBusy = false;
  await churn;
  await page.close();
  await stop();
  return { usable: median(loads), typing: quantile(keys, 0.9), update: median(updates) };
}

/** Runs in the page: the time since navigation at which a frame with this element had been drawn. */
async function whenDrawn(selector) {
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(selector));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now();
}
