// The frame around each group of a mirrored graph.

import { overlaps } from "./camera.js";
import { svg } from "./dom.js";
/** @import { Area } from "./camera.js" */
/** @import { Scene } from "./scene.js" */

/** The measures of a frame, as in `clusters.rs`, and the longest title, as in `card.rs`. */
const [FRAME_PADDING, TITLE_ROOM, TITLE_CHARS] = [10, 24, 60];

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
  return Array.from(frames).filter(([, frame]) => overlaps(area, frame)).map(([name, { left, top, right, bottom }]) =>
    svg("g", { class: "cluster", transform: `translate(${left} ${top})` },
      svg("rect", { width: right - left, height: bottom - top, rx: 8 }),
      svg("text", { class: "name", x: 7, y: 16 }, name.slice(0, TITLE_CHARS))));
}
