// Drawing wires. One runs straight through each layer, and curves between two.

import { areaOf, overlaps } from "./camera.js";
import { svg } from "./dom.js";
import { clearance } from "./scene.js";
import { view } from "./state.js";
/** @import { Area } from "./camera.js" */
/** @import { Box, Wire } from "./scene.js" */

const STUB_LENGTH = 16;
/** More stretches of one kind in view are a blot, which takes minutes to paint with dashes. */
const MAX_STRETCHES = 1500;

/** @type {(box: Box, number: number, count: number) => number} The middle of one of `count` equal cells. */
export const portX = ({ card }, number, count) => Math.round((card.width * (number + 0.5)) / count);
/** @type {(box: Box, port: number) => number} */
const resultX = (box, port) => box.x + portX(box, port, box.card.results.length);
/** @type {(box: Box, number: number) => number} */
const operandX = (box, number) => box.x + (box.card.isBundling ? portX(box, 0, 1) : portX(box, number, box.card.operands));

/** @type {(x: number, y: number, toX: number, toY: number) => string} */
const curve = (x, y, toX, toY) => `C${x} ${(y + toY) / 2} ${toX} ${(y + toY) / 2} ${toX} ${toY}`;

/** @type {(from: [number, number], lane: number | undefined, toX: number, toY: number) => string} Round the scene, if it has a lane. */
export function detour([x, y], lane, toX, toY) {
  if (lane === undefined) return curve(x, y, toX, toY);
  const room = clearance(lane);
  return `V${y + room}H${view.scene.right + room}V${toY - room}H${toX}V${toY}`;
}

/** @type {(wire: Wire) => number} How many layers of its trunk a wire follows. */
function trunkDepth({ def, port, user }) {
  const depth = user.layer - def.layer - 1;
  return depth > 0 && depth <= def.trunks[port].length ? depth : 0;
}

/** @type {(def: Box, port: number, depth: number) => [number, number]} Where a value leaves a layer. */
const exitOf = (def, port, depth) =>
  [depth === 0 ? resultX(def, port) : def.trunks[port][depth - 1], view.scene.bands[def.layer + depth].bottom];

/** @type {(wires: Wire[], area: Area) => SVGElement[]} A stretch that several wires share is drawn once, and a crowd is thinned. */
export function drawWires(wires, area) {
  const { bands } = view.scene;
  const firstLayer = bands.findIndex((band) => band.bottom >= area.top);
  /** @type {Map<string, Set<string>>} By their classes. */
  const stretches = new Map();
  /** @type {(kind: string, path: string) => unknown} */
  const add = (kind, path) => stretches.set(kind, (stretches.get(kind) ?? new Set()).add(path));
  /** @type {(kind: string, from: [number, number], x: number, top: number, bottom: number) => void} */
  const addCurve = (kind, [fromX, y], x, top, bottom) => {
    const span = { left: Math.min(fromX, x), right: Math.max(fromX, x), top: Math.min(y, top), bottom: Math.max(y, bottom) };
    if (overlaps(area, span)) add(kind, `M${fromX} ${y}${curve(fromX, y, x, top)}V${bottom}`);
  };
  /** @type {Map<number[], number>} How far each trunk has been drawn. */
  const reached = new Map();
  for (const wire of wires) {
    const { def, port, user } = wire;
    const [kind, trunk, depth] = [`wire ${def.card.wires[port]}`, def.trunks[port], trunkDepth(wire)];
    const [[x, exit], y] = [exitOf(def, port, 0), def.y + def.card.height];
    if (!reached.has(trunk) && overlaps(area, { ...areaOf(def), bottom: exit })) {
      add(kind, `M${x} ${y}V${exit}`);
      add(`${kind} head`, `M${x - 3} ${y + 7}l3-6 3 6`);
    }
    let at = Math.max(reached.get(trunk) ?? 0, firstLayer - def.layer - 1);
    for (; at < depth && bands[def.layer + at].bottom < area.bottom; at += 1) {
      const { top, bottom } = bands[def.layer + at + 1];
      addCurve(kind, exitOf(def, port, at), trunk[at], top, bottom);
    }
    reached.set(trunk, at);
    const toX = operandX(user, wire.number);
    if (user.layer > def.layer) addCurve(kind, exitOf(def, port, depth), toX, user.y, user.y);
    else add(kind, `M${x} ${exit}${detour([x, exit], def.lanes[port], toX, user.y)}`);
  }
  return Array.from(stretches, ([kind, paths]) => {
    const stride = Math.ceil(paths.size / MAX_STRETCHES);
    const d = Array.from(paths).filter((_, at) => at % stride === 0).join("");
    return svg("path", { class: stride > 1 ? `${kind} crowded` : kind, d });
  });
}

/** @type {(box: Box) => SVGElement[]} A short wire for each port whose other end the depth hides. */
export function drawStubs(box) {
  const whole = view.whole.byKey.get(box.key) ?? box;
  const isHidden = (/** @type {Box} */ other) => !view.scene.byKey.has(other.key);
  const up = whole.operands.filter((it) => isHidden(it.def)).map((it) => `M${operandX(box, it.number)} ${box.y}v-${STUB_LENGTH}`);
  const down = whole.uses.filter((it) => isHidden(it.user))
    .map((it) => `M${resultX(box, it.port) + 6} ${box.y + box.card.height}v${STUB_LENGTH}`);
  return [svg("path", { class: "wire stub", d: Array.from(new Set([...up, ...down])).join("") })];
}
