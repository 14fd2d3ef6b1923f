// Drawing the part of the scene that is in view.

import { areaOf, encloses, graph, overlaps, viewport } from "./camera.js";
import { byId, classes, fill, svg } from "./dom.js";
import { foundHere } from "./search.js";
import { kindOf, shownChanges, state, view } from "./state.js";
/** @import { Area } from "./camera.js" */
/** @import { Box, Wire } from "./scene.js" */

/** The measures of a box, as in `shape.rs`. */
const [PADDING, PORTS_HEIGHT, ROW_HEIGHT] = [7, 14, 13];
/** Below this scale, text is under 4 px and is left out. */
const TEXT_SCALE = 0.3;
/** More boxes than this are drawn as one outline, with no wires, so that panning stays smooth. */
const MAX_BOXES = 2500;
/** So much is drawn beyond each edge of the view, as a share of it. */
const SLACK = 0.3;
const STUB_LENGTH = 16;
const SIGNS = { added: "+", changed: "~", removed: "−" };

const canvas = byId("canvas", SVGGElement);
let drawn = { area: viewport(), scale: 1 };

/** @type {(box: Box, number: number, count: number) => number} The middle of one of `count` equal cells. */
const portX = ({ card }, number, count) => Math.round((card.width * (number + 0.5)) / count);
/** @type {(box: Box, port: number) => number} */
const resultX = (box, port) => box.x + portX(box, port, box.card.results.length);
/** @type {(box: Box, number: number) => number} */
const operandX = (box, number) => box.x + (box.card.isBundling ? portX(box, 0, 1) : portX(box, number, box.card.operands));

/** @type {(x: number, y: number, toX: number, toY: number) => string} */
const curve = (x, y, toX, toY) => `C${x} ${(y + toY) / 2} ${toX} ${(y + toY) / 2} ${toX} ${toY}`;

/** @type {(wire: Wire) => number} How many layers of its trunk a wire follows. */
function trunkDepth({ def, port, user }) {
  const depth = user.layer - def.layer - 1;
  return depth > 0 && depth <= def.trunks[port].length ? depth : 0;
}

/** @type {(def: Box, port: number, depth: number) => [number, number]} Where a value leaves a layer. */
const exitOf = (def, port, depth) =>
  [depth === 0 ? resultX(def, port) : def.trunks[port][depth - 1], view.scene.bands[def.layer + depth].bottom];

/** @type {(def: Box, port: number, depth: number, area: Area) => string} */
function trunkPath(def, port, depth, area) {
  const { bands } = view.scene;
  let at = 0;
  while (at < depth && bands[def.layer + at + 1].bottom < area.top) at += 1;
  let [x, y] = exitOf(def, port, at);
  let path = at === 0 ? `M${x} ${def.y + def.card.height}V${y}` : `M${x} ${y}`;
  let [left, right] = [x, x];
  for (at += 1; at <= depth && y < area.bottom; at += 1) {
    const [toX, toY] = exitOf(def, port, at);
    path += `${toX === x ? "" : curve(x, y, toX, bands[def.layer + at].top)}V${toY}`;
    [x, y, left, right] = [toX, toY, Math.min(left, toX), Math.max(right, toX)];
  }
  return overlaps(area, { left, right, top: def.y, bottom: y }) ? path : "";
}

/** @type {(wire: Wire, area: Area) => string} */
function branchPath(wire, area) {
  const [x, y] = exitOf(wire.def, wire.port, trunkDepth(wire));
  const [toX, toY] = [operandX(wire.user, wire.number), wire.user.y];
  const span = { left: Math.min(x, toX), right: Math.max(x, toX), top: Math.min(y, toY), bottom: Math.max(y, toY) };
  return overlaps(area, span) ? `M${x} ${y}${curve(x, y, toX, toY)}` : "";
}

/** @type {(wires: Wire[], area: Area) => SVGElement[]} One path for each value. */
function drawWires(wires, area) {
  return Array.from(Map.groupBy(wires, (wire) => wire.def)).flatMap(([def, uses]) =>
    Array.from(Map.groupBy(uses, (wire) => wire.port)).flatMap(([port, uses]) => {
      const depth = uses.reduce((depth, wire) => Math.max(depth, trunkDepth(wire)), 0);
      const d = trunkPath(def, port, depth, area) + Array.from(new Set(uses.map((wire) => branchPath(wire, area)))).join("");
      const [kind, head] = [`wire ${def.card.wires[port]}`, `M${resultX(def, port) - 3} ${def.y + def.card.height + 7}l3-6 3 6`];
      return d ? [svg("path", { class: kind, d }), svg("path", { class: `${kind} head`, d: head })] : [];
    }));
}

