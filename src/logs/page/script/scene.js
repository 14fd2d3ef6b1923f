// A picture as objects that point to each other. The places are the Rust side's.

/** @import { Block, Card, Picture } from "./data.js" */

/**
 * @typedef {object} Box
 * @property {string} key Its id, with a `'` if the picture has the id twice.
 * @property {Card} card
 * @property {string} text
 * @property {number | null} life
 * @property {number} layer
 * @property {number} x
 * @property {number} y
 * @property {Wire[]} operands
 * @property {Wire[]} uses
 * @property {number[][]} trunks For each port, the x of its wire in each layer below.
 * @property {number[]} lanes For each port whose wire goes round the scene, its lane.
 *
 * @typedef {{def: Box, port: number, user: Box, number: number}} Wire
 *
 * @typedef {object} Scene
 * @property {Box[]} boxes
 * @property {Map<string, Box>} byKey
 * @property {{top: number, bottom: number}[]} bands
 * @property {number} right Where the boxes and the trunks end.
 * @property {number} width
 * @property {number} height
 */

const MARGIN = 24;
/** What is left between two boxes, two trunks or two layers once those between them are hidden. */
const [BOX_GAP, TRUNK_GAP, LAYER_GAP] = [20, 9, 56];

/** @type {(lane: number) => number} How far a wire that goes round the scene keeps from the boxes, as in `detours.rs`. */
export const clearance = (lane) => 14 + 6 * lane;

/** @type {(boxes: Box[]) => number} The room that all their lanes take. */
const laneRoom = (boxes) => boxes.flatMap((box) => box.lanes).reduce((room, lane) => Math.max(room, clearance(lane)), 0);

/** @type {(boxes: Box[], bands: Scene["bands"]) => Scene} */
function finishScene(boxes, bands) {
  let right = 0;
  for (const box of boxes) {
    box.y = bands[box.layer].top;
    right = box.trunks.flat().reduce((a, b) => Math.max(a, b), Math.max(right, box.x + box.card.width));
  }
  const byKey = new Map(boxes.map((box) => [box.key, box]));
  const margin = MARGIN + laneRoom(boxes);
  return { boxes, byKey, bands, right, width: right + margin, height: (bands.at(-1)?.bottom ?? 0) + margin };
}

export const EMPTY_SCENE = finishScene([], []);

/** @type {(scene: Scene) => Box | undefined} Or the last node, if it has no root. */
export const rootOf = ({ boxes }) => boxes.findLast((it) => it.card.marks.includes("root")) ?? boxes.at(-1);

/** @type {(wire: Wire) => void} */
function connect(wire) {
  wire.user.operands.push(wire);
  wire.def.uses.push(wire);
}

/** @type {(block: Block, picture: Picture) => string[]} */
export function keysOf(block, picture) {
  const ids = new Set();
  return picture.cards.map((number) => {
    const { id } = block.cards[number];
    const key = ids.has(id) ? `${id}'` : id;
    ids.add(id);
    return key;
  });
}

/** @type {(block: Block, picture: Picture) => Scene} */
export function sceneOf(block, picture) {
  /** @type {Box[]} */
  const boxes = keysOf(block, picture).map((key, at) => {
    const card = block.cards[picture.cards[at]];
    const [life, layer, x] = [picture.lives[at], picture.layers[at], picture.xs[at]];
    const trunks = card.results.map(() => []);
    return { key, card, text: block.texts[card.text], life, layer, x, y: 0, operands: [], uses: [], trunks, lanes: [] };
  });
  let operand = 0;
  boxes.forEach((user, at) => {
    for (let number = 0; number < user.card.operands; number += 1, operand += 1) {
      const distance = picture.defs[operand];
      if (distance !== null) connect({ def: boxes[at - distance], port: picture.ports[operand], user, number });
    }
  });
  for (const [def, port, ...steps] of picture.trunks) {
    let x = boxes[def].x;
    boxes[def].trunks[port] = steps.map((step) => (x += step));
  }
  for (const [node, port, lane] of picture.lanes) boxes[node].lanes[port] = lane;
  const bands = [];
  for (let at = 0, y = 0; at < picture.bands.length; at += 2) {
    bands.push({ top: (y += picture.bands[at]), bottom: (y += picture.bands[at + 1]) });
  }
  return finishScene(boxes, bands);
}

/** @type {(start: Box, depth: number, next: (box: Box) => Box[]) => Set<Box>} */
function reach(start, depth, next) {
  const found = new Set([start]);
  let front = [start];
  for (let step = 0; step < depth; step += 1) {
    front = front.flatMap(next).filter((box) => !found.has(box) && found.add(box));
  }
  return found;
}

/** @type {(spans: number[][]) => (x: number) => number} Closes up what no span covers. */
function squeeze(spans) {
  const shifts = new Map();
  let [end, shift] = [-Infinity, 0];
  for (const [left, right] of spans.sort((a, b) => a[0] - b[0])) {
    shift += end === -Infinity ? left - MARGIN : Math.max(left - end, 0);
    shifts.set(left, shift);
    end = Math.max(end, right);
  }
  return (x) => x - shifts.get(x);
}

/**
 * A node with its operands and users. They keep their order, and the room of the others is closed up.
 * @type {(scene: Scene, centre: Box, depth: number) => Scene}
 */
export function neighbourhood(scene, centre, depth) {
  const above = reach(centre, depth, (box) => box.operands.map((wire) => wire.def));
  const below = reach(centre, depth, (box) => box.uses.map((wire) => wire.user));
  const isKept = (/** @type {Box} */ box) => above.has(box) || below.has(box);
  const kept = scene.boxes.filter(isKept);
  const layers = Array.from(new Set(kept.map((box) => box.layer))).sort((a, b) => a - b);
  const layerOf = new Map(layers.map((layer, at) => [layer, at]));

  /** @type {(box: Box) => Box} */
  const copy = (box) => {
    const layer = layerOf.get(box.layer) ?? 0;
    const trunks = box.trunks.map((xs, port) => {
      const uses = box.uses.filter((wire) => wire.port === port && isKept(wire.user));
      const last = uses.reduce((last, wire) => Math.max(last, layerOf.get(wire.user.layer) ?? 0), 0);
      return xs.length === 0 ? [] : layers.slice(layer + 1, last).map((it) => xs[it - box.layer - 1]);
    });
    return { ...box, layer, trunks, operands: [], uses: [] };
  };
  const copies = new Map(kept.map((box) => [box, copy(box)]));
  for (const wire of kept.flatMap((box) => box.operands)) {
    const [def, user] = [copies.get(wire.def), copies.get(wire.user)];
    if (def && user) connect({ ...wire, def, user });
  }
  const boxes = Array.from(copies.values());
  const moved = squeeze(boxes.flatMap(({ x, card, trunks }) =>
    [[x, x + card.width + BOX_GAP], ...trunks.flat().map((it) => [it, it + TRUNK_GAP])]));
  const heights = layers.map(() => 0);
  for (const box of boxes) {
    [box.x, box.trunks] = [moved(box.x), box.trunks.map((xs) => xs.map(moved))];
    heights[box.layer] = Math.max(heights[box.layer], box.card.height);
  }
  const room = laneRoom(boxes);
  let y = MARGIN - LAYER_GAP - room;
  return finishScene(boxes, heights.map((height) => ({ top: (y += LAYER_GAP + 2 * room), bottom: (y += height) })));
}
