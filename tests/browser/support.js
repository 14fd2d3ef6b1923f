// Opens the page of `sdag view` in a headless Chromium. $CHROMIUM names the program.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { pageOf } from "./programs.js";

export const LAPTOP = { width: 1440, height: 900 };

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** What a user does to a page, and sees on it. Each action waits until the page has followed it. */
function userOf(page) {
  const settle = () => page.waitForSelector("body[aria-busy=false]");
  const act = (action) => async (...args) => {
    await action(...args);
    await settle();
  };
  return {
    page,
    open: act((url) => page.goto(url)),
    reload: act(() => page.reload()),
    click: act((selector) => page.click(selector)),
    type: act((text) => page.keyboard.type(text)),
    async press(...keys) {
      for (const key of keys) await act(() => page.keyboard.press(key))();
    },
    /** Changes the address of the open page, as Back and links do, and waits for it to be followed. */
    async navigate(action) {
      await page.evaluate(() => {
        window.moved = new Promise((done) => addEventListener("popstate", () => done(), { once: true }));
      });
      await page.evaluate(action.run, action.hash);
      await page.evaluate(() => window.moved);
      await settle();
    },
    back() {
      return this.navigate({ run: () => history.back() });
    },
    goTo(hash) {
      return this.navigate({ run: (hash) => (location.hash = hash), hash });
    },
    async search(text) {
      await this.press("/");
      await this.type(text);
      await page.locator("#tabs [value=found]", { hasText: /\d/ }).waitFor();
      await settle();
    },
    text: (selector) => page.textContent(selector),
    texts: (selector) => page.locator(selector).allTextContents(),
    ids: (marks = "") => page.$$eval(`#graph .node${marks}`, (nodes) => nodes.map((it) => it.dataset.id).sort()),
    phase: () => page.textContent("#phases [aria-current=true]"),
    place: () => page.$eval("#place", (it) => it.firstChild.textContent.trim()),
    scale: () => page.$eval("#canvas", (it) => it.getCTM().a),
    /** Where each node that is drawn is on the screen. */
    corners: () => page.$$eval("#graph .node", (nodes) => Object.fromEntries(nodes.map((it) =>
      [it.dataset.id, [it.getScreenCTM().e, it.getScreenCTM().f].map(Math.round)]))),
    /** Whether a node is wholly in view, under nothing else, with a name of 10 px or more. */
    canRead: (id) => page.$eval(`#graph [data-id="${id}"] .box`, (box) => {
      const { left, right, top, bottom } = box.getBoundingClientRect();
      const corners = [[left + 6, top + 6], [right - 6, bottom - 6]];
      return 12 * box.getCTM().a >= 10 && corners.every((it) => box.parentNode.contains(document.elementFromPoint(...it)));
    }),
  };
}

/** A test on the page for `log`, at each size. It fails on any console message or network request. */
export const pageTestAt = (...sizes) => (name, log, steps, options = []) => {
  for (const viewport of sizes) {
    test(`${name}, at ${viewport.width}×${viewport.height}`, async () => {
      const context = await browser.newContext({ viewport });
      context.setDefaultTimeout(20_000);
      const problems = [];
      context.on("console", (message) => problems.push(message.text()));
      context.on("weberror", (error) => problems.push(error.error().message));
      context.on("request", (request) => request.url().startsWith("file:") || problems.push(request.url()));
      const newTab = async (url, size = viewport) => {
        const user = userOf(await context.newPage());
        await user.page.setViewportSize(size);
        await user.open(url);
        return user;
      };
      try {
        await steps(await newTab(pageOf(log, options)), newTab);
        assert.deepEqual(problems, []);
      } finally {
        await context.close();
      }
    });
  }
};

export const pageTest = pageTestAt(LAPTOP, { width: 1024, height: 700 });

/** A dump with a title. `lines` are its nodes. */
export const dump = (phase, block, lines) =>
  `${phase} selection DAG: ${block}\nSelectionDAG has ${lines.length} nodes:\n${lines.map((it) => `  ${it}\n`).join("")}\n\n`;

/** `t0` to `t<count>`, each the operand of the next. */
export const chain = (count) =>
  ["t0: ch = EntryToken", ...Array.from({ length: count }, (_, at) => `t${at + 1}: ch = step t${at}`)];
