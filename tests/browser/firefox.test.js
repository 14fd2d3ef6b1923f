// The page's main jobs in a headless Firefox, which $FIREFOX names, over WebDriver BiDi.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import puppeteer from "puppeteer-core";

import { fixture, pageOf } from "./programs.js";

const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX, timeout: 120_000 });
after(() => browser.close());

function firefoxTest(name, url, steps) {
  test(`${name}, in Firefox`, async () => {
    const [page, problems] = [await browser.newPage(), []];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    await page.setViewport({ width: 1280, height: 760 });
    // The page's policy forbids `eval`, on which Puppeteer's own waiting relies.
    const until = async (condition, argument) => {
      for (const end = Date.now() + 20_000; !(await page.evaluate(condition, argument)); ) assert.ok(Date.now() < end, String(condition));
    };
    const act = (action) => async (...args) => {
      await action(...args);
      await until(() => document.body.ariaBusy === "false");
    };
    const texts = (selector) => page.evaluate((wanted) => Array.from(document.querySelectorAll(wanted), (element) => element.textContent), selector);
    await act(() => page.goto(url))();
    await steps({
      page,
      texts,
      press: act((key) => page.keyboard.press(key)),
      type: act((text) => page.keyboard.type(text)),
      click: act(async (selector) => {
        const { x, y, width, height } = await page.evaluate((wanted) => document.querySelector(wanted).getBoundingClientRect().toJSON(), selector);
        await page.mouse.click(x + width / 2, y + height / 2);
      }),
      sees: (selector) => until((wanted) => document.querySelector(wanted) !== null, selector),
    });
    assert.deepEqual(problems, []);
    await page.close();
  });
}

firefoxTest("a node is clicked, followed and found, and Back returns", pageOf(fixture("page/split-load.log")), async (user) => {
  await user.click("#fit");
  await user.click("#graph [data-id=t7]");
  assert.match((await user.texts("#line"))[0], /^t7: v8i32,ch = load/);
  await user.press("ArrowRight");
  await user.press("ArrowRight");
  assert.deepEqual(await user.texts("#status"), ["Followed t7 to t17, t14 (logged)"]);
  await user.page.evaluate(() => history.back());
  await user.sees("#graph .selected[data-id=t7]");
  await user.press("/");
  await user.type("psubdrm");
  await user.sees("#lines a.found");
  await user.press("Enter");
  assert.deepEqual(await user.texts("#graph .selected .name"), ["PSUBDrm"]);
});

firefoxTest("a crash opens on its node", pageOf(fixture("page/legalizer-crash.log")), async (user) => {
  assert.deepEqual(await user.texts("#graph .selected.failed .name"), ["llvm.x86.bmi.pdep.64"]);
  assert.match((await user.texts("#panel .facts"))[0], /type legalizer/);
});

firefoxTest("a miscompile opens on its rewrite", pageOf(fixture("page/wrong-rotate.log"), ["--check"]), async (user) => {
  assert.deepEqual(await user.texts("#graph .differs .computed"), ["= 0x400"]);
  await user.press(".");
  assert.deepEqual(await user.texts("#rewrite"), ["2 of 2"]);
});
