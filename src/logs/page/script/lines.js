// The lists below the graph: the DAG's lines, its changes, its rewrites, and what a search found.

import { blockName, functionName, idIn } from "./data.js";
import { brief, part, press } from "./dom.js";
import { marker } from "./graph.js";
import { List } from "./list.js";
import { search } from "./search.js";
import { kindOf, state, view } from "./state.js";
/** @import { Row } from "./list.js" */

/** @typedef {{label: string, subject: string, count: number, row: (at: number) => Row, current: number, none: string}} Lines */

export const strip = { tab: "nodes" };

const lineRows = new List(part("lines"));

/** @type {() => Lines} */
function nodeLines() {
  const [boxes, marksOf] = [view.whole.boxes.filter((box) => box.text !== ""), marker()];
  return {
    label: `Lines ${boxes.length}`,
    subject: `${state.dag} ${state.rewrite}`,
    count: boxes.length,
    row: (at) => ({
      text: brief(boxes[at].text),
      note: boxes[at].card.value && `= ${brief(boxes[at].card.value)}`,
      marks: marksOf(boxes[at]),
      target: { dag: state.dag, rewrite: state.rewrite, node: boxes[at].key },
    }),
    current: boxes.findIndex((box) => box === view.selected),
    none: "This DAG has no nodes.",
  };
}

/** @type {() => Lines} */
function changeLines() {
  const { block, phase, listing } = view;
  const { cards } = block.pictures[phase.picture];
  const changes = phase.changes ?? [];
  /** @type {Row[]} */
  const rows = changes.flatMap(({ before, after, node }) => {
    const target = node === undefined ? undefined : { dag: state.dag, node: block.cards[cards[node]].id };
    const isAfterPrevious = block.phases[view.at - 1]?.stage === phase.stage - 1;
    const old = before === undefined ? "" : block.texts[before];
    const oldTarget = isAfterPrevious ? { dag: listing.dags[view.at - 1], node: idIn(old) } : undefined;
    return [
      ...(old ? [{ text: `− ${old}`, marks: "removed", target: target ?? oldTarget }] : []),
      ...(after === undefined ? [] : [{ text: `+ ${block.texts[after]}`, marks: "added", target }]),
    ];
  });
  return {
    label: `Changes ${changes.length}`,
    subject: state.dag,
    count: rows.length,
    row: (at) => ({ ...rows[at], text: brief(rows[at].text) }),
    current: rows.findIndex((row) => row.target?.dag === state.dag && row.target.node === state.node),
    none: phase.changes || phase.isUnchanged ? "This phase changed nothing." : "Only a whole dump is compared, with the one before it.",
  };
}

/** @type {(rewrite: import("./data.js").Rewrite) => string} Several results are named without their operands. */
function outcomeOf({ changes, picture }) {
  const { texts, cards } = view.block;
  const results = changes.filter((change) => change.isResult);
  const named = results.map(({ after = 0, node = 0 }) => {
    const { id, name, results: types } = cards[picture.cards[node]];
    return results.length === 1 ? brief(texts[after]) : `${id}: ${types} = ${name}`;
  });
  const stays = changes[0] && kindOf(changes[0]) === "changed" && !changes.some((change) => change.isReplaced);
  return `${stays ? "  stays, with  " : "  →  "}${named.join(";  ") || "no new node"}`;
}

/** @type {() => Lines} */
function rewriteLines() {
  const rewrites = view.phase.rewrites ?? [];
  const row = (/** @type {number} */ at) => {
    const { changes, line, rule } = rewrites[at];
    return {
      text: brief(view.block.texts[(changes.find((change) => change.isReplaced) ?? changes[0])?.before ?? -1] ?? "?"),
      outcome: outcomeOf(rewrites[at]),
      note: `${rule ?? ""} line ${line}`,
      marks: at + 1 === state.rewrite ? "selected" : "",
      target: { dag: state.dag, rewrite: at + 1 },
    };
  };
  const none = "The log shows no rewrite in this phase. For LLVM, `sdag log --rewrites` makes a log with all of them.";
  return { label: `Rewrites ${rewrites.length}`, subject: state.dag, count: rewrites.length, row, current: state.rewrite - 1, none };
}

/** @type {() => Lines} */
function foundLines() {
  const { query, hits, exact, at: current } = search;
  const count = hits?.length ?? 0;
  const row = (/** @type {number} */ at) => {
    const { text, id, listing, dags, rewrite, place } = (hits ?? [])[at];
    const note = id === "" ? functionName(listing) : `${functionName(listing)} ${blockName(listing)}, ${place}`;
    const marks = at === current ? "selected" : at < exact ? "found" : "";
    return { text: brief(text), note, marks, target: { dag: dags[0], rewrite, node: id } };
  };
  const found = exact > 0 && exact < count ? `${exact} exact, ${count - exact} in part` : count;
  const none = query === "" ? "Search for an id, an opcode, a function or any text." : hits ? "Nothing matches." : "Searching…";
  return { label: `Found ${hits ? found : query && "…"}`, subject: `${search.orderedFor} ${query}`, count, row, current, none };
}

/** @type {Record<string, () => Lines>} */
export const TABS = { nodes: nodeLines, changes: changeLines, rewrites: rewriteLines, found: foundLines };

export function drawLines() {
  for (const button of part("tabs").querySelectorAll("button")) {
    const { label, subject, count, row, current, none } = TABS[button.value]();
    button.textContent = label;
    if (button.value === strip.tab) lineRows.show(`${strip.tab} ${subject}`, count || 1, count ? row : () => ({ text: none }), current);
  }
  press("tabs", strip.tab);
}
