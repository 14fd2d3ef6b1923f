// What is on screen.

import { addressOf, contents, loadBlock, placeOfDag } from "./data.js";
import { EMPTY_SCENE, neighbourhood, sceneOf } from "./scene.js";
/** @import { Block, Change, Listing, Phase, Rewrite } from "./data.js" */
/** @import { Box, Scene } from "./scene.js" */

/**
 * @typedef {{dag: string, rewrite?: number, rewriteLine?: number, node?: string, fault?: number}} Target A rewrite goes by its
 *   number, from 1, or by its first line.
 * @typedef {{x: number, y: number, scale: number}} Camera The point in the middle, and the zoom.
 *
 * @typedef {object} View
 * @property {Listing} listing
 * @property {Block} block
 * @property {number} at The position of the phase.
 * @property {Phase} phase
 * @property {Rewrite | undefined} rewrite
 * @property {import("./data.js").Picture | undefined} picture
 * @property {import("./data.js").Failure | undefined} fault The miscompile whose values the picture has.
 * @property {Scene} whole
 * @property {Scene} scene The part of the whole that the depth leaves.
 * @property {Box | undefined} selected In the whole.
 * @property {Change[]} changes
 * @property {Set<string>} failed
 */

export const state = {
  dag: "",
  rewrite: 0,
  node: "",
  /** @type {string[]} The other nodes that stand for the one that is being followed. */
  partners: [],
  /** The line of the miscompile whose values were last shown. A dump between two has those of either. */
  fault: 0,
  /** With 0, the whole DAG is shown. */
  depth: 0,
  showsChanges: false,
  /** Empty while the page follows the system. */
  theme: "",
  /** @type {Camera} */
  camera: { x: 0, y: 0, scale: 1 },
};

/** @type {View} What the state stands for. */
export let view = {
  listing: { function: 0, name: "", line: 0, nodes: 0, dags: [], chunk: 0, row: 0 },
  block: { texts: [], cards: [], stages: [], phases: [], pictures: [] },
  at: 0,
  phase: { stage: 0, picture: -1, line: 0, nodes: 0 },
  rewrite: undefined,
  picture: undefined,
  fault: undefined,
  whole: EMPTY_SCENE,
  scene: EMPTY_SCENE,
  selected: undefined,
  changes: [],
  failed: new Set(),
};

/** @type {(target: Target) => Promise<void>} What the target names and the page lacks is dropped. */
export async function moveTo({ dag, rewrite: given, rewriteLine, node = "", fault: wanted }) {
  const place = placeOfDag.get(dag);
  if (!place) return;
  const { listing, phase: at } = place;
  const block = await loadBlock(listing);
  const phase = block.phases[at];
  const number = given || (phase.rewrites?.findIndex(({ line }) => line === rewriteLine) ?? -1) + 1;
  const rewrite = phase.rewrites?.[number - 1];
  const nth = Math.max(phase.faults?.indexOf(wanted || state.fault) ?? 0, 0);
  const faultLine = rewrite ? rewrite.fault : phase.faults?.[nth];
  const fault = contents.failures.find(({ line, inputs }) => inputs && line === faultLine);
  const picture = rewrite?.picture ?? block.pictures[phase.picture + nth];
  const whole = picture === view.picture ? view.whole : sceneOf(block, picture);
  const selected = whole.byKey.get(node) ?? whole.boxes.find((box) => addressOf(block, box.card) === node);
  const scene = selected && state.depth > 0 ? neighbourhood(whole, selected, state.depth) : whole;
  const failures = contents.failures.filter(({ target, isError }) => isError && target?.dag === dag);
  const crashed = rewrite ? [] : [phase.failed, ...failures.map(({ target }) => target?.node)];
  const culprits = whole.boxes.filter((box) => box.card.marks.includes("failed")).map((box) => box.key);
  const failed = new Set([...crashed, ...culprits].filter((id) => id !== undefined));
  const changes = (rewrite ?? phase).changes ?? [];
  view = { listing, block, at, phase, rewrite, picture, fault, whole, scene, selected, changes, failed };
  Object.assign(state, { dag, rewrite: rewrite ? number : 0, node: selected?.key ?? "", partners: [], fault: faultLine ?? state.fault });
}

/** @type {(change: Change) => "added" | "changed" | "removed"} */
export const kindOf = ({ before, after }) =>
  before === undefined ? "added" : after === undefined ? "removed" : "changed";

/** @type {() => Map<string, Change>} By the key of each node that is marked. */
export function shownChanges() {
  const changes = state.showsChanges || view.rewrite ? view.changes : [];
  return new Map(changes.flatMap((it) => (it.node === undefined ? [] : [[view.whole.boxes[it.node].key, it]])));
}

/** @type {(id: string) => number} The number of the first of this phase's rewrites that has a new line for a node, or 0. */
export function rewriteThatMakes(id) {
  const { block, phase } = view;
  const makes = (/** @type {Rewrite} */ { changes, picture }) =>
    changes.some((change) => kindOf(change) === "added" && block.cards[picture.cards[change.node ?? 0]].id === id);
  return (phase.rewrites?.findIndex(makes) ?? -1) + 1;
}
