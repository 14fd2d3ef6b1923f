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
const failing = new Map(contents.failures.toReversed().map((it) => [placeOfDag.get(it.dag ?? "")?.listing, it]));

/** @type {(listing: Listing) => Target} A block opens on its failure, or else on its first phase. */
export function targetOf(listing) {
  const failure = failing.get(listing);
  return { dag: failure?.dag ?? listing.dags[0], node: failure?.node };
}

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
    const isOpen = showsAll || number === view.listing.function;
    return [head, ...(isOpen ? listings.map((it) => blockRow(it, blockName(it), "block")) : [])];
  });
}

/** @type {(startsAtTop?: boolean) => void} */
export function drawBlocks(startsAtTop = false) {
  const listed = listedBlocks();
  const flatRow = (/** @type {Listing} */ it) => blockRow(it, `${functionName(it)} ${blockName(it)}`, "");
  const rows = blockList.order === "size" ? listed.map(flatRow) : groupedRows(listed);
  if (rows.length === 0) rows.push({ text: "No block matches." });
  blockList.rows = rows;
  const { active } = blockList;
  const wanted = active >= 0 ? active : startsAtTop ? 0 : rows.findIndex((row) => row.marks?.includes("selected"));
  blockRows.show(rows.length, (at) => (at === active ? { ...rows[at], marks: `${rows[at].marks} active` } : rows[at]), wanted);
  press("order", blockList.order);
}
