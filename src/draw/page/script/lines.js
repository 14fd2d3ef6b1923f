// The lists below the graph: the DAG's lines, its changes, its rewrites, and what a search found.

import { blockName, functionName } from "./data.js";
import { brief, part, press } from "./dom.js";
import { marker } from "./graph.js";
import { List } from "./list.js";
import { search } from "./search.js";
import { state, view } from "./state.js";
/** @import { Row } from "./list.js" */

/** @typedef {{label: string, count: number, row: (at: number) => Row, current: number, none: string}} Lines */

export const strip = { tab: "nodes" };

const lineRows = new List(part("lines"));

/** @type {() => Lines} */
function nodeLines() {
  const [boxes, marksOf] = [view.whole.boxes.filter((box) => box.text !== ""), marker()];
  return {
    label: `Lines ${boxes.length}`,
    count: boxes.length,
    row: (at) => ({
      text: brief(boxes[at].text),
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
    const oldTarget = isAfterPrevious ? { dag: listing.dags[view.at - 1], node: old.split(":", 1)[0] } : undefined;
    return [
      ...(old ? [{ text: `− ${old}`, marks: "removed", target: target ?? oldTarget }] : []),
      ...(after === undefined ? [] : [{ text: `+ ${block.texts[after]}`, marks: "added", target }]),
    ];
  });
  return {
    label: `Changes ${changes.length}`,
    count: rows.length,
    row: (at) => ({ ...rows[at], text: brief(rows[at].text) }),
    current: rows.findIndex((row) => row.target?.dag === state.dag && row.target.node === state.node),
    none: phase.changes || phase.isUnchanged ? "This phase changed nothing." : "Only a whole dump is compared, with the one before it.",
  };
}

/** @type {() => Lines} */
function rewriteLines() {
  const { texts } = view.block;
  const rewrites = view.phase.rewrites ?? [];
  const row = (/** @type {number} */ at) => {
    const { changes, line, rule } = rewrites[at];
    const ends = [changes[0]?.before, changes.findLast((it) => it.after !== undefined)?.after];
    return {
      text: ends.map((text) => brief(texts[text ?? -1] ?? "?")).join("  →  "),
      note: `${rule ?? ""} line ${line}`,
      marks: at + 1 === state.rewrite ? "selected" : "",
      target: { dag: state.dag, rewrite: at + 1 },
    };
  };
  const none = "The log shows no rewrite in this phase. `sdag log --rewrites` makes a log with all of them.";
  return { label: `Rewrites ${rewrites.length}`, count: rewrites.length, row, current: state.rewrite - 1, none };
}

/** @type {() => Lines} */
function foundLines() {
  const { query, hits, exact, at: current } = search;
  const count = hits?.length ?? 0;
  const row = (/** @type {number} */ at) => {
    const { text, id, listing, dags, phase } = (hits ?? [])[at];
    const note = `${functionName(listing)} ${blockName(listing)}, ${phase}`;
    return { text: brief(text), note, marks: at === current ? "selected" : at < exact ? "found" : "", target: { dag: dags[0], node: id } };
  };
  const found = exact > 0 && exact < count ? `${exact} exact, ${count - exact} in part` : count;
  const none = query === "" ? "Search for an id, an opcode or any text." : hits ? "No node matches." : "Searching…";
  return { label: `Found ${hits ? found : query && "…"}`, count, row, current, none };
}

/** @type {Record<string, () => Lines>} */
export const TABS = { nodes: nodeLines, changes: changeLines, rewrites: rewriteLines, found: foundLines };

export function drawLines() {
  for (const button of part("tabs").querySelectorAll("button")) {
    const { label, count, row, current, none } = TABS[button.value]();
    button.textContent = label;
    if (button.value === strip.tab) lineRows.show(count || 1, count ? row : () => ({ text: none }), Math.max(current, 0));
  }
  press("tabs", strip.tab);
}
