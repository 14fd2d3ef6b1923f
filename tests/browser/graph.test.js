// Reading one DAG, and stepping through its phases and rewrites.

import assert from "node:assert/strict";

import { fixture, sdag } from "./programs.js";
import { chain, dump, pageTest } from "./support.js";

const combines = fixture("logs/combines.log");
const add128 = fixture("rewrites/add128.log");

pageTest("a selection lights its neighbours, and the panel links to them", combines, async (user) => {
  await user.click("#fit");
  await user.click("#graph [data-id=t30]");
  assert.deepEqual(await user.ids(".selected"), ["t30"]);
  assert.deepEqual(await user.ids(".operand"), ["t25", "t29"]);
  assert.deepEqual(await user.ids(".user"), ["t33"]);
  assert.equal(await user.text("#line"), "t30: i32 = or t25, t29");
  assert.equal(await user.text("#lines .selected"), await user.text("#line"));
  await user.click("#panel .operands a >> nth=1");
  assert.deepEqual(await user.ids(".selected"), ["t29"]);
  await user.click("#panel .users a");
  assert.deepEqual(await user.ids(".selected"), ["t30"]);
});

pageTest("the selection follows its node, says if that is a guess, and retraces its steps", combines, async (user) => {
  await user.goTo("dag=0&node=t12");
  await user.press("ArrowRight");
  assert.equal(await user.phase(), "optimized-lowered");
  assert.equal(await user.text("#status"), "Followed t12 to t35 (inferred)");
  await user.click("#phases :text-is('selected')");
  assert.match(await user.text("#line"), /^t35: .*MOV32rm/);
  await user.click("#phases :text-is('initial')");
  assert.deepEqual(await user.ids(".selected"), ["t12"]);
  assert.deepEqual(await user.texts("#phases .unchanged"), ["type-legalized", "legalized", "optimized-legalized"]);
  assert.match((await user.texts("#panel .future .inferred"))[0], /folded into \(inferred\)t35/);
  const morph = combines.split("\n").findIndex((it) => it.includes("Morphed node: t35")) + 1;
  assert.match(await user.text("#panel .future .logged"), new RegExp(`changed to \\(logged, line ${morph}\\)t35: .*MOV32rm`));
});

