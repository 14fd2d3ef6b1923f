// Drawing the part of the scene that is in view.

import { areaOf, encloses, graph, overlaps, viewport } from "./camera.js";
import { drawClusters } from "./clusters.js";
import { byId, classes, fill, svg } from "./dom.js";
import { foundHere } from "./search.js";
import { kindOf, shownChanges, state, view } from "./state.js";
import { drawStubs, drawWires, portX } from "./wires.js";
/** @import { Box } from "./scene.js" */

/** The measures of a box, as in `shape.rs`. */
const [PADDING, PORTS_HEIGHT, ROW_HEIGHT] = [7, 14, 13];
/** Below this scale, text is under 4 px and is left out. */
const TEXT_SCALE = 0.3;
/** More boxes than this are drawn as one outline, with no wires, so that panning stays smooth. */
const MAX_BOXES = 2500;
/** So much is drawn beyond each edge of the view, as a share of it. */
const SLACK = 0.3;
const SIGNS = { added: "+", changed: "~", removed: "−" };

const canvas = byId("canvas", SVGGElement);
let drawn = { area: viewport(), scale: 1 };

/** @type {(box: Box, labels: string[], top: number, rule: number) => SVGElement[]} */
function drawPorts(box, labels, top, rule) {
  const { width } = box.card;
  const walls = labels.slice(1).map((_, at) => `M${Math.round((width * (at + 1)) / labels.length)} ${top}v${PORTS_HEIGHT}`);
  const texts = labels.map((label, at) => svg("text", { class: "port", x: portX(box, at, labels.length), y: top + 11 }, label));
  return labels.length === 0 ? [] : [svg("path", { class: "rule", d: `M0 ${rule}H${width}${walls.join("")}` }), ...texts];
}

/** @type {(box: Box) => SVGElement[]} */
function drawText(box) {
  const { id, name, rows, operands, isBundling, results, marks, height, valueRows = 0 } = box.card;
  const top = operands === 0 ? 0 : PORTS_HEIGHT;
  const numbers = isBundling ? [`${operands} operands`] : Array.from({ length: operands }, (_, at) => String(at));
  return [
    ...drawPorts(box, numbers, 0, top),
    svg("text", { x: PADDING, y: top + 14 }, `${id} `, svg("tspan", { class: "name" }, name), marks.includes("root") && " (root)"),
    ...rows.map((row, at) =>
      svg("text", { class: at < rows.length - valueRows ? "row" : "row computed", x: PADDING, y: top + 15 + (at + 1) * ROW_HEIGHT }, row)),
    ...drawPorts(box, results, height - PORTS_HEIGHT, height - PORTS_HEIGHT),
  ];
}

/** @type {() => (box: Box) => string} The classes of each node, for the graph and for the lists. */
export function marker() {
  const [changes, found] = [shownChanges(), foundHere()];
  const operands = new Set(view.selected?.operands.map((wire) => wire.def.key));
  const users = new Set(view.selected?.uses.map((wire) => wire.user.key));
  return ({ key, card }) => {
    const change = changes.get(key);
    const marks = { selected: key === state.node, operand: operands.has(key), user: users.has(key) };
    const outlines = { partner: state.partners.includes(key), found: found.has(key), failed: view.failed.has(key) };
    return classes({ ...marks, ...outlines, differs: card.marks.includes("differs"), ...(change && { [kindOf(change)]: true }) });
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
      marks.includes("differs") && svg("text", { class: "sign unequal", x: -14, y: height - PORTS_HEIGHT }, "≠"),
      ...(scale < TEXT_SCALE ? [] : drawText(box)));
  };
  const boxes = scene.boxes.filter((box) => overlaps(area, areaOf(box)));
  if (boxes.length > MAX_BOXES) {
    const d = boxes.map(({ x, y, card }) => `M${x} ${y}h${card.width}v${card.height}H${x}z`).join("");
    canvas.replaceChildren(svg("path", { class: "outline", d }));
  } else {
    const selected = scene.byKey.get(state.node);
    const lit = selected ? [...selected.operands, ...selected.uses] : [];
    const all = scene.boxes.flatMap((box) => box.operands);
    /** @type {(name: string, children: SVGElement[]) => SVGElement} */
    const group = (name, children) => fill(svg("g", { class: name }), children);
    canvas.replaceChildren(
      group("", drawClusters(scene, area)),
      group(selected ? "behind" : "", drawWires(all, area)),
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
