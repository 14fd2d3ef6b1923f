// The address, which restores what is on screen.

import { graph } from "./camera.js";
import { state } from "./state.js";
/** @import { Camera, Target } from "./state.js" */

/** Safari refuses more than 100 changes of address in 30 s. */
export const ADDRESS_PAUSE_MS = 300;

/** A change that the browser has refused, and that is tried again. */
const refused = { isNewEntry: false, timer: 0 };

/** A camera shows the same nodes only in a window of the same size. */
export const windowSize = () => `${innerWidth}x${innerHeight}`;

/** @type {(fields: Record<string, string | number | undefined>) => string} Without the empty ones. */
export function hashOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  return `#${new URLSearchParams(given)}`;
}

/** @type {(hash: string) => Target & {depth: number, showsChanges: boolean, theme: string, size: string,
 *   partners: string[], camera?: Camera, shown: number[]}} `shown` is the size of the graph that had the camera. */
export function parseHash(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [x, y, scale, ...shown] = (fields.get("view") ?? "").split("_").map(Number);
  return {
    dag: fields.get("dag") ?? "",
    rewrite: Number(fields.get("rewrite")),
    rewriteLine: Number(fields.get("rewriteLine")),
    node: fields.get("node") ?? "",
    fault: Number(fields.get("fault")),
    partners: fields.get("partners")?.split(",") ?? [],
    depth: Math.min(Number(fields.get("depth")) || 0, 9),
    showsChanges: fields.has("changes"),
    theme: fields.get("theme") ?? "",
    size: fields.get("size") ?? "",
    camera: scale > 0 && Number.isFinite(x + y + scale) ? { x, y, scale } : undefined,
    shown: shown.filter((length) => length > 0 && Number.isFinite(length)),
  };
}

/** @type {(entry?: "new" | "same") => void} Back returns from a new entry to the view before it. */
export function saveAddress(entry = "same") {
  const { dag, rewrite, node, fault, depth, theme, camera } = state;
  const place = [camera.x.toFixed(1), camera.y.toFixed(1), camera.scale.toPrecision(6), graph.clientWidth, graph.clientHeight];
  const [partners, changes, view] = [state.partners.join(), Number(state.showsChanges), place.map(Number).join("_")];
  const hash = hashOf({ dag, rewrite, node, fault, partners, depth, changes, theme, size: windowSize(), view });
  const isNewEntry = entry === "new" || refused.isNewEntry;
  clearTimeout(refused.timer);
  try {
    if (hash !== location.hash) history[isNewEntry ? "pushState" : "replaceState"](null, "", hash);
    refused.isNewEntry = false;
  } catch {
    Object.assign(refused, { isNewEntry, timer: setTimeout(saveAddressIfIdle, ADDRESS_PAUSE_MS) });
  }
}

/** A command saves the address itself, and may be about to read it. */
export function saveAddressIfIdle() {
  if (document.body.ariaBusy === "false") saveAddress();
}
