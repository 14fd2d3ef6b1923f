// Searching every function, group and node of the log.

import { addressOf, contents, rowsOf } from "./data.js";
import { keysOf } from "./scene.js";
import { state, view } from "./state.js";
/** @import { Block, Card, Listing } from "./data.js" */

/**
 * One reading of a node, a group or a function. A group has its first node's id, and a function none.
 * @typedef {{id: string, name: string, text: string, lowered: string, alias?: string, isGroup?: boolean}} Reading
 * @typedef {Reading & {listing: Listing, dags: string[], rewrite?: number, place: string}} Hit
 */

/** A match is of a whole id or name, of whole words, of the name after `X86ISD::`, of a part of the name, or elsewhere. */
const [EXACT, IN_WORDS, UNQUALIFIED, IN_NAME, IN_LINE, NO_MATCH] = [0, 1, 2, 3, 4, 5];

export const search = {
  query: "",
  /** @type {Hit[] | undefined} The best first. There is no list while the log is being unpacked. */
  hits: undefined,
  /** The worst rank that counts as a whole match, and how many hits have it. */
  best: EXACT,
  exact: 0,
  /** The position of the hit that was gone to last. */
  at: -1,
  /** The DAG that was on screen when the hits were put in order. */
  orderedFor: "",
};

/** @type {Hit[][] | undefined} For each node or function that matches, its readings that do. */
let matches;

/** @type {(block: Block, card: Card) => Reading} */
function readingOf(block, card) {
  const text = block.texts[card.text];
  return { id: card.id, name: card.name.toLowerCase(), text, lowered: text.toLowerCase(), alias: addressOf(block, card) };
}

/** @type {(query: string) => (node: Reading) => number} */
function ranker(query) {
  const [isId, qualified] = [/^(t\d+|0x[0-9a-f]+)$/.test(query), `::${query}`];
  const words = new RegExp(`(?<!\\w|::)${query.replace(/[^\w\s]/g, "\\$&")}(?!\\w)`);
  return ({ id, name, lowered, alias, isGroup }) => {
    if ((id === query && !isGroup) || alias === query || name === query) return EXACT;
    if (isId || !lowered.includes(query)) return NO_MATCH;
    if (name.endsWith(qualified)) return UNQUALIFIED;
    return words.test(lowered) ? IN_WORDS : name.includes(query) ? IN_NAME : IN_LINE;
  };
}

/** @type {() => Set<string>} The keys of the nodes on screen that match, exactly if any in the log does. */
export function foundHere() {
  if (search.query === "") return new Set();
  const [rankOf, worst] = [ranker(search.query), search.exact > 0 || !search.hits ? search.best : IN_LINE];
  const isFound = (/** @type {Card} */ card) => card.group?.toLowerCase() === search.query || rankOf(readingOf(view.block, card)) <= worst;
  return new Set(view.whole.boxes.filter((box) => isFound(box.card)).map((box) => box.key));
}

/** @type {(listing: Listing, block: Block) => Hit[][]} A node is one hit, however often its operands change. */
function nodesOf(listing, block) {
  /** @type {Map<number, Hit>} By their lines. */
  const hits = new Map();
  block.phases.forEach(({ picture, stage }, at) => {
    for (const card of block.pictures[picture].cards.map((number) => block.cards[number])) {
      const hit = hits.get(card.text) ?? { ...readingOf(block, card), listing, dags: [], place: block.stages[stage] };
      hit.dags.push(listing.dags[at]);
      hits.set(card.text, hit);
    }
  });
  block.phases.forEach(({ rewrites = [], stage }, at) => rewrites.forEach(({ changes, picture }, number) => {
    const keys = keysOf(block, picture);
    for (const { node = 0 } of changes) {
      const card = block.cards[picture.cards[node]];
      if (hits.has(card.text)) continue;
      const [rewrite, dags] = [number + 1, [listing.dags[at]]];
      hits.set(card.text, { ...readingOf(block, card), id: keys[node], listing, dags, rewrite, place: `${block.stages[stage]}, rewrite ${rewrite}` });
    }
  }));
  const shown = Array.from(hits.values()).filter((hit) => hit.text !== "");
  return Array.from(Map.groupBy(shown, (hit) => `${hit.id.replace("'", "")} ${hit.name}`).values());
}

/** @type {(listing: Listing, block: Block) => Hit[][]} A group is one hit, with a reading in each phase that has it. */
function groupsOf(listing, block) {
  const hits = block.phases.flatMap(({ picture, stage }, at) => {
    const cards = block.pictures[picture].cards.map((number) => block.cards[number]);
    return cards.flatMap(({ id, group }, position) => {
      if (group === undefined || group === cards[position - 1]?.group) return [];
      const name = group.toLowerCase();
      return { id, name, text: `${group}:`, lowered: name, isGroup: true, listing, dags: [listing.dags[at]], place: block.stages[stage] };
    });
  });
  return Array.from(Map.groupBy(hits, (hit) => hit.text).values());
}

/** @type {() => Hit[][]} Each opens on its first block. */
const functionHits = () => Array.from(Map.groupBy(contents.blocks, (listing) => listing.function), ([number, [listing]]) => {
  const { name, symbol } = contents.functions[number];
  const [lowered, alias] = [name.toLowerCase(), symbol?.toLowerCase()];
  return [{ id: "", name: lowered, text: `function ${name}`, lowered, alias, listing, dags: [listing.dags[0]], place: "" }];
});

/** @type {() => Promise<Hit[][]>} */
async function readAll() {
  const all = [functionHits()];
  for (const [chunk, listings] of Map.groupBy(contents.blocks, (listing) => listing.chunk)) {
    const rows = await rowsOf(chunk);
    for (const listing of listings) {
      const block = JSON.parse(rows[listing.row]);
      all.push(groupsOf(listing, block), nodesOf(listing, block));
    }
  }
  return all.flat();
}

/** @type {Promise<Hit[][]> | undefined} */
let everything;

/** Starts unpacking the whole log, unless that has been done. */
export const prepareSearch = () => (everything ??= readAll());

/** @type {(text: string) => Promise<void>} */
export async function find(text) {
  const query = text.trim().toLowerCase();
  Object.assign(search, { query, hits: undefined, best: EXACT, exact: 0, at: -1 });
  matches = undefined;
  if (query === "") return;
  const all = await prepareSearch();
  if (search.query !== query) return;
  const rankOf = ranker(query);
  matches = all.map((readings) => readings.filter((hit) => rankOf(hit) < NO_MATCH)).filter((readings) => readings.length > 0);
  orderHits();
}

/** Within each rank, those of the DAG on screen are first, then those of its block, then the rest in the log's order. */
export function orderHits() {
  if (!matches) return;
  const rankOf = ranker(search.query);
  /** @type {Hit[][][]} */
  const ranked = Array.from({ length: NO_MATCH }, () => [[], [], []]);
  const isOnScreen = (/** @type {Hit} */ hit) => hit.id !== "" && !hit.rewrite && hit.dags.includes(state.dag);
  for (const readings of matches) {
    const isInBlock = readings[0].listing === view.listing;
    const here = isInBlock && readings.find(isOnScreen);
    if (here) ranked[rankOf(here)][0].push({ ...here, dags: [state.dag], place: view.block.stages[view.phase.stage] });
    else ranked[rankOf(readings[0])][isInBlock ? 1 : 2].push(readings[0]);
  }
  const best = ranked[EXACT].flat().length > 0 ? EXACT : IN_WORDS;
  Object.assign(search, { hits: ranked.flat(2), best, exact: ranked[best].flat().length, at: -1, orderedFor: state.dag });
}
