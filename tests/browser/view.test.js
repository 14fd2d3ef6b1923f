// The address, the keyboard and the themes.

import assert from "node:assert/strict";

import { fixture, pageTest } from "./support.js";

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

pageTest("an address that names nothing says so", combines, async (user) => {
  await user.goTo("dag=999&view=x_y_0&depth=-3&rewrite=9");
  assert.equal(await user.text("#status"), "This page has no DAG 999");
  await user.goTo("dag=1&node=t999");
  assert.deepEqual([await user.phase(), await user.text("#status")], ["optimized-lowered", "This DAG has no node t999"]);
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
