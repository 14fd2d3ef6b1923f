// The small map of the whole scene, with a frame around what is in view.

import { encloses, graph, viewport } from "./camera.js";
import { byId, part } from "./dom.js";
import { marker } from "./graph.js";
import { state, view } from "./state.js";

/** The map's longest side, as a share of the graph's. */
const SHARE = 0.26;
/** A very tall or wide scene is stretched to this many pixels. */
const MIN_SIDE = 48;
/** The first mark that a node has gives its colour. */
const MAP_COLORS = { failed: "--glue", differs: "--glue", selected: "--ink", partner: "--ink", found: "--found", added: "--good", changed: "--found" };

const map = byId("map", HTMLCanvasElement);
let mapScale = { x: 1, y: 1 };

export function drawOverview() {
  const { boxes, width, height } = view.scene;
  const scale = SHARE * Math.min(graph.clientWidth / width, graph.clientHeight / height);
  const [mapWidth, mapHeight] = [width, height].map((side) => Math.max(Math.round(side * scale), MIN_SIDE));
  mapScale = { x: mapWidth / width, y: mapHeight / height };
  [map.width, map.height] = [mapWidth * devicePixelRatio, mapHeight * devicePixelRatio];
  map.style.width = `${mapWidth}px`;
  const [pen, style, marksOf] = [map.getContext("2d"), getComputedStyle(map), marker()];
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colors = Object.entries(MAP_COLORS);
  const byColor = Map.groupBy(boxes, (box) => {
    const marks = marksOf(box);
    return colors.find(([mark]) => marks.includes(mark))?.[1];
  });
  for (const color of [undefined, ...colors.map((it) => it[1]).reverse()]) {
    pen.fillStyle = style.getPropertyValue(color ?? "--dim");
    const least = color ? 3 : 1;
    for (const { x, y, card } of byColor.get(color) ?? []) {
      pen.fillRect(x * mapScale.x, y * mapScale.y, Math.max(card.width * mapScale.x, least), Math.max(card.height * mapScale.y, least));
    }
  }
  placeFrame();
}

export function placeFrame() {
  const [area, { width, height, boxes }] = [viewport(), view.scene];
  part("overview").hidden = boxes.length === 0 || encloses(area, { left: 1, top: 1, right: width - 1, bottom: height - 1 });
  const [left, top] = [Math.max(area.left, 0) * mapScale.x, Math.max(area.top, 0) * mapScale.y];
  const [right, bottom] = [Math.min(area.right, width) * mapScale.x, Math.min(area.bottom, height) * mapScale.y];
  Object.assign(part("frame").style, { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` });
}

/** @type {(event: PointerEvent) => void} */
export function goToMapPoint({ clientX, clientY }) {
  const { left, top } = map.getBoundingClientRect();
  state.camera = { ...state.camera, x: (clientX - left) / mapScale.x, y: (clientY - top) / mapScale.y };
}
