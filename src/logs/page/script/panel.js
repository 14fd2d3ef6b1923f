// The panel beside the graph: the failure, the rewrite, and the selected node with its history.

import { contents, idIn } from "./data.js";
import { brief, counted, fill, html, part } from "./dom.js";
import { describeFailures } from "./failures.js";
import { historyOf, whereShown } from "./history.js";
import { linkTo, section } from "./links.js";
import { kindOf, rewriteThatMakes, state, view } from "./state.js";
/** @import { Rewrite } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Step } from "./history.js" */
/** @import { Box } from "./scene.js" */
/** @import { Target } from "./state.js" */

/** A longer list is folded, so that the history stays in sight. */
const FEW_ITEMS = 12;
/** A history is indented no further, in a panel this narrow. */
const [MAX_DEPTH, INDENT] = [5, 10];

/** @type {typeof view | undefined} What the panel shows. */
let described;

/** @type {(box: Box) => Target} */
const here = (box) => ({ dag: state.dag, rewrite: state.rewrite, node: box.key });

const LINE_SIGNS = { added: "+ ", changed: "~ ", removed: "− " };

/** @type {(rewrite: Rewrite) => Child[]} */
function describeRewrite({ line, lastLine, rule, changes }) {
  const lines = section("rewrite", `Logged on lines ${line} to ${lastLine}`, changes, (change) => {
    const [text, box] = [view.block.texts[change.before ?? change.after ?? 0], view.whole.boxes[change.node ?? 0]];
    const later = kindOf(change) === "changed" && view.block.texts[change.after ?? 0];
    return html("li", { class: kindOf(change) },
      html("code", {}, LINE_SIGNS[kindOf(change)], linkTo(here(box), brief(text))),
      later && html("small", {}, `${box.card.id} stays. The log next shows it as`),
      later && html("code", {}, brief(later)));
  });
  return [html("h2", {}, `Rewrite ${state.rewrite}`, rule && `: ${rule}`), ...lines];
}

/** @type {(stage: number, line: number) => Target | undefined} The rewrite that has a line. */
function rewriteOf(stage, line) {
  const at = view.block.phases.findIndex((phase) => phase.stage === stage);
  const found = view.block.phases[at]?.rewrites?.findIndex((it) => it.line <= line && line <= it.lastLine) ?? -1;
  return found < 0 ? undefined : { dag: view.listing.dags[at], rewrite: found + 1 };
}

/** @type {(step: Step, at: number) => HTMLElement} */
function describeStep({ depth, verb, stage, life, text, line, isLogged, remarks }, at) {
  const { block, listing } = view;
  if (at === block.history?.maxSteps) return html("li", {}, html("small", {}, "`sdag trace` shows the rest."));
  const evidence = isLogged ? ["(logged, ", linkTo(rewriteOf(stage, line), `line ${line}`), ")"] : ["(inferred)"];
  const shownIn = life === null ? rewriteOf(stage, line) : whereShown(block, listing.dags, life, stage);
  const style = `margin-left: ${Math.min(depth, MAX_DEPTH) * INDENT}px`;
  return html("li", { class: `step ${isLogged ? "logged" : "inferred"}`, style },
    html("small", {}, `${block.stages[stage]}: ${verb} `, html("b", {}, ...evidence)),
    text && html("code", {}, linkTo(shownIn, brief(text))),
    remarks && html("small", {}, remarks));
}

/** @type {(box: Box) => Child[]} */
function describeHistory({ life, key }) {
  if (life === null) {
    const rewrite = view.rewrite ? 0 : rewriteThatMakes(key);
    return [rewrite > 0 && html("p", { class: "past" }, "Made by ", linkTo({ dag: state.dag, rewrite, node: key }, `rewrite ${rewrite}`))];
  }
  const history = historyOf(view.block, life);
  if (!history) return [html("p", {}, html("small", {}, "This block's histories are too long for the page. `sdag trace` shows this one."))];
  return [
    ...section("past", "Came from", history.past, describeStep),
    ...section("future", `Ends in ${history.ends || "no known node"}`, history.future, describeStep),
  ];
}

