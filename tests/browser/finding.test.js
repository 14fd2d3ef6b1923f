// Finding the place: the list of blocks, the search, and failures.

import assert from "node:assert/strict";

import { fixture, sdag } from "./programs.js";
import { LAPTOP, chain, dump, pageTest, pageTestAt } from "./support.js";

const block = (name, number, size) => dump("Initial", `%bb.${number} '${name}:b${number}'`, chain(size - 1));
const functions = `=== zeta\n${block("zeta", 0, 3)}${block("zeta", 1, 9)}=== alpha\n${block("alpha", 0, 5)}=== alpha\n${block("alpha", 1, 7)}`;
const rows = (user) => user.page.$$eval("#block-list a", (all) => all.map((it) => it.innerText.replace("\n", " | ")));

pageTest("the list has sizes, keeps namesakes apart, and can be sorted and filtered", functions, async (user) => {
  assert.deepEqual(await rows(user), [
    "zeta | 12 nodes", "%bb.0 b0 | 3", "%bb.1 b1 | 9", "alpha #1 | 5 nodes", "%bb.0 b0 | 5", "alpha #2 | 7 nodes", "%bb.1 b1 | 7",
  ]);
  await user.click("#order [value=size]");
  assert.deepEqual(await rows(user), ["zeta %bb.1 b1 | 9", "alpha #2 %bb.1 b1 | 7", "alpha #1 %bb.0 b0 | 5", "zeta %bb.0 b0 | 3"]);
  await user.click("#block-list a >> nth=1");
  assert.equal(await user.place(), "alpha #2 %bb.1 b1");
  await user.press("s");
  assert.equal((await rows(user))[0], "alpha #1 | 5 nodes");
  await user.press("g");
  await user.type("ze b1");
  assert.deepEqual(await rows(user), ["zeta | 9 nodes", "%bb.1 b1 | 9"]);
  await user.press("Enter");
  assert.equal(await user.place(), "zeta %bb.1 b1");
});

pageTest("without LLVM's `===` lines, a block that comes again starts a function", block("f", 0, 2) + block("f", 0, 4), async (user) => {
  assert.deepEqual(await user.texts("#block-list .function span"), ["f #1", "f #2"]);
});

// More than one chunk of the page's data lies between the first block and the last.
const far = dump("Initial", "%bb.0 'near:'", ["t0: ch = EntryToken", "t1: i8 = xor t0, Constant:i8<7>", "t2: ch = TokenFactor t0, t1"])
  + Array.from({ length: 300 }, (_, at) => block("filler", at, 20)).join("")
  + dump("Initial", "%bb.0 'far:'", ["t0: ch = EntryToken", "t1: i8 = or t0, t0", "t2: i8 = X86ISD::OR t1, Constant:i8<77>"]);

pageTest("a search covers the whole log, and whole opcodes come first", far, async (user) => {
  await user.search("or");
  assert.equal(await user.text("#tabs [value=found]"), "Found 1 exact, 3 in part");
  assert.deepEqual((await user.texts("#lines a span")).map((it) => it.split(" ")[3]), ["or", "X86ISD::OR", "xor", "TokenFactor"]);
  assert.deepEqual(await user.ids(".found"), []);
  await user.press("Enter");
  assert.deepEqual([await user.place(), await user.ids(".selected"), await user.ids(".found")], ["far %bb.0", ["t1"], ["t1"]]);
  await user.press("Enter", "Enter");
  assert.deepEqual([await user.place(), await user.ids(".selected")], ["near %bb.0", ["t1"]]);
  await user.press("Escape");
  await user.search("<77>");
  await user.click("#lines a");
  assert.match(await user.text("#line"), /X86ISD::OR/);
  await user.search("i8<7");
  assert.equal(await user.text("#tabs [value=found]"), "Found 1 exact, 1 in part");
  assert.match((await user.texts("#lines a"))[0], /<7>/);
  await user.press("Escape");
  await user.search("t2");
  assert.match((await user.texts("#lines a"))[0], /^t2: .*far %bb.0, initial$/);
  assert.ok((await user.texts("#lines a")).every((it) => it.startsWith("t2: ")));
});

const subs = (name, opcode) => `=== ${name}\n${dump("Initial", `%bb.0 '${name}:'`, chain(1))}`
  + dump("Legalized", `%bb.0 '${name}:'`, ["t0: ch = EntryToken", `t2: i8 = ${opcode} t0, t0`]);
const places = (user) => user.texts("#lines a small");

