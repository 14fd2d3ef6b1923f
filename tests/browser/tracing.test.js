// The page against `sdag trace`, `sdag check` and `sdag explain`.

import assert from "node:assert/strict";

import { fixture, sdag } from "./programs.js";
import { LAPTOP, pageTestAt } from "./support.js";

const pageTest = pageTestAt(LAPTOP);
const splitLoad = fixture("page/split-load.log");

/** The steps of each of a trace's two trees, without the start, as the panel spells them. */
const treesOf = (text) => text.split("\nBackwards:\n").map((tree) => tree.split("\n").flatMap((row) => {
  const [, phase, line, evidence, words] = row.match(/^(\S+) +line (\d+) +(logged|inferred) +[│├└ ]*(.*)/) ?? [];
  const [, verb, node] = words?.match(/^(.*?)(?: (t\d+.*))?$/) ?? [];
  return words ? `${phase}: ${verb} (${evidence === "logged" ? `logged, line ${line}` : evidence})${node?.replace("   (", "(") ?? ""}` : [];
}).slice(1));

for (const [name, options] of [["page/split-load.log", []], ["rewrites/add128.log", []], ["logs/combines.log", ["--function", "be32"]]]) {
  const log = fixture(name);
  pageTest(`in ${name}, the panel has the steps and the words of sdag trace`, log, async (user) => {
    const dags = sdag(["print", "--format", "json", ...options], log).trim().split("\n").map((line) => JSON.parse(line));
    let compared = 0;
    for (const at of [0, dags.length - 1]) {
      for (const { id } of dags[at].nodes.filter((node) => node.id && node.operands.length > 0)) {
        const [future, past = []] = treesOf(sdag(["trace", "--node", id, ...options], log));
        await user.goTo(`dag=${at}&node=${id}`);
        assert.deepEqual([await user.texts("#panel .future li"), await user.texts("#panel .past li")], [future, past], id);
        compared += future.length + past.length;
      }
    }
    assert.ok(compared > 20, String(compared));
  }, options);
}

pageTest("a load that is split is followed to both halves, phase by phase, and back", splitLoad, async (user) => {
  const { ends } = JSON.parse(sdag(["trace", "--node", "t7", "--format", "json"], splitLoad));
  assert.deepEqual(ends, ["t14", "t17"]);
  await user.goTo("dag=0&node=t7");
  await user.press("ArrowRight");
  for (let phase = 2; phase <= 6; phase += 1) {
    await user.press("ArrowRight", "f");
    assert.deepEqual(await user.ids(":is(.selected, .partner)"), ends, await user.phase());
  }
  await user.goTo("dag=6&node=t14");
  await user.click("#phases :text-is('initial')");
  assert.equal(await user.text("#status"), "Followed t14 to t7 (logged)");
});

pageTest("a rewrite's row has all its results", splitLoad, async (user) => {
  await user.goTo("dag=2&rewrite=1");
  assert.match(await user.text("#lines .selected"), /^t7: .*→.*t14: v4i32,ch = load;.*t17: v4i32,ch = load;.*t18: ch = TokenFactor/);
});

pageTest("a node whose operand is promoted stays", fixture("page/promoted-operand.log"), async (user) => {
  await user.goTo("dag=2&rewrite=2");
  assert.deepEqual([await user.ids(".removed"), await user.ids(".changed"), await user.ids(".added")], [[], ["t13"], ["t21"]]);
  assert.match(await user.text("#lines .selected"), /^t13: i64 = select t8, t19, t6 +stays, with +t21: i8 = zero_extend t8/);
  assert.match(await user.text("#panel .rewrite .changed"), /t13 stays.*select t23, t19, t6/);
  // The log says that the next one is replaced.
  await user.press(".");
  assert.deepEqual([await user.ids(".removed"), await user.ids(".added")], [["t21"], ["t23"]]);
});

const wrongRotate = fixture("page/wrong-rotate.log");

