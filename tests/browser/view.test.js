// The address, the keyboard and the themes.

import assert from "node:assert/strict";

import { fixture } from "./programs.js";
import { LAPTOP, chain, dump, pageTest, pageTestAt } from "./support.js";

const combines = fixture("logs/combines.log");

const sight = async (user) => [await user.place(), await user.phase(), await user.ids(".selected"), (await user.corners()).t30];

pageTest("a reload and a new tab have the same node, zoom and position", combines, async (user, newTab) => {
  await user.goTo("dag=0&node=t30");
  const opened = await sight(user);
  const { x, y } = await user.page.locator("#graph").boundingBox();
  await user.page.mouse.move(x + 200, y + 200);
  await user.page.mouse.wheel(0, -200);
  await user.page.waitForURL((url) => !url.hash.endsWith("_1"));
  await user.page.mouse.down();
  await user.page.mouse.move(x + 240, y + 230, { steps: 3 });
  await user.page.mouse.up();
  await user.press("c");
  const moved = await sight(user);
  assert.notDeepEqual(moved, opened);
  await user.reload();
  assert.deepEqual(await sight(user), moved);
  assert.equal(await user.page.getAttribute("#changes", "aria-pressed"), "true");
  assert.deepEqual(await sight(await newTab(user.page.url())), moved);
});

pageTest("the panel puts a node's line into words", fixture("text/extending-load.txt"), async (user) => {
  await user.goTo("dag=0&node=t5");
  assert.match(await user.text("#does"), /^load: reads, and may extend/);
  assert.match(await user.text("#panel .words"), /operand 0: the chain.*operand 1: address.*sign extension/);
});

pageTest("Back returns through phases and blocks to each view as it was", combines, async (user) => {
  await user.goTo("dag=0&node=t30");
  await user.press("+");
  const first = await sight(user);
  await user.press("ArrowRight", "-");
  const second = [await sight(user), await user.corners()];
  await user.press("]");
  assert.deepEqual([await user.place(), await user.phase()], ["keep_gap %bb.0 entry", "optimized-lowered"]);
  await user.back();
  assert.deepEqual([await sight(user), await user.corners()], second);
  await user.back();
  assert.deepEqual(await sight(user), first);
  await user.click("#panel .operands a");
  await user.back();
  assert.deepEqual(await sight(user), first);
});

pageTestAt(LAPTOP)("Back undoes a click on a node, a depth and Show changes", combines, async (user) => {
  await user.goTo("dag=1");
  await user.press("f");
  const views = [];
  const look = async () => [await user.ids(".selected"), await user.corners(), await user.texts("[aria-pressed=true]")];
  for (const control of ["#graph [data-id=t35]", "#graph [data-id=t34]", "#depth [value='1']", "#changes"]) {
    views.push(await look());
    await user.click(control);
    assert.notDeepEqual(await look(), views.at(-1));
  }
  for (const view of views.reverse()) {
    await user.back();
    assert.deepEqual(await look(), view);
  }
});

pageTestAt({ width: 2400, height: 1400 })("an address from a large window shows its node in a small one", combines, async (user, newTab) => {
  await user.click("#graph [data-id=t34]");
  assert.ok(await (await newTab(user.page.url(), { width: 900, height: 600 })).canRead("t34"));
});

