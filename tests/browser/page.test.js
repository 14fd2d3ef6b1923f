// Drives the page of `sdag view` in a headless Chromium. $SDAG and $CHROMIUM name the programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "sdag-page-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

/** Runs `steps` on the page for `log`, and fails on any console error or network request. */
async function withPage(log, steps) {
  const file = join(folder, "page.html");
  execFileSync(process.env.SDAG, ["view", "-o", file], { input: log });
  const page = await browser.newPage();
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  const ids = (selector) => page.$$eval(selector, (nodes) => nodes.map((it) => it.dataset.id).sort());
  await steps(page, ids);
  assert.deepEqual(problems, []);
  await page.close();
}

test("a selection lights both panes and follows its node", () =>
  withPage(fixture("logs/combines.log"), async (page, ids) => {
    await page.click("#graph [data-id=t30]");
    for (const pane of ["#graph", "#text"]) {
      assert.deepEqual(await ids(`${pane} .selected`), ["t30"]);
      assert.deepEqual(await ids(`${pane} .operand`), ["t25", "t29"]);
      assert.deepEqual(await ids(`${pane} .user`), ["t33"]);
    }
    await page.click("#text [data-id=t12]");
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.textContent("nav [aria-current=true]"), "optimized-lowered");
    assert.deepEqual(await ids("#graph .selected"), ["t35"]);
    await page.click("nav :text-is('selected')");
    assert.match(await page.textContent("#text .selected"), /MOV32rm/);
    await page.click("nav :text-is('initial')");
    assert.deepEqual(await ids("#graph .selected"), ["t12"]);
    assert.equal(await page.locator("nav .unchanged").count(), 3);
  }));

test("search finds ids and opcodes", () =>
  withPage(fixture("logs/combines.log"), async (page, ids) => {
    await page.keyboard.press("/");
    await page.keyboard.type("shl");
    assert.deepEqual(await ids("#graph .found"), ["t16", "t24", "t9"]);
    const first = await ids("#graph .selected");
    await page.keyboard.press("Enter");
    assert.notDeepEqual(await ids("#graph .selected"), first);
    await page.fill("#search", "t2");
    assert.deepEqual(await ids("#graph .selected"), ["t2"]);
  }));

test("changes show, and a link restores the view", () =>
  withPage(fixture("logs/combines.log"), async (page, ids) => {
    await page.selectOption("#function", "keep_gap");
    await page.click("nav :text-is('optimized-lowered')");
    assert.equal(await page.isVisible(".removed"), false);
    await page.keyboard.press("c");
    assert.equal(await page.isVisible(".removed"), true);
    assert.deepEqual(await ids("#graph [data-change=added]"), ["t36", "t37", "t38"]);
    await page.click("#text [data-id=t38]");
    const view = () => page.getAttribute("#graph svg > g", "transform");
    const fitted = await view();
    await page.keyboard.press("+");
    await page.mouse.move(20, 300);
    await page.mouse.down();
    await page.mouse.move(90, 340, { steps: 3 });
    await page.mouse.up();
    assert.notEqual(await view(), fitted);
    const link = page.url();
    await page.reload();
    assert.equal(page.url(), link);
    assert.deepEqual(await ids("#graph .selected"), ["t38"]);
    assert.equal(await page.isVisible(".removed"), true);
    await page.click("#fit");
    assert.equal(await view(), fitted);
    await page.click("#theme");
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
  }));

test("a crash opens on its node, and names stay text", () => {
  const name = `</script><img src="x">"{\\`;
  const crash = `Cannot select: t7: i8 = W ExternalSymbol:i8'</template><b>'\nIn function: ${name}\n`;
  return withPage(`${fixture("logs/run-1.log")}${crash}`, async (page, ids) => {
    assert.deepEqual(await ids("#graph .selected"), ["t7"]);
    assert.equal(await page.inputValue("#function"), name);
    assert.match(await page.textContent("#text"), /<\/template><b>/);
  });
});

test("a whole opcode finds only its own nodes", () =>
  withPage("t1: i8 = xor t0, t0\nt2: i8 = or t1, t0\nt3: ch = CopyToReg t9, t2\n", async (page) => {
    await page.fill("#search", "or");
    const lines = await page.locator("#text .found").allTextContents();
    assert.ok(lines.length > 0 && lines.every((line) => line.includes("= or ")));
    await page.fill("#search", "copyto");
    assert.equal(await page.textContent("#found"), "1 found");
  }));

test("Back returns to the view before, and a menu leaves the arrows to the page", () =>
  withPage(fixture("logs/combines.log"), async (page, ids) => {
    await page.click("#text [data-id=t30]");
    await page.keyboard.press("+");
    const link = page.url();
    await page.focus("#function");
    await page.selectOption("#function", "keep_gap");
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.inputValue("#function"), "keep_gap");
    assert.equal(await page.textContent("nav [aria-current=true]"), "optimized-lowered");
    await page.goBack();
    await page.goBack();
    await page.waitForSelector("#graph .selected");
    assert.deepEqual(await ids("#graph .selected"), ["t30"]);
    assert.equal(page.url(), link);
  }));

test("the theme, and the place of a node that was brought into view, survive a reload", () =>
  withPage(fixture("logs/combines.log"), async (page) => {
    await page.click("#theme");
    for (let count = 0; count < 8; count += 1) await page.keyboard.press("+");
    await page.click("#text [data-id=t33]");
    const place = async () => Math.round((await page.locator("#graph .selected").boundingBox()).y / 10);
    const before = await place();
    await page.reload();
    assert.equal(await place(), before);
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
  }));
