// Which part of the scene is in view.

import { byId } from "./dom.js";
import { rootOf } from "./scene.js";
import { state, view } from "./state.js";
/** @import { Box, Scene } from "./scene.js" */

/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */

export const graph = byId("graph", SVGSVGElement);

/** A node's name has 12 px at a scale of 1. Below the first of these it is hard to read. */
const [READABLE_SCALE, LARGEST_FIT, LARGEST_SCALE] = [0.85, 1.15, 4];

/** @type {(slack?: number) => Area} What is in view, and `slack` times as much again on each side. */
export function viewport(slack = 0) {
  const { x, y, scale } = state.camera;
  const [dx, dy] = [graph.clientWidth, graph.clientHeight].map((size) => (size * (0.5 + slack)) / scale);
  return { left: x - dx, top: y - dy, right: x + dx, bottom: y + dy };
}

/** @type {(box: Box) => Area} */
export const areaOf = ({ x, y, card }) => ({ left: x, top: y, right: x + card.width, bottom: y + card.height });

/** @type {(a: Area, b: Area) => boolean} */
export const overlaps = (a, b) => a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;

/** @type {(outer: Area, inner: Area) => boolean} */
export const encloses = (outer, inner) =>
  outer.left <= inner.left && inner.right <= outer.right && outer.top <= inner.top && inner.bottom <= outer.bottom;

const fittingScale = () =>
  Math.min(graph.clientWidth / view.scene.width, graph.clientHeight / view.scene.height, LARGEST_FIT) || 1;

export function fit() {
  state.camera = { x: view.scene.width / 2, y: view.scene.height / 2, scale: fittingScale() };
}

/** @type {(box: Box, scale: number) => void} As near the middle as it gets without showing empty space. */
function centreOn(box, scale) {
  /** @type {(at: number, length: number, shown: number, spare: number) => number} */
  const within = (at, length, shown, spare) =>
    length < shown ? length / 2 : Math.min(Math.max(at, shown / 2), length + spare - shown / 2);
  // The overview lies over the right corner.
  const width = graph.clientWidth / scale;
  state.camera = {
    x: within(box.x + box.card.width / 2, view.scene.width, width, width / 3),
    y: within(box.y + box.card.height / 2, view.scene.height, graph.clientHeight / scale, 0),
    scale,
  };
}

/** The whole scene if it can be read so, and else the selected node, a wrong value or the root. */
export function openScene() {
  const box = view.scene.byKey.get(state.node) ?? view.scene.boxes.find((it) => it.card.marks.includes("differs")) ?? rootOf(view.scene);
  if (box && fittingScale() < READABLE_SCALE) centreOn(box, 1);
  else fit();
}

/** Brings the selected node into view, at a size that can be read. */
export function reveal() {
  const [box, { scale }] = [view.scene.byKey.get(state.node), state.camera];
  if (!box) return;
  if (scale < READABLE_SCALE / 2) centreOn(box, 1);
  else if (!encloses(viewport(), areaOf(box))) centreOn(box, scale);
}

/**
 * For a camera that was set in a graph of another size: shows all that it showed there, unless the
 * selected node and its partners were in view and could then not be read.
 * @type {(width?: number, height?: number) => void}
 */
export function adapt(width = graph.clientWidth, height = graph.clientHeight) {
  const { x, y, scale } = state.camera;
  const [dx, dy] = [width / scale / 2, height / scale / 2];
  const seen = { left: x - dx, top: y - dy, right: x + dx, bottom: y + dy };
  const boxes = [state.node, ...state.partners].flatMap((key) => view.scene.byKey.get(key) ?? []);
  const areas = boxes.map(areaOf).filter((area) => encloses(seen, area));
  state.camera = { x, y, scale: scale * Math.min(graph.clientWidth / width, graph.clientHeight / height, 1) };
  if (areas.length === 0) return;
  const [left, top] = [Math.min(...areas.map((it) => it.left)), Math.min(...areas.map((it) => it.top))];
  const [right, bottom] = [Math.max(...areas.map((it) => it.right)), Math.max(...areas.map((it) => it.bottom))];
  const readable = Math.min(scale, READABLE_SCALE, graph.clientWidth / (right - left), graph.clientHeight / (bottom - top));
  state.camera.scale = Math.max(state.camera.scale, readable);
  if (!encloses(viewport(), { left, top, right, bottom })) Object.assign(state.camera, { x: (left + right) / 2, y: (top + bottom) / 2 });
}

/** @type {(before: Scene) => void} After a phase, puts the nodes that were in view back where they were. */
export function holdStill(before) {
  const now = new Map(view.scene.boxes.map((box) => [box.life, box]));
  const area = viewport();
  const moves = before.boxes.flatMap((box) => {
    const next = box.life === null ? undefined : now.get(box.life);
    return next && overlaps(area, areaOf(box)) ? [[next.x - box.x, next.y - box.y]] : [];
  });
  if (moves.length === 0) return openScene();
  // The move that most of them made, or else that of the one nearest the root.
  const most = Array.from(Map.groupBy(moves, String).values()).find((alike) => 2 * alike.length > moves.length);
  const [dx, dy] = most?.[0] ?? moves[moves.length - 1];
  state.camera = { ...state.camera, x: state.camera.x + dx, y: state.camera.y + dy };
}

/** @type {(dx: number, dy: number) => void} By pixels of the screen. */
export function pan(dx, dy) {
  const { x, y, scale } = state.camera;
  state.camera = { x: x + dx / scale, y: y + dy / scale, scale };
}

/** @type {(factor: number, dx?: number, dy?: number) => void} About a point so far from the middle. */
export function zoom(factor, dx = 0, dy = 0) {
  pan(dx, dy);
  state.camera.scale = Math.min(Math.max(state.camera.scale * factor, fittingScale() / 2), LARGEST_SCALE);
  pan(-dx, -dy);
}