/** @type {(name: string, noun: string, items: [string, Box][]) => Child[]} */
function describeNeighbours(name, noun, items) {
  const [heading, list] = section(name, counted(items.length, noun), items, ([label, box]) =>
    html("li", { class: "near", title: box.text }, html("small", {}, label), linkTo(here(box), brief(box.text) || `${box.key} (not shown)`)));
  return items.length > FEW_ITEMS ? [html("details", {}, html("summary", {}, counted(items.length, noun)), list)] : [heading, list];
}

/** @type {(line: number) => Child[]} One of the page's lines of words, in which backticks mark a name. */
const inWords = (line) => contents.words[line].split("`").map((piece, at) => (at % 2 ? html("var", {}, piece) : piece));

/** @type {(group: string) => Child} To its first node. */
function linkToGroup(group) {
  const first = view.whole.boxes.find((box) => box.card.group === group);
  return linkTo(first && here(first), group);
}

/** @type {(box: Box) => Child[]} */
function describeNode(box) {
  const { block, phase, rewrite, whole } = view;
  const { key, card, text } = box;
  const changes = rewrite ? [] : phase.changes;
  const was = changes?.find((change) => whole.boxes[change.node ?? -1] === box && kindOf(change) === "changed")?.before;
  // A diff also pairs nodes by their places.
  const isRenamed = was !== undefined && idIn(block.texts[was]) !== card.id;
  /** @type {(heading: string, marks: string, line: number | undefined) => Child[]} */
  const otherLine = (heading, marks, line) =>
    line === undefined ? [] : [html("h3", {}, heading), html("code", { class: `whole ${marks}` }, block.texts[line])];
  return [
    html("h2", {}, `${key} ${card.name}`),
    html("code", { class: "whole", id: "line" }, text || "Here the log has this node only as an operand."),
    card.group !== undefined && html("p", { id: "group" }, "In ", linkToGroup(card.group)),
    card.words.length > 0 && html("p", { id: "does" }, `${card.name}: `, ...inWords(card.words[0])),
    card.value && html("h3", {}, card.marks.includes("differs") ? "Its value, which the phase changes" : "Its value"),
    card.value && html("code", { class: "whole", id: "value" }, card.value),
    view.fault && html("h3", {}, "For the inputs"),
    view.fault && html("code", { class: "whole", id: "inputs" }, view.fault.inputs),
    ...otherLine("With the log's ids", "", card.original),
    ...otherLine(isRenamed ? "In its place before this phase (inferred)" : "Before this phase", "removed", was),
    ...describeNeighbours("operands", "operand node", box.operands.map((it) => [`${it.number}: `, it.def])),
    ...section("successors", "Leads to", card.successors ?? [], (group) => html("li", {}, linkToGroup(group))),
    ...describeNeighbours("users", "user", Array.from(new Set(box.uses.map((it) => it.user)), (it) => ["", it])),
    ...describeHistory(box),
    ...section("words", "Its parts, in words", card.words.slice(1), (line) => html("li", {}, ...inWords(line))),
  ];
}

/** @type {() => Child[]} */
function describePhase() {
  const { block, phase, changes } = view;
  const counts = Array.from(Map.groupBy(changes, kindOf), ([kind, list]) => `${list.length} ${kind}`);
  return [
    html("h2", {}, block.stages[phase.stage]),
    html("p", {}, `${counted(phase.nodes, "node")}. Leaves are written inside their users.`),
    phase.isUnchanged && html("p", {}, "This phase changed nothing."),
    phase.verdict && html("p", { id: "verdict" }, `Against the dump before: ${phase.verdict}.`),
    counts.length > 0 && html("p", {}, `By this phase: ${counts.join(", ")}.`),
    html("p", {}, html("small", {}, "Select a node to see its operands, its users and its history.")),
  ];
}

export function drawPanel() {
  // What the reader has unfolded stays so.
  if (described === view) return;
  described = view;
  const { rewrite, selected } = view;
  const subject = selected ? describeNode(selected) : rewrite ? [] : describePhase();
  fill(part("panel"), [...describeFailures(), ...(rewrite ? describeRewrite(rewrite) : []), ...subject]);
}
