// Searching every node of the log.

import { addressOf, contents, rowsOf } from "./data.js";
import { state, view } from "./state.js";
/** @import { Block, Card, Listing } from "./data.js" */

/**
 * One reading of a node.
 * @typedef {{id: string, name: string, text: string, lowered: string, address?: string}} Reading
 * @typedef {Reading & {listing: Listing, dags: string[], phase: string}} Hit
 */

/** How well a node matches: by its whole id or opcode, by whole words, by a part of its opcode, or elsewhere. */
const [EXACT, IN_WORDS, IN_OPCODE, IN_LINE, NO_MATCH] = [0, 1, 2, 3, 4];

export const search = {
  query: "",
  /** @type {Hit[] | undefined} The best first. There is no list while the log is being unpacked. */
  hits: undefined,
  /** The worst rank that counts as a whole match, and how many hits have it. */
  best: EXACT,
  exact: 0,
  /** The position of the hit that was gone to last. */
  at: -1,
};

/** @type {(block: Block, card: Card) => Reading} */
function readingOf(block, card) {
  const text = block.texts[card.text];
  return { id: card.id, name: card.name.toLowerCase(), text, lowered: text.toLowerCase(), address: addressOf(block, card) };
}

/** @type {(query: string) => (node: Reading) => number} */
function ranker(query) {
  const [isId, qualified] = [/^(t\d+|0x[0-9a-f]+)$/.test(query), `::${query}`];
  const words = new RegExp(`(?<!\\w)${query.replace(/[^\w\s]/g, "\\$&")}(?!\\w)`);
  return ({ id, name, lowered, address }) => {
    if (id === query || address === query || name === query || name.endsWith(qualified)) return EXACT;
    if (isId || !lowered.includes(query)) return NO_MATCH;
    return words.test(lowered) ? IN_WORDS : name.includes(query) ? IN_OPCODE : IN_LINE;
  };
}

/** @type {() => Set<string>} The keys of the nodes on screen that match, exactly if any in the log does. */
export function foundHere() {
  if (search.query === "") return new Set();
  const [rankOf, worst] = [ranker(search.query), search.exact > 0 || !search.hits ? search.best : IN_LINE];
  return new Set(view.whole.boxes.filter((box) => rankOf(readingOf(view.block, box.card)) <= worst).map((box) => box.key));
}

/** @type {(listing: Listing, block: Block) => Hit[]} */
function hitsOf(listing, block) {
  /** @type {Map<number, Hit>} */
  const hits = new Map();
  block.phases.forEach(({ picture, stage }, at) => {
    for (const number of block.pictures[picture].cards) {
      const hit = hits.get(number) ?? { ...readingOf(block, block.cards[number]), listing, dags: [], phase: block.stages[stage] };
      hit.dags.push(listing.dags[at]);
      hits.set(number, hit);
    }
  });
  return Array.from(hits.values()).filter((hit) => hit.text !== "");
}

/** @type {() => Promise<Hit[][]>} For each block. */
async function readAll() {
  const all = [];
  for (const [chunk, listings] of Map.groupBy(contents.blocks, (listing) => listing.chunk)) {
    const rows = await rowsOf(chunk);
    for (const listing of listings) all.push(hitsOf(listing, JSON.parse(rows[listing.row])));
  }
  return all;
}

/** @type {Promise<Hit[][]> | undefined} */
let everything;

/** Starts unpacking the whole log, unless that has been done. */
export const prepareSearch = () => (everything ??= readAll());

/** @type {(text: string) => Promise<void>} Hits of one rank are in the log's order, after those of the DAG on screen. */
export async function find(text) {
  const query = text.trim().toLowerCase();
  Object.assign(search, { query, hits: undefined, best: EXACT, exact: 0, at: -1 });
  if (query === "") return;
  const blocks = await prepareSearch();
  if (search.query !== query) return;
  const rankOf = ranker(query);
  /** @type {Hit[][][]} */
  const ranked = [EXACT, IN_WORDS, IN_OPCODE, IN_LINE].map(() => [[], []]);
  const isHere = (/** @type {Hit} */ hit) => hit.listing === view.listing && hit.dags.includes(state.dag);
  for (const hits of blocks) {
    // A node is one hit, however often its operands change.
    for (const readings of Map.groupBy(hits.filter((it) => rankOf(it) < NO_MATCH), (it) => `${it.id} ${it.name}`).values()) {
      const here = readings.find(isHere);
      if (here) ranked[rankOf(here)][0].push({ ...here, dags: [state.dag], phase: view.block.stages[view.phase.stage] });
      else ranked[rankOf(readings[0])][1].push(readings[0]);
    }
  }
  const best = ranked[EXACT].flat().length > 0 ? EXACT : IN_WORDS;
  Object.assign(search, { hits: ranked.flat(2), best, exact: ranked[best].flat().length });
}
