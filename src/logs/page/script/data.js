// What the Rust side has written, and unpacking it. A number that stands for a line, a card or a
// picture is its position in the block's list of those.

/**
 * @typedef {object} Contents
 * @property {{name: string, symbol?: string, ordinal: number}[]} functions
 * @property {Listing[]} blocks
 * @property {Failure[]} failures
 * @property {string[]} words What a card's `words` stand for.
 * @property {Record<string, number>} [tally] How many pairs of dumps have had each verdict, if they were checked.
 *
 * @typedef {object} Listing
 * @property {number} function
 * @property {string} name
 * @property {number} line
 * @property {number} nodes In its largest DAG.
 * @property {string[]} dags What a link calls each of its phases.
 * @property {number} chunk
 * @property {number} row
 *
 * @typedef {object} Failure A crash or a miscompile.
 * @property {number} line
 * @property {string} message
 * @property {[string, string][]} details
 * @property {string} [tree]
 * @property {{name: string, heading: string, items: string[]}[]} sections
 * @property {import("./state.js").Target} [target]
 * @property {{text: string, target: import("./state.js").Target}[]} links
 * @property {boolean} isError
 * @property {string} [inputs] Only a miscompile has them.
 * @property {[name: string, before: string, after: string][]} outputs
 *
 * @typedef {object} Block
 * @property {string[]} texts
 * @property {Card[]} cards
 * @property {string[]} stages The name of every dump, also of one that the page leaves out.
 * @property {Phase[]} phases
 * @property {Picture[]} pictures
 * @property {{steps: StepRow[], traces: (Trace | null)[], maxSteps: number}} [history] The traces are by life.
 *
 * @typedef {[stage: number, line: number, isLogged: number, life: number | null, verb: number, text: number,
 *   remarks: number]} StepRow
 * @typedef {[future: number[], past: number[], counterparts: number[][], ends: string]} Trace The first two have a row
 *   and a depth for each step. Counterparts are a stage, 1 if they are inferred, and then their lives.
 *
 * @typedef {{id: string, name: string, group?: string, successors?: string[], rows: string[], text: number,
 *   original?: number, words: number[], operands: number, isBundling?: true, results: string[], wires: string[],
 *   marks: string, width: number, height: number, value?: string, valueRows?: number}} Card
 *
 * @typedef {{stage: number, picture: number, line: number, nodes: number, isUnchanged?: true, failed?: string,
 *   changes?: Change[], rewrites?: Rewrite[], verdict?: string, faults?: number[]}} Phase A fault goes by its line, and
 *   each has a picture with its values, from `picture` on.
 * @typedef {{before?: number, after?: number, node?: number, isResult?: true, isReplaced?: true}} Change
 * @typedef {{line: number, lastLine: number, rule?: string, fault?: number, changes: Change[], picture: Picture}} Rewrite
 *
 * @typedef {object} Picture The first four lists have an item for each node, the next two for each operand.
 * @property {number[]} cards
 * @property {(number | null)[]} lives A life is one node, in all the phases that it lasts.
 * @property {number[]} layers
 * @property {number[]} xs
 * @property {(number | null)[]} defs How many nodes before its user, unless it has no wire.
 * @property {number[]} ports
 * @property {number[][]} trunks A node, its port, and then how far x moves in each layer below it.
 * @property {number[][]} lanes A node, a port whose wire goes round the scene, and its lane. Successors follow results.
 * @property {number[]} bands The gap above each layer, and its height.
 */

/* global unpack -- from `loader.js` */

/** @type {(chunk: number) => Promise<string[]>} A row of JSON for each block. */
export const rowsOf = async (chunk) => (await unpack(chunk)).split("\n");

/** @type {Contents} */
export const contents = JSON.parse(await unpack(-2));

/** The block and the phase of each DAG. */
export const placeOfDag = new Map(contents.blocks.flatMap((listing) =>
  listing.dags.map((dag, phase) => [dag, { listing, phase }])));

/** @type {{listing: Listing, block: Block} | undefined} */
let loaded;

/** @type {(listing: Listing) => Promise<Block>} The same object, until another block is asked for. */
export async function loadBlock(listing) {
  if (loaded?.listing !== listing) loaded = { listing, block: JSON.parse((await rowsOf(listing.chunk))[listing.row]) };
  return loaded.block;
}

const namesakes = new Set(contents.functions.filter((it) => it.ordinal > 1).map((it) => it.name));

/** @type {(listing: Listing) => string} */
export function functionName(listing) {
  const { name, ordinal } = contents.functions[listing.function];
  return (name || "(no function)") + (namesakes.has(name) ? ` #${ordinal}` : "");
}

/** @type {(listing: Listing) => string} */
export const blockName = (listing) => listing.name || `line ${listing.line}`;

/** @type {(line: string) => string} The id that a node's line starts with. */
export const idIn = (line) => line.split(/[:,]/, 1)[0];

/** @type {(block: Block, card: Card) => string | undefined} The id that the log has for a node, if the card has another. */
export const addressOf = ({ texts }, { original }) => (original === undefined ? undefined : idIn(texts[original]));
