// The list of functions and blocks.

import { blockName, contents, functionName, placeOfDag } from "./data.js";
import { byId, classes, counted, part, press } from "./dom.js";
import { List } from "./list.js";
import { view } from "./state.js";
/** @import { Listing } from "./data.js" */
/** @import { Row } from "./list.js" */
/** @import { Target } from "./state.js" */

export const ORDERS = ["log", "size", "name"];
/** With no more blocks than this, every function shows its own. */
const FEW_BLOCKS = 30;

export const filter = byId("filter", HTMLInputElement);
/** `active` is the row that the arrow keys have reached from the filter. */
export const blockList = { order: "log", active: -1, rows: /** @type {Row[]} */ ([]) };

const blockRows = new List(part("block-list"));
const failing = new Map(contents.failures.toReversed().map((it) => [placeOfDag.get(it.target?.dag ?? "")?.listing, it]));
/** The functions that have been visited. If one closed again, the rows below it would move. */
const opened = new Set();

/** @type {(listing: Listing) => Target} A block opens on its failure, or else on its first phase. */
export const targetOf = (listing) => failing.get(listing)?.target ?? { dag: listing.dags[0] };

/** @type {() => Listing[]} Those that have every word of the filter, in the chosen order. */
export function listedBlocks() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const listed = contents.blocks.filter((listing) => {
    const name = `${functionName(listing)} ${blockName(listing)}`.toLowerCase();
    return words.every((word) => name.includes(word));
  });
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  if (blockList.order === "size") listed.sort((a, b) => b.nodes - a.nodes);
  if (blockList.order === "name") listed.sort((a, b) => byName(functionName(a), functionName(b)));
  return listed;
}

/** @type {(listing: Listing, text: string, kind: string) => Row} */
const blockRow = (listing, text, kind) => ({
  text,
  note: String(listing.nodes),
  marks: `${kind} ${classes({ selected: listing === view.listing, failed: failing.has(listing) })}`,
  target: targetOf(listing),
});

/** @type {(listed: Listing[]) => Row[]} */
function groupedRows(listed) {
  const showsAll = listed.length <= FEW_BLOCKS || filter.value !== "";
  return Array.from(Map.groupBy(listed, (listing) => listing.function)).flatMap(([number, listings]) => {
    const nodes = listings.reduce((sum, listing) => sum + listing.nodes, 0);
    const failed = listings.find((listing) => failing.has(listing));
    const head = {
      text: functionName(listings[0]),
      note: counted(nodes, "node"),
      marks: classes({ function: true, failed }),
      target: targetOf(failed ?? listings[0]),
    };
    const isOpen = showsAll || opened.has(number);
    return [head, ...(isOpen ? listings.map((it) => blockRow(it, blockName(it), "block")) : [])];
  });
}

/** @type {(order: string) => void} The list then starts at its top. */
export function sortBlocks(order) {
  Object.assign(blockList, { order, active: -1 });
  drawBlocks();
  part("block-list").scrollTop = 0;
}

export function drawBlocks() {
  opened.add(view.listing.function);
  const listed = listedBlocks();
  const flatRow = (/** @type {Listing} */ it) => blockRow(it, `${functionName(it)} ${blockName(it)}`, "");
  const rows = blockList.order === "size" ? listed.map(flatRow) : groupedRows(listed);
  if (rows.length === 0) rows.push({ text: "No block matches." });
  blockList.rows = rows;
  const { active } = blockList;
  const wanted = active >= 0 ? active : rows.findIndex((row) => row.marks?.includes("selected"));
  const row = (/** @type {number} */ at) => (at === active ? { ...rows[at], marks: `${rows[at].marks} active` } : rows[at]);
  blockRows.show(`${blockList.order} ${filter.value}`, rows.length, row, wanted);
  press("order", blockList.order);
}
