// Times the page for a log, against the same browser opening the log as text.
//
//     SDAG=… CHROMIUM=… node tests/browser/benchmark.js LOG

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const ROUNDS = 5;
/** So many of the largest blocks are stepped through. */
const BLOCKS = 10;

const log = process.argv[2];
const folder = mkdtempSync(join(tmpdir(), "sdag-page-"));
const [html, text] = [join(folder, "page.html"), join(folder, "log.txt")];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Until the page has done its work and the frame after it has been painted. */
const painted = (page) => page.evaluate(async () => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  do await frame();
  while (document.body.ariaBusy === "true");
});

async function opened(file) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const time = await timed(() => page.goto(pathToFileURL(file).href, { timeout: 0 }).then(() => painted(page)));
  return { page, time };
}

function report(name, times) {
  const sorted = times.toSorted((a, b) => a - b);
  console.log(`${name}: median ${sorted[sorted.length >> 1].toFixed(0)} ms, worst ${sorted.at(-1).toFixed(0)} ms, of ${times.length}`);
}

report("sdag view", [await timed(() => execFileSync(process.env.SDAG, ["view", log, "-o", html]))]);
const [pageBytes, logBytes] = [html, log].map((file) => statSync(file).size);
console.log(`page: ${pageBytes} bytes, ${(pageBytes / logBytes).toFixed(3)} of the log`);

const [firsts, blocks, phases, searches] = [[], [], [], []];
for (let round = 0; round < ROUNDS; round += 1) {
  const { page, time } = await opened(html);
  const press = (key) => timed(() => page.keyboard.press(key).then(() => painted(page)));
  firsts.push(time);
  for (const key of ["c", "s", "g", "Enter"]) await press(key);
  for (let block = 0; block < BLOCKS; block += 1) {
    await press("ArrowDown");
    for (let left = await page.locator("#phases a").count(); left > 1; left -= 1) phases.push(await press("ArrowRight"));
    blocks.push(await press("]"));
  }
  searches.push(await timed(() => page.fill("#search", "or").then(() => page.locator("#tabs [value=found]", { hasText: /\d/ }).waitFor())));
  await page.close();
}
report("first picture", firsts);
report("next phase", phases);
report("next block", blocks);
report("first search", searches);
copyFileSync(log, text);
report("the log as text", [(await opened(text)).time]);

await browser.close();
rmSync(folder, { recursive: true });
