// What is on screen, and the address that restores it.

import { addressOf, contents, loadBlock, placeOfDag } from "./data.js";
import { EMPTY_SCENE, neighbourhood, sceneOf } from "./scene.js";
/** @import { Block, Change, Listing, Phase, Rewrite } from "./data.js" */
/** @import { Box, Scene } from "./scene.js" */

/**
 * @typedef {{dag: string, rewrite?: number, node?: string}} Target Rewrites count from 1.
 * @typedef {{x: number, y: number, scale: number}} Camera The point in the middle, and the zoom.
 *
 * @typedef {object} View
 * @property {Listing} listing
 * @property {Block} block
 * @property {number} at The position of the phase.
 * @property {Phase} phase
 * @property {Rewrite | undefined} rewrite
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
  whole: EMPTY_SCENE,
  scene: EMPTY_SCENE,
  selected: undefined,
  changes: [],
  failed: new Set(),
};

/** @type {(target: Target) => Promise<void>} What the target names and the page lacks is dropped. */
export async function moveTo({ dag, rewrite: number = 0, node = "" }) {
  const place = placeOfDag.get(dag);
  if (!place) return;
  const { listing, phase: at } = place;
  const block = await loadBlock(listing);
  const phase = block.phases[at];
  const rewrite = phase.rewrites?.[number - 1];
  const isSame = block === view.block && phase.picture === view.phase.picture && rewrite === view.rewrite;
  const whole = isSame ? view.whole : sceneOf(block, rewrite?.picture ?? block.pictures[phase.picture]);
  const selected = whole.byKey.get(node) ?? whole.boxes.find((box) => addressOf(block, box.card) === node);
  const scene = selected && state.depth > 0 ? neighbourhood(whole, selected, state.depth) : whole;
  const failures = contents.failures.filter((it) => it.dag === dag && it.isError).map((it) => it.node);
  const failed = new Set(rewrite ? [] : [phase.failed, ...failures].filter((id) => id !== undefined));
  const changes = (rewrite ?? phase).changes ?? [];
  view = { listing, block, at, phase, rewrite, whole, scene, selected, changes, failed };
  Object.assign(state, { dag, rewrite: rewrite ? number : 0, node: selected?.key ?? "" });
}

/** @type {(change: Change) => "added" | "changed" | "removed"} */
export const kindOf = ({ before, after }) =>
  before === undefined ? "added" : after === undefined ? "removed" : "changed";

/** @type {() => Map<string, Change>} By the key of each node that is marked. */
export function shownChanges() {
  const changes = state.showsChanges || view.rewrite ? view.changes : [];
  return new Map(changes.flatMap((it) => (it.node === undefined ? [] : [[view.whole.boxes[it.node].key, it]])));
}

/** @type {(fields: Record<string, string | number | undefined>) => string} Without the empty ones. */
export function hashOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  return `#${new URLSearchParams(given)}`;
}

/** @type {(hash: string) => Target & {depth: number, showsChanges: boolean, theme: string, camera?: Camera}} */
export function parseHash(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [x, y, scale] = (fields.get("view") ?? "").split("_").map(Number);
  return {
    dag: fields.get("dag") ?? "",
    rewrite: Number(fields.get("rewrite")),
    node: fields.get("node") ?? "",
    depth: Math.min(Number(fields.get("depth")) || 0, 9),
    showsChanges: fields.has("changes"),
    theme: fields.get("theme") ?? "",
    camera: scale > 0 && Number.isFinite(x + y + scale) ? { x, y, scale } : undefined,
  };
}

/** @type {(isNewEntry?: boolean) => void} Back returns from a new entry to the view before it. */
export function saveAddress(isNewEntry = false) {
  const { dag, rewrite, node, depth, theme, camera } = state;
  const place = [camera.x.toFixed(1), camera.y.toFixed(1), camera.scale.toPrecision(6)].map(Number).join("_");
  const hash = hashOf({ dag, rewrite, node, depth, changes: Number(state.showsChanges), theme, view: place });
  if (hash !== location.hash) history[isNewEntry ? "pushState" : "replaceState"](null, "", hash);
}