pageTest("with --check, the page opens on the rewrite at fault, with its values", splitLoad + wrongRotate, async (user) => {
  const valueOf = (id) => user.text(`#graph [data-id=${id}] .computed`);
  assert.deepEqual([await user.place(), await user.phase()], ["rotate_twice %bb.0", "optimized-lowered"]);
  assert.deepEqual([await user.ids(".failed"), await user.ids(".differs")], [["t7"], ["t14"]]);
  assert.deepEqual([await valueOf("t3"), await valueOf("t7"), await valueOf("t14")], ["= 0x1", "= 0x100", "= 0x400"]);
  assert.ok(await user.canRead("t14"));
  assert.match(await user.page.innerText("#panel .failure"), /%0 = 0x1\s+\$w0\s+was\s+and is\s+≠\s+0x\?{5}\[\?001]00\s+0x400/);
  await user.click("#panel .places :text('The DAG after')");
  await user.press("f");
  assert.deepEqual([await user.ids(".differs"), await valueOf("t17")], [["t10", "t17", "t8"], "= 0x400"]);
  await user.press("ArrowLeft", "f");
  assert.deepEqual([await user.ids(".differs"), await valueOf("t7")], [["t10", "t7", "t8"], "= 0x100"]);
  await user.press("[", "]");
  assert.deepEqual(await user.ids(".differs"), ["t14"]);
}, ["--check"]);

pageTest("each of two faults has its own inputs, also in the dump between them", fixture("page/two-faults.log"), async (user) => {
  const faults = sdag(["check", "--format", "json"], fixture("page/two-faults.log")).trim().split("\n")
    .map((line) => JSON.parse(line)).filter((check) => check.verdict === "differs");
  assert.equal(faults.length, 2);
  for (const { index, line, inputs } of faults) {
    for (const dag of [index - 1, index]) {
      const options = ["eval", "--format", "json", "--index", String(dag), ...inputs.flatMap((input) => ["--set", input])];
      const { nodes } = JSON.parse(sdag(options, fixture("page/two-faults.log")));
      for (const [id, [value]] of Object.entries(nodes).filter(([, [first]]) => first !== "-").slice(-6)) {
        await user.goTo(`dag=${dag}&fault=${line}&node=${id}`);
        if ((await user.ids(".selected")).length === 0) continue;
        assert.equal((await user.text("#value")).split(" | ")[0], value, id);
        assert.equal(await user.text("#inputs"), inputs.map((input) => input.replace("=", " = ")).join("\n"));
      }
    }
  }
}, ["--check"]);

pageTest("the wrong half of a split value is marked and in view", fixture("miscompiles/wide_gap.log"), async (user) => {
  assert.deepEqual(await user.ids(".differs"), ["t32"]);
  assert.ok(await user.canRead("t32"));
}, ["--check"]);

pageTest("a page says what was proved, also when nothing differs", splitLoad, async (user) => {
  assert.match(await user.text("#tally"), /differs 0, proved 3, sampled 0, partial 1, unchecked 0/);
  await user.click("#phases :text-is('type-legalized')");
  assert.match(await user.text("#verdict"), /proved for all inputs/);
}, ["--check"]);

const crash = fixture("page/legalizer-crash.log");
const assertion = crash.replace(/\nLLVM ERROR: .*/, "llc: LegalizeTypes.cpp:7: void llvm::DAGTypeLegalizer::run(): Assertion `Lo' failed.");
const squeezed = (text) => text.replace(/\s+/g, "");

for (const [name, log] of [["a legalizer's crash", crash], ["an assertion", assertion]]) {
  pageTest(`${name} at the end of a log is the last phase of its block`, splitLoad + log, async (user) => {
    assert.deepEqual(await user.texts("#block-list span"), ["vec", "%bb.0", "f", "%bb.0"]);
    assert.deepEqual(await user.texts("#phases a"), ["initial", "optimized-lowered", "failure"]);
    assert.deepEqual([await user.ids(".selected.failed"), await user.text("#rewrite")], [["t19"], "3 rewrites"]);
    const panel = squeezed(await user.text("#panel .failure"));
    const [, ...lines] = sdag(["explain"], splitLoad + log).split("\n");
    for (const line of lines) assert.ok(panel.includes(squeezed(line.replace(/^ +- |:$/, ""))), line);
    assert.match(panel, /FunctionfBlock%bb.0,lastdumpedasoptimized-lowered/);
    await user.press("o");
    assert.match(await user.text("#panel .past"), /made from .*mul/);
    await user.press("ArrowLeft", "ArrowLeft");
    assert.match(await user.text("#line"), /= mul /);
  });
}
