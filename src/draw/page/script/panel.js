// The panel beside the graph: the failure, the rewrite, and the selected node with its history.

import { contents } from "./data.js";
import { brief, counted, fill, html, part } from "./dom.js";
import { MAX_STEPS, futureOf, pastOf, whereShown } from "./history.js";
import { hashOf, kindOf, state, view } from "./state.js";
/** @import { Failure, Rewrite } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Step } from "./history.js" */
/** @import { Box } from "./scene.js" */
/** @import { Target } from "./state.js" */

/** Of a longer list of operands, users or lines, the panel says only how many more there are. */
const MAX_ITEMS = 500;
/** A longer list is folded, so that the history stays in sight. */
const FEW_ITEMS = 12;
/** A history is indented no further, in a panel this narrow. */
const [MAX_DEPTH, INDENT] = [5, 10];

/** @type {(target: Target | undefined, text: string) => Child} */
const linkTo = (target, text) => (target ? html("a", { href: hashOf(target) }, text) : text);

/** @type {(box: Box) => Target} */
const here = (box) => ({ dag: state.dag, rewrite: state.rewrite, node: box.key });

/** @type {<T>(name: string, heading: string, items: T[], item: (item: T) => HTMLElement) => Child[]} */
const section = (name, heading, items, item) => {
  const more = items.length > MAX_ITEMS && html("li", {}, `and ${items.length - MAX_ITEMS} more`);
  return items.length === 0 ? [] : [html("h3", {}, heading), html("ul", { class: name }, ...items.slice(0, MAX_ITEMS).map(item), more)];
};

/** @type {(failure: Failure) => HTMLElement} */
function describeFailure({ line, message, function: name, target, pass, facts, guesses, advice, dag, node }) {
  // A browser would break an option such as `-C` after its hyphen.
  const item = (/** @type {string} */ text) =>
    html("li", {}, ...text.split(/(?<= )(-\S+)/).map((piece, at) => (at % 2 ? html("span", { class: "option" }, piece) : piece)));
  // It makes way once the reader looks at something else.
  const isOpen = (dag ?? state.dag) === state.dag && !view.rewrite && [node, ""].includes(state.node);
  return html("details", { class: "failure", ...(isOpen && { open: "" }) },
    html("summary", {}, html("h2", {}, message)),
    html("p", {}, node && dag && linkTo({ dag, node }, node), " ",
      html("small", {}, [`line ${line}`, name, target, pass].filter(Boolean).join(" · "))),
    ...section("facts", "Known", facts, item),
    ...section("guesses", "Guessed", guesses, item),
    ...section("advice", "To try (not checked)", advice, item));
}

/** @type {() => Child[]} Those of this block in full, and a link to each of the others. */
export function describeFailures() {
  const isHere = (/** @type {Failure} */ it) => it.dag === undefined || view.listing.dags.includes(it.dag);
  const link = (/** @type {Failure} */ { dag = "", node, line, message }) => html("li", {}, linkTo({ dag, node }, `Line ${line}: ${message}`));
  const elsewhere = section("", "Failures in other blocks", contents.failures.filter((it) => !isHere(it)), link);
  const own = contents.failures.filter(isHere).slice(0, MAX_ITEMS).map(describeFailure);
  return [...own, elsewhere.length > 0 && html("section", { class: "failure" }, ...elsewhere)];
}

/** @type {(rewrite: Rewrite) => Child[]} */
function describeRewrite({ line, lastLine, rule, changes }) {
  const lines = section("rewrite", `Logged on lines ${line} to ${lastLine}`, changes, (change) => {
    const text = view.block.texts[change.before ?? change.after ?? 0];
    return html("li", { class: kindOf(change) },
      html("code", {}, change.before === undefined ? "+ " : "− ", linkTo(here(view.whole.boxes[change.node ?? 0]), brief(text))));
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
function describeStep({ depth, verb, stage, life, text, line }, at) {
  if (at === MAX_STEPS) return html("li", {}, html("small", {}, "`sdag trace` shows the rest."));
  const evidence = line === undefined ? ["(inferred)"] : ["(logged, ", linkTo(rewriteOf(stage, line), `line ${line}`), ")"];
  const shownIn = whereShown(view.block, view.listing.dags, life, verb === "changed from" ? stage - 1 : stage);
  const style = `margin-left: ${Math.min(depth, MAX_DEPTH) * INDENT}px`;
  return html("li", { class: `step ${line === undefined ? "inferred" : "logged"}`, style },
    html("small", {}, `${view.block.stages[stage]}: ${verb} `, html("b", {}, ...evidence)),
    text && html("code", {}, linkTo(shownIn, brief(text))));
}

/** @type {(name: string, noun: string, items: [string, Box][]) => Child[]} */
function describeNeighbours(name, noun, items) {
  const [heading, list] = section(name, counted(items.length, noun), items, ([label, box]) =>
    html("li", { class: "near", title: box.text }, html("small", {}, label), linkTo(here(box), brief(box.text) || `${box.key} (not shown)`)));
  return items.length > FEW_ITEMS ? [html("details", {}, html("summary", {}, counted(items.length, noun)), list)] : [heading, list];
}

/** @type {(box: Box) => Child[]} */
function describeNode(box) {
  const { block, phase } = view;
  const { key, card, text, life } = box;
  const was = view.changes.find((it) => view.whole.boxes[it.node ?? -1] === box && kindOf(it) === "changed")?.before;
  // A diff also pairs nodes by their places.
  const isRenamed = was !== undefined && !block.texts[was].startsWith(`${card.id}:`);
  /** @type {(name: string, heading: string, steps: Step[]) => Child[]} */
  const history = (name, heading, steps) =>
    section(name, heading, steps.slice(0, MAX_STEPS + 1).map(describeStep), (item) => item);
  /** @type {(heading: string, marks: string, line: number | undefined) => Child[]} */
  const otherLine = (heading, marks, line) =>
    line === undefined ? [] : [html("h3", {}, heading), html("code", { class: `whole ${marks}` }, block.texts[line])];
  return [
    html("h2", {}, `${key} ${card.name}`),
    html("code", { class: "whole", id: "line" }, text || "Here the log has this node only as an operand."),
    ...otherLine("With the log's ids", "", card.original),
    ...otherLine(isRenamed ? "In its place before this phase (inferred)" : "Before this phase", "removed", was),
    ...describeNeighbours("operands", "operand node", box.operands.map((it) => [`${it.number}: `, it.def])),
    ...describeNeighbours("users", "user", Array.from(new Set(box.uses.map((it) => it.user)), (it) => ["", it])),
    ...(life === null ? [] : history("past", "Came from", pastOf(block, life, phase.stage))),
    ...(life === null ? [] : history("future", "Became", futureOf(block, life, phase.stage, text))),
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
    counts.length > 0 && html("p", {}, `By this phase: ${counts.join(", ")}.`),
    html("p", {}, html("small", {}, "Select a node to see its operands, its users and its history.")),
  ];
}

export function drawPanel() {
  const { rewrite, selected } = view;
  const subject = selected ? describeNode(selected) : rewrite ? [] : describePhase();
  fill(part("panel"), [...describeFailures(), ...(rewrite ? describeRewrite(rewrite) : []), ...subject]);
}