pageTest("an address that names nothing says so, until that is read", combines, async (user, newTab) => {
  await user.goTo("dag=999&view=x_y_0&depth=-3&rewrite=9");
  assert.equal(await user.text("#status"), "This page has no DAG 999");
  await user.click("#status");
  assert.equal(await user.text("#status"), "");
  const other = await newTab(user.page.url().replace(/#.*/, "#dag=1&node=t999"));
  await other.page.setViewportSize({ width: 1100, height: 800 });
  await other.page.waitForURL(/size=1100x800/);
  await other.press("+", "t");
  assert.deepEqual([await other.phase(), await other.text("#status")], ["optimized-lowered", "This DAG has no node t999"]);
  await other.press("ArrowDown");
  assert.equal(await other.text("#status"), "");
});

pageTestAt(LAPTOP)("a browser that refuses to change the address does no harm", combines, async (user) => {
  await user.page.evaluate(() => {
    history.pushState = history.replaceState = () => {
      throw new DOMException("Too many", "SecurityError");
    };
  });
  await user.press("ArrowRight", "ArrowDown");
  await user.page.mouse.move(700, 300);
  await user.page.mouse.wheel(0, -200);
  assert.deepEqual([await user.phase(), await user.text("#status")], ["optimized-lowered", ""]);
  await user.page.evaluate(() => delete history.pushState && delete history.replaceState);
  await user.page.waitForURL(/dag=1&node=t34/);
  await user.back();
  assert.equal(await user.phase(), "initial");
});

pageTestAt(LAPTOP)("a browser that is too old gets a message", combines, async (user) => {
  await user.page.addInitScript(() => delete Map.groupBy);
  await user.reload();
  assert.match(await user.page.innerText("body"), /^This browser is too old/);
});

const many = Array.from({ length: 80 }, (_, at) => dump("Initial", `%bb.0 'f${at}:'`, chain(at ? 1 : 99))).join("");

pageTestAt(LAPTOP)("lists keep their scroll position", many, async (user) => {
  const lists = ["#lines", "#block-list"];
  const tops = () => Promise.all(lists.map((list) => user.page.$eval(list, (element) => element.scrollTop)));
  for (const list of lists) await user.page.$eval(list, (element) => element.scrollTo(0, 400));
  await user.press("+", "t");
  await user.click("#tabs [value=changes]");
  await user.click("#tabs [value=nodes]");
  await user.click("#lines :text('t22: ')");
  assert.deepEqual([await tops(), await user.ids(".selected")], [[400, 400], ["t22"]]);
  const row = user.page.locator("#block-list :text-is('f30')");
  const before = await row.boundingBox();
  await user.click("#block-list :text-is('f30')");
  assert.deepEqual([await user.place(), await row.boundingBox()], ["f30 %bb.0", before]);
});

pageTestAt(LAPTOP)("buttons stay under the pointer, and Enter keeps the focus", fixture("rewrites/add128.log"), async (user) => {
  const lefts = () => user.page.$$eval("button", (buttons) => buttons.map((button) => button.getBoundingClientRect().left));
  const before = await lefts();
  for (let click = 0; click < 12; click += 1) {
    await user.click("#next");
    assert.deepEqual(await lefts(), before);
  }
  await user.page.focus("#phases :text-is('initial')");
  await user.press("Enter", "Tab", "Enter");
  assert.deepEqual([await user.phase(), await user.text(":focus")], ["optimized-lowered", "optimized-lowered"]);
  await user.goTo("dag=0&node=t11");
  await user.page.focus("#panel .operands a");
  await user.press("Enter", "Enter");
  assert.deepEqual(await user.ids(".selected"), ["t2"]);
});

pageTestAt({ width: 720, height: 390 }, { width: 640, height: 300 })("the layout works at 200% zoom", combines, async (user) => {
  await user.goTo("dag=0&node=t30");
  assert.ok(await user.canRead("t30"));
  const { width, height } = await user.page.locator("#graph").boundingBox();
  assert.ok(width > 400 && height > 200, `${width}×${height}`);
  await user.press("l");
  const unreachable = await user.page.$$eval("button, input, nav a, footer span, #line, #lines .selected", (all) => all.filter((element) => {
    if (!element.checkVisibility()) return false;
    element.scrollIntoView({ block: "nearest" });
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return right > innerWidth || !element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  }).map((element) => element.outerHTML));
  assert.deepEqual(unreachable, []);
});

pageTest("no control keeps the arrow keys", combines, async (user) => {
  for (const control of ["#block-list .block >> nth=1", "#order [value=name]", "#depth [value='0']", "#changes", "#tabs [value=nodes]"]) {
    await user.click("#phases :text-is('initial')");
    await user.click(control);
    await user.press("ArrowRight");
    assert.equal(await user.phase(), "optimized-lowered", control);
  }
});

pageTest("the keyboard alone does it all", combines, async (user) => {
  await user.press("g", "ArrowDown", "ArrowDown", "ArrowDown", "Enter");
  assert.equal(await user.place(), "keep_gap %bb.0 entry");
  await user.press("[", "ArrowDown", "o");
  assert.deepEqual(await user.ids(".selected"), ["t33"]);
  await user.press("ArrowUp", "ArrowDown", "u");
  assert.deepEqual(await user.ids(".selected"), ["t34"]);
  const [x, y] = (await user.corners()).t34;
  await user.press("Shift+ArrowLeft", "Shift+ArrowUp");
  assert.deepEqual((await user.corners()).t34, [x + 120, y + 120]);
  const isInPanel = () => user.page.evaluate(() => document.activeElement.matches("#panel a"));
  for (let count = 0; count < 40 && !(await isInPanel()); count += 1) await user.press("Tab");
  await user.press("Enter");
  assert.deepEqual(await user.ids(".selected"), ["t33"]);
  await user.press("ArrowRight", "d", "d");
  assert.match(await user.text("#lines a"), /or .*→.*bswap/);
  await user.press("Escape", "l", "?");
  assert.deepEqual([await user.ids(".selected"), await user.page.isVisible("#blocks"), await user.page.isVisible("#keys")], [[], false, true]);
  await user.press("Escape");
  assert.equal(await user.page.isVisible("#keys"), false);
});

/** Each text whose contrast with what is behind it is under 4.5, the least that WCAG allows. */
const faintTexts = ({ page }) => page.evaluate(() => {
  const luminance = (color) => {
    const [red, green, blue] = color.match(/[\d.]+/g).map((it) => it / 255).map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => {
    const box = element.closest(".node")?.querySelector(".box");
    const color = box ? getComputedStyle(box).fill : getComputedStyle(element).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : color;
  };
  const hasText = (element) => Array.from(element.childNodes).some((it) => it instanceof Text && it.data.trim() !== "");
  const texts = Array.from(document.querySelectorAll("body :not(script, noscript, :disabled)")).filter(hasText);
  return texts.filter((element) => {
    const style = getComputedStyle(element);
    const [a, b] = [element instanceof SVGElement ? style.fill : style.color, behind(element)].map((it) => luminance(it) + 0.05);
    return Math.max(a / b, b / a) < 4.5;
  }).map((it) => it.outerHTML);
});

const marked = fixture("rewrites/add128.log") + fixture("crashes/llvm22-asserts.txt");

pageTest("every mark can be read in both themes, and the theme outlasts Back and a reload", marked, async (user) => {
  for (const theme of ["dark", "light"]) {
    await user.press("t");
    for (const hash of ["dag=2&node=t24&changes=1", "dag=4&rewrite=1&node=t29", "dag=0&node=t11", "dag=7"]) {
      await user.goTo(hash);
      await user.press("f");
      assert.deepEqual(await faintTexts(user), [], `${theme} ${hash}`);
    }
    await user.back();
    await user.reload();
    assert.equal(await user.page.getAttribute("html", "data-theme"), theme);
  }
});