/** @type {(box: Box) => SVGElement[]} A short wire for each port whose other end the depth hides. */
function drawStubs(box) {
  const whole = view.whole.byKey.get(box.key) ?? box;
  const isHidden = (/** @type {Box} */ other) => !view.scene.byKey.has(other.key);
  const up = whole.operands.filter((it) => isHidden(it.def)).map((it) => `M${operandX(box, it.number)} ${box.y}v-${STUB_LENGTH}`);
  const down = whole.uses.filter((it) => isHidden(it.user))
    .map((it) => `M${resultX(box, it.port) + 6} ${box.y + box.card.height}v${STUB_LENGTH}`);
  return [svg("path", { class: "wire stub", d: Array.from(new Set([...up, ...down])).join("") })];
}

/** @type {(box: Box, labels: string[], top: number, rule: number) => SVGElement[]} */
function drawPorts(box, labels, top, rule) {
  const { width } = box.card;
  const walls = labels.slice(1).map((_, at) => `M${Math.round((width * (at + 1)) / labels.length)} ${top}v${PORTS_HEIGHT}`);
  const texts = labels.map((label, at) => svg("text", { class: "port", x: portX(box, at, labels.length), y: top + 11 }, label));
  return labels.length === 0 ? [] : [svg("path", { class: "rule", d: `M0 ${rule}H${width}${walls.join("")}` }), ...texts];
}

/** @type {(box: Box) => SVGElement[]} */
function drawText(box) {
  const { id, name, rows, operands, isBundling, results, marks, height } = box.card;
  const top = operands === 0 ? 0 : PORTS_HEIGHT;
  const numbers = isBundling ? [`${operands} operands`] : Array.from({ length: operands }, (_, at) => String(at));
  return [
    ...drawPorts(box, numbers, 0, top),
    svg("text", { x: PADDING, y: top + 14 }, `${id} `, svg("tspan", { class: "name" }, name), marks.includes("root") && " (root)"),
    ...rows.map((row, at) => svg("text", { class: "row", x: PADDING, y: top + 15 + (at + 1) * ROW_HEIGHT }, row)),
    ...drawPorts(box, results, height - PORTS_HEIGHT, height - PORTS_HEIGHT),
  ];
}

/** @type {() => (box: Box) => string} The classes of each node, for the graph and for the lists. */
export function marker() {
  const [changes, found] = [shownChanges(), foundHere()];
  const operands = new Set(view.selected?.operands.map((wire) => wire.def.key));
  const users = new Set(view.selected?.uses.map((wire) => wire.user.key));
  return ({ key }) => {
    const change = changes.get(key);
    const marks = { selected: key === state.node, operand: operands.has(key), user: users.has(key) };
    return classes({ ...marks, found: found.has(key), failed: view.failed.has(key), ...(change && { [kindOf(change)]: true }) });
  };
}

export function drawGraph() {
  const { scene, whole } = view;
  const [area, { scale }] = [viewport(SLACK), state.camera];
  const [changes, marksOf] = [shownChanges(), marker()];
  /** @type {(box: Box) => SVGElement} */
  const drawBox = (box) => {
    const { key, x, y, card: { width, height, marks } } = box;
    const change = changes.get(key);
    const sign = view.failed.has(key) ? "✕" : change && SIGNS[kindOf(change)];
    return svg("g", { class: `node ${marks} ${marksOf(box)}`, "data-id": key, transform: `translate(${x} ${y})` },
      svg("rect", { class: "box", width, height, rx: 4 }),
      sign && svg("text", { class: "sign", x: -14, y: 12 }, sign),
      ...(scale < TEXT_SCALE ? [] : drawText(box)));
  };
  const boxes = scene.boxes.filter((box) => overlaps(area, areaOf(box)));
  if (boxes.length > MAX_BOXES) {
    const d = boxes.map(({ x, y, card }) => `M${x} ${y}h${card.width}v${card.height}H${x}z`).join("");
    canvas.replaceChildren(svg("path", { class: "outline", d }));
  } else {
    const selected = scene.byKey.get(state.node);
    const lit = selected ? [...selected.operands, ...selected.uses] : [];
    const others = scene.boxes.flatMap((box) => box.operands).filter((it) => it.def !== selected && it.user !== selected);
    /** @type {(name: string, children: SVGElement[]) => SVGElement} */
    const group = (name, children) => fill(svg("g", { class: name }), children);
    canvas.replaceChildren(
      group(selected ? "behind" : "", drawWires(others, area)),
      group("lit", drawWires(lit, area)),
      group("", scene === whole ? [] : boxes.flatMap(drawStubs)),
      group("", boxes.map(drawBox)));
  }
  canvas.classList.toggle("far", scale < TEXT_SCALE);
  drawn = { area, scale };
  placeGraph();
}

/** Follows the camera, and draws again only if it has left what is drawn. */
export function placeGraph() {
  const { x, y, scale } = state.camera;
  if (!encloses(drawn.area, viewport()) || scale > 2 * drawn.scale || (scale < TEXT_SCALE) !== (drawn.scale < TEXT_SCALE)) {
    return drawGraph();
  }
  const [left, top] = [graph.clientWidth / 2 - x * scale, graph.clientHeight / 2 - y * scale];
  canvas.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
}