pageTestAt(LAPTOP)("a search prefers the open block in all its phases, and ranks again in another", ["a", "b", "c"].map((name) => subs(name, "sub")).join(""), async (user) => {
  const [a, b, c] = ["a", "b", "c"].map((name) => `${name} %bb.0, legalized`);
  await user.goTo("dag=2");
  await user.search("sub");
  assert.deepEqual(await places(user), [b, a, c]);
  await user.press("Escape", "]");
  assert.deepEqual(await places(user), [c, a, b]);
  const visited = [];
  await user.press("/");
  for (let step = 0; step < 3; step += 1) {
    await user.press("Enter");
    visited.push((await user.place())[0]);
  }
  assert.deepEqual(visited, ["c", "a", "b"]);
});

const findable = subs("flags", "X86ISD::SUB") + fixture("page/promoted-operand.log");

pageTestAt(LAPTOP)("a search finds functions, and nodes that only a rewrite has", findable, async (user) => {
  await user.search("sub");
  assert.equal(await user.text("#lines a span"), "t2: i8 = X86ISD::SUB t0, t0");
  assert.deepEqual(await user.texts("#lines .found"), []);
  await user.press("Escape");
  await user.search("sel");
  assert.equal(await user.text("#lines .found span"), "function sel");
  await user.press("Enter", "Escape");
  assert.equal(await user.place(), "sel %bb.0");
  await user.search("zero_extend");
  await user.click("#lines a");
  assert.deepEqual([await user.text("#rewrite"), await user.text("#line")], ["2 of 3", "t21: i8 = zero_extend t8"]);
});

const withLine = ({ line, text }) => (line ? `Line ${line}: ${text}` : text);

for (const name of ["llvm22-release.txt", "llvm22-asserts.txt"]) {
  const crash = fixture(`crashes/${name}`);
  pageTest(`the crash ${name} opens on its node, with the words and ids of sdag explain`, crash, async (user) => {
    const [line] = sdag(["explain"], crash).match(/t\d+: .*/);
    const id = line.split(":")[0];
    assert.deepEqual([await user.ids(".failed"), await user.text("#line")], [[id], line]);
    assert.ok(await user.canRead(id));
    const { findings } = JSON.parse(sdag(["explain", "--format", "json"], crash));
    for (const [kind, list] of [["fact", ".facts"], ["guess", ".guesses"], ["advice", ".advice"]]) {
      assert.deepEqual(await user.texts(`#panel ${list} li`), findings.filter((finding) => finding.kind === kind).map(withLine));
    }
    await user.search(crash.match(/Cannot select: (\w+)/)[1]);
    assert.deepEqual(await user.ids(".found"), [id]);
    await user.press("Escape", "o");
    assert.equal(await user.page.isVisible("#panel .facts"), false);
    await user.goTo(`dag=0&node=${crash.match(/Cannot select: (\w+)/)[1]}`);
    assert.deepEqual([await user.ids(".selected"), await user.page.isVisible("#panel .facts")], [[id], true]);
  });
}

const crashing = `${block("fine", 0, 3)}${dump("Legalized", "%bb.0 'f:'", ["t0: ch = EntryToken", "t1: i32 = ctpop t0", ...chain(60).slice(2)])}`
  + "LLVM ERROR: Cannot select: t1: i32 = ctpop t0\nIn function: f\n";

pageTest("a crash at the end of a log opens in its block's last dump", crashing, async (user) => {
  assert.deepEqual([await user.place(), await user.phase(), await user.ids(".failed")], ["f %bb.0", "legalized", ["t1"]]);
  assert.ok(await user.canRead("t1"));
  await user.press("[");
  assert.deepEqual(await user.ids(".failed"), []);
  await user.click("#panel .failure a");
  assert.deepEqual(await user.ids(".selected.failed"), ["t1"]);
});

pageTest("a failure of the legalizer is marked too", fixture("errors/legalizer-with-node.txt"), async (user) => {
  assert.match(await user.text("#panel .failure h2"), /Do not know how to/);
  assert.equal(await user.phase(), "failure");
  assert.equal((await user.ids(".selected.failed")).length, 1);
});

pageTest("an excerpt with no error opens on its last node, unmarked", fixture("errors/operand-shown-earlier.txt"), async (user) => {
  assert.match(await user.text("#panel .facts"), /reports no error/);
  assert.deepEqual([(await user.ids(".selected")).length, await user.ids(".failed")], [1, []]);
  assert.match(await user.text("#panel .operands"), /fneg/);
});

const name = `</script><img src="x">"{\\`;

pageTest("names stay text", `Cannot select: t7: i8 = W ExternalSymbol:i8'</template><b>'\nIn function: ${name}\n`, async (user) => {
  await user.press("l");
  await user.search("<b>");
  assert.equal(await user.place(), name);
  for (const part of ["#line", "#lines", "#graph"]) assert.match(await user.text(part), /<b>/);
  assert.equal(await user.text("#block-list .function span"), name);
  assert.equal(await user.page.locator("img, b").count(), 0);
});
