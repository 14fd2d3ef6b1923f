// The frame around each group of a mirrored graph, and the branches that lead to it.

import { overlaps } from "./camera.js";
import { svg } from "./dom.js";
import { detour, portX } from "./wires.js";
/** @import { Area } from "./camera.js" */
/** @import { Box, Scene } from "./scene.js" */

/** The measures of a frame, as in `clusters.rs`, and the longest title, as in `card.rs`. */
const [FRAME_PADDING, TITLE_ROOM, TITLE_CHARS] = [10, 24, 60];

/** @type {(scene: Scene, box: Box, frames: Map<string, Area>) => string[]} A path to each successor that is in the scene. */
function branchesOf(scene, box, frames) {
  const { results, successors = [], height } = box.card;
  return successors.flatMap((name, at) => {
    const [frame, port, exit] = [frames.get(name), results.length + at, scene.bands[box.layer].bottom];
    if (!frame) return [];
    const [x, toX] = [box.x + portX(box, port, results.length + successors.length), Math.round((frame.left + frame.right) / 2)];
    return `M${x} ${box.y + height}V${exit}${detour([x, exit], box.lanes[port], toX, frame.top)}m-4 -8l4 7 4-7`;
  });
}

/** @type {(scene: Scene, area: Area) => SVGElement[]} Those in view. */
export function drawClusters(scene, area) {
  /** @type {Map<string, Area>} */
  const frames = new Map();
  for (const { x, y, card: { group, width, height } } of scene.boxes) {
    if (group === undefined) continue;
    const { left = x, top = y, right = x, bottom = y } = frames.get(group) ?? {};
    frames.set(group, {
      left: Math.min(left, x - FRAME_PADDING),
      top: Math.min(top, y - TITLE_ROOM),
      right: Math.max(right, x + width + FRAME_PADDING),
      bottom: Math.max(bottom, y + height + FRAME_PADDING),
    });
  }
  const drawn = Array.from(frames).filter(([, frame]) => overlaps(area, frame)).map(([name, { left, top, right, bottom }]) =>
    svg("g", { class: "cluster", transform: `translate(${left} ${top})` },
      svg("rect", { width: right - left, height: bottom - top, rx: 8 }),
      svg("text", { class: "name", x: 7, y: 16 }, name.slice(0, TITLE_CHARS))));
  const d = scene.boxes.flatMap((box) => branchesOf(scene, box, frames)).join("");
  return d === "" ? drawn : [...drawn, svg("path", { class: "wire branch", d })];
}