pageTest("a history shows every part, and the line of each logged link", add128, async (user) => {
  await user.goTo("dag=0&node=t11");
  const future = (await user.texts("#panel .future li")).join("\n");
  assert.ok(future.includes("ADD64rr") && future.includes("ADC64rr"), future);
  const logged = (await user.texts("#panel .future .logged")).filter((it) => !it.includes("changed to"));
  assert.ok(logged.length > 2);
  for (const step of logged) {
    const [, line, text] = step.match(/\(logged, line (\d+)\)(.*?)(\(loses .*)?$/);
    assert.ok(add128.split("\n")[line - 1].endsWith(text), step);
  }
  await user.click("#panel .future .logged b a");
  assert.deepEqual([await user.phase(), await user.ids(".removed")], ["type-legalized", ["t11"]]);
  await user.goTo("dag=2&node=t24");
  assert.match(await user.text("#panel .past .logged"), /made from .*t11: i128 = add nsw t9, t10/);
});

pageTest("rewrites can be stepped through, into the next phase and back out", add128, async (user) => {
  await user.press(".");
  assert.deepEqual([await user.phase(), await user.text("#rewrite")], ["type-legalized", "1 of 2"]);
  assert.deepEqual([await user.ids(".removed"), await user.ids(".added")], [["t11"], ["t23", "t24"]]);
  await user.press(".", ".");
  assert.deepEqual([await user.phase(), await user.text("#rewrite")], ["legalized", "1 of 4"]);
  assert.match(await user.text("#lines .selected"), /^t24: .*uaddo_carry.*→ {2}t32: .*merge_values/);
  await user.click("#previous");
  assert.equal(await user.text("#rewrite"), "2 of 2");
  await user.reload();
  assert.equal(await user.text("#rewrite"), "2 of 2");
  await user.press("r");
  assert.equal(await user.text("#rewrite"), "2 rewrites");
  await user.click("#phases :text-is('selected')");
  await user.press("ArrowDown", "r");
  assert.deepEqual((await user.texts("#graph :is(.removed, .added) .name")).sort(), ["RET", "X86ISD::RET_GLUE"]);
  const corners = await user.corners();
  const [[old], [made]] = [await user.ids(".removed"), await user.ids(".added")];
  assert.ok(corners[old][0] < corners[made][0]);
  await user.press("r");
  assert.deepEqual(await user.ids(".selected"), ["t22"]);
});

const long = dump("Initial", "%bb.0 'f:'", chain(3000));

pageTest("a large DAG opens readable on its root, and only what is in view is drawn", long, async (user) => {
  assert.ok(await user.canRead("t3000"));
  assert.ok((await user.ids()).length < 40 && (await user.texts("#lines a")).length < 40);
  await user.goTo("dag=0&node=t1500");
  assert.ok(await user.canRead("t1500"));
  await user.press("f");
  assert.ok(await user.page.isVisible("#graph .outline"));
  await user.press("ArrowDown");
  assert.ok(await user.canRead("t1501"));
});

pageTest("the overview shows where the view is, and moves it", long, async (user) => {
  const [map, frame] = await Promise.all(["#map", "#frame"].map((it) => user.page.locator(it).boundingBox()));
  assert.ok(frame.y > map.y + 0.9 * map.height);
  await user.click("#map");
  assert.ok((await user.ids()).every((id) => Math.abs(id.slice(1) - 1500) < 60));
  assert.ok(Math.abs((await user.page.locator("#frame").boundingBox()).y - map.y - map.height / 2) < 4);
});

pageTest("a node can be shown alone, to a depth", combines, async (user) => {
  await user.goTo("dag=0&node=t30");
  await user.press("1");
  assert.deepEqual(await user.ids(), ["t25", "t29", "t30", "t33"]);
  for (const id of await user.ids()) assert.ok(await user.canRead(id), id);
  await user.click("#depth [value='2']");
  await user.reload();
  await user.press("f");
  assert.deepEqual(await user.ids(), ["t17", "t24", "t25", "t28", "t29", "t30", "t33", "t34"]);
  await user.press("0", "f");
  assert.equal((await user.ids()).length, 25);
});

// The new nodes would take the left of each layer, and push the others aside.
const stays = ["t0: ch = EntryToken", "t1: i32 = left t0", "t2: i32 = right t0", "t3: i32 = neg t1", "t4: i32 = abs t2"];
const grows = dump("Initial", "%bb.0 'f:'", [...stays, "t5: i32 = add t3, t4", "t9: ch = ret t5"])
  + dump("Legalized", "%bb.0 'f:'", [...stays, "t6: i32 = a_long_new_name t0", "t7: i32 = not t6", "t8: i32 = fma t7, t4, t3", "t9: ch = ret t8"]);

pageTest("nodes that survive a phase stay where they were", grows, async (user) => {
  await user.press("-", "-");
  const before = await user.corners();
  await user.press("ArrowRight");
  const after = await user.corners();
  for (const id of ["t1", "t2", "t3", "t4", "t9"]) {
    assert.ok(after[id][0] === before[id][0] && Math.abs(after[id][1] - before[id][1]) < 30, `${id}: ${before[id]} to ${after[id]}`);
  }
});

const stores = Array.from({ length: 400 }, (_, at) => `t${at + 1}`);
const wide = dump("Initial", "%bb.0 'f:'", [
  "t0: ch = EntryToken",
  ...stores.map((id) => `${id}: ch = put t0, /home/someone/a/very/long/path/to/the/sources/file.c:3:7`),
  `t401: ch = TokenFactor ${stores.join(", ")}`,
]);

pageTest("a TokenFactor of hundreds of operands is an ordinary box, and paths are cut", wide, async (user) => {
  assert.ok(await user.canRead("t401"));
  assert.match(await user.text("#graph [data-id=t401]"), /400 operands/);
  await user.press("ArrowDown");
  assert.equal(await user.text("#panel summary"), "400 operand nodes");
  await user.press("o");
  assert.deepEqual(await user.texts("#graph .selected .row"), ["file.c:3:7"]);
  assert.equal(await user.text("#lines .selected"), "t1: ch = put t0, …/file.c:3:7");
  assert.match(await user.text("#line"), /\/home\/someone\/a\/very/);
  await user.press("f");
  const xs = Object.values(await user.corners()).map(([x]) => x);
  assert.ok((Math.max(...xs) - Math.min(...xs)) / (await user.scale()) < 1500);
});

/** The lines that `sdag diff` marks, as the page spells them. */
const diffOf = (options) => sdag(["diff", ...options], combines).split("\n")
  .filter((line) => /^[-+] /.test(line)).map((line) => line.replace(/^-/, "−"));

/** Every row of the list below the graph, of which only those in view exist. */
const allLines = ({ page }) => page.$eval("#lines", async (list) => {
  const rows = [];
  for (let top = 0; top < list.scrollHeight; top += list.clientHeight / 2) {
    list.scrollTop = top;
    list.dispatchEvent(new Event("scroll"));
    for (const row of list.querySelectorAll("a, p")) rows[row.offsetTop] = row.textContent;
  }
  return rows.filter(Boolean);
});

for (const options of [["--phase", "selected"], ["--phase", "optimized-lowered"], ["--opcode", "BSWAP32r"]]) {
  const selectors = ["--function", "be32", ...options];
  pageTest(`with ${options.join(" ")}, the changes are those of sdag diff`, combines, async (user) => {
    await user.press("f");
    assert.deepEqual(await user.ids(".changed"), []);
    await user.press("c");
    assert.ok(diffOf(selectors).length > 4);
    assert.deepEqual(await allLines(user), diffOf(selectors));
    const [id] = await user.ids(".changed");
    await user.click(`#graph [data-id=${id}]`);
    const [was, is] = [await user.text("#panel .whole.removed"), await user.text("#line")];
    assert.ok(diffOf(selectors).join("\n").includes(`− ${was}\n+ ${is}`), `${was}\n${is}`);
  }, selectors);
}

pageTest("the legend has each kind of wire and mark, and no part is cut off", combines, async (user) => {
  const legend = await user.text("#legend");
  for (const word of ["value", "chain", "glue", "memory", "selected", "operand", "user", "new", "changed", "failed"]) {
    assert.ok(legend.includes(word), word);
  }
  const cut = await user.page.$$eval("button, input, nav a, footer span", (all) => all.filter((it) => {
    const { right, bottom } = it.getBoundingClientRect();
    return right > innerWidth || bottom > innerHeight;
  }).map((it) => it.outerHTML));
  assert.deepEqual(cut, []);
  const { width, height } = await user.page.locator("#graph").boundingBox();
  assert.ok(width > 500 && height > 400);
});

const loop = `Initial selection DAG: %bb.0 'f:'
SelectionDAG has 3 nodes:
Mirrored graph, roots: t3
  t1: u32 = phi t3
  t2: u32 = a_node_with_a_long_name t1
  t3: u32 = next t2
`;

pageTest("no wire passes under a box, not even one that closes a cycle", loop, async (user) => {
  const hidden = await user.page.evaluate(() => {
    const boxes = Array.from(document.querySelectorAll("#graph .box"), (it) => it.getBoundingClientRect());
    const points = Array.from(document.querySelectorAll("#graph .wire")).flatMap((wire) =>
      Array.from({ length: wire.getTotalLength() }, (_, at) => wire.getPointAtLength(at).matrixTransform(wire.getScreenCTM())));
    const isUnder = ({ x, y }) => boxes.some((it) => it.left + 3 < x && x < it.right - 3 && it.top + 3 < y && y < it.bottom - 3);
    return [points.length > 300, points.filter(isUnder).length];
  });
  assert.deepEqual(hidden, [true, 0]);
});

pageTest("a key leads from change to change", add128, async (user) => {
  await user.goTo("dag=2");
  const visited = [];
  for (const key of "nnnnnp") {
    await user.press(key);
    visited.push(...await user.ids(".selected:is(.added, .changed)"));
  }
  assert.deepEqual(visited, ["t23", "t25", "t24", "t26", "t23", "t26"]);
});

pageTest("an excerpt has its rewrites, and its lines are not compared", fixture("errors/hang-one-turn.txt"), async (user) => {
  await user.goTo("dag=1&changes=1");
  assert.deepEqual([await user.text("#tabs [value=changes]"), await user.ids(":is(.added, .changed)")], ["Changes 0", []]);
  await user.goTo("dag=0");
  assert.equal(await user.text("#rewrite"), "2 rewrites");
});
