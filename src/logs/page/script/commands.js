// What the user can do. Each command changes the state, and `run` then draws it.

import { parseHash, saveAddress, windowSize } from "./address.js";
import { ORDERS, blockList, listedBlocks, targetOf } from "./blocks.js";
import { adapt, holdStill, openScene, reveal } from "./camera.js";
import { contents, loadBlock, placeOfDag } from "./data.js";
import { part } from "./dom.js";
import { counterparts } from "./history.js";
import { TABS, strip } from "./lines.js";
import { rootOf } from "./scene.js";
import { drawContent, drawControls, isDark, noteFocus } from "./screen.js";
import { orderHits, search } from "./search.js";
import { moveTo, rewriteThatMakes, state, view } from "./state.js";
/** @import { Target } from "./state.js" */

/** @type {import("./scene.js").Box | undefined} The node that the reader chose, while the selection follows it through the phases. */
let followed;

/** The view from which the reader went into the rewrites. */
let outside = { dag: "", node: "", camera: state.camera };

let queue = Promise.resolve();
let waiting = 0;

/** @type {(message: string, kind?: "warning") => void} A warning stays until it is clicked, or the reader goes elsewhere. */
export function report(message, kind) {
  Object.assign(part("status"), { textContent: message, className: kind ?? "" });
}

/** Back returns to the view before a change of any of these. */
const landmarks = () => [state.dag, state.rewrite > 0, state.depth, state.showsChanges].join();

/**
 * A block unpacks in its own time, so commands queue. The cause is a key, unless it is given.
 * @type {(command: () => unknown, cause?: "address" | "click" | "layout") => void}
 */
export function run(command, cause) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    const [before, { node, rewrite }, restoreFocus] = [landmarks(), state, noteFocus()];
    if (cause !== "address") saveAddress();
    if (cause !== "layout" && part("status").className !== "warning") report("");
    await command();
    drawControls();
    drawContent();
    restoreFocus();
    const hasLeft = before !== landmarks() || (cause === "click" && (node !== state.node || rewrite !== state.rewrite));
    saveAddress(hasLeft && cause !== "address" ? "new" : "same");
  }).catch((error) => {
    report(`Something went wrong: ${error}`, "warning");
    console.error(error);
  }).finally(() => {
    waiting -= 1;
    document.body.ariaBusy = String(waiting > 0);
  });
}

/** @type {(target: Target) => Promise<void>} Within a block, what is in view stays in view. */
async function show(target) {
  report("");
  const before = view;
  if (!before.rewrite) outside = { dag: state.dag, node: state.node, camera: state.camera };
  await moveTo(target);
  drawControls();
  const isNextPhase = view.block === before.block && !view.rewrite && !before.rewrite;
  const areWhole = view.scene === view.whole && before.scene === before.whole;
  if (view.scene === before.scene) reveal();
  else if (isNextPhase && areWhole) {
    holdStill(before.scene);
    reveal();
  } else openScene();
  if (view.rewrite !== before.rewrite && strip.tab !== "found") {
    strip.tab = view.rewrite ? "rewrites" : state.showsChanges ? "changes" : "nodes";
  }
  if (view.selected?.key !== before.selected?.key || view.whole !== before.whole) part("panel").scrollTop = 0;
}

/** @type {(target: Target) => Promise<void>} */
export async function go(target) {
  const { dag } = state;
  followed = undefined;
  await show(target);
  if (state.dag !== dag) orderHits();
}

/** @type {(at: number) => Promise<void>} The hits keep their order, so that the next is a new one. */
export function goToHit(at) {
  const { dags, rewrite, id } = (search.hits ?? [])[at];
  [followed, search.at, strip.tab] = [undefined, at, "found"];
  return show({ dag: dags[0], rewrite, node: id });
}

/** @type {(node: string) => Promise<void>} */
export const select = (node) => go({ dag: state.dag, rewrite: state.rewrite, node });

/** @type {(to: number) => Promise<void>} Goes to another phase, and takes the selection along. */
export async function goToPhase(to) {
  const { block, listing, selected, rewrite } = view;
  const dag = listing.dags[to];
  if (dag === undefined) return;
  const box = rewrite ? undefined : (followed ??= selected);
  if (!box) return go({ dag, node: block.phases[to].failed });
  // A node without a history can still be there under its id.
  const { ids, isInferred } = box.life === null ? { ids: [box.key], isInferred: false } : counterparts(block, box.life, to);
  await show({ dag, node: ids[0] });
  orderHits();
  state.partners = ids.slice(1);
  if (state.node === "") report(`${box.key} has no counterpart here`);
  else if (state.node !== box.key) report(`Followed ${box.key} to ${ids.join(", ")} (${isInferred ? "inferred" : "logged"})`);
}

/** @type {(target: Target) => Promise<void>} In the phase that is on screen, if it has that and has not failed. */
export async function openBlock(target) {
  const name = view.block.stages[view.phase.stage];
  const listing = placeOfDag.get(target.dag)?.listing;
  if (!listing || target.node || target.rewriteLine) return go(target);
  const { phases, stages } = await loadBlock(listing);
  return go({ dag: listing.dags[phases.findIndex((it) => stages[it.stage] === name)] ?? target.dag });
}

/** @type {(by: number) => unknown} */
export function stepBlock(by) {
  const listed = listedBlocks();
  const next = listed[listed.indexOf(view.listing) + by];
  return next && openBlock(targetOf(next));
}

/** @type {(by: number) => unknown} From no selection, it starts at the root. */
export function stepNode(by) {
  const { boxes } = view.whole;
  const next = view.selected ? boxes[boxes.indexOf(view.selected) + by] : rootOf(view.whole);
  return next && select(next.key);
}

/** @type {(by: number) => unknown} To the nearest node in that direction that the phase has changed or added. */
export function stepChange(by) {
  const { whole, changes, selected } = view;
  const at = selected ? whole.boxes.indexOf(selected) : -by * Infinity;
  const nodes = changes.flatMap((it) => it.node ?? []).sort((a, b) => by * (a - b));
  const next = nodes.find((node) => by * node > by * at) ?? nodes[0];
  if (!state.showsChanges) toggleChanges();
  return next === undefined ? report("No node here is new or changed") : select(whole.boxes[next].key);
}

/** @type {(by: number) => unknown} Through this phase's rewrites, and on into the next phase that has some. */
export function stepRewrite(by) {
  const { block, listing, at } = view;
  const count = (/** @type {number} */ at) => block.phases[at].rewrites?.length ?? 0;
  const number = view.rewrite ? state.rewrite + by : by > 0 ? 1 : count(at);
  if (number >= 1 && number <= count(at)) return go({ dag: state.dag, rewrite: number });
  for (let next = at + by; next in block.phases; next += by) {
    if (count(next) > 0) return go({ dag: listing.dags[next], rewrite: by > 0 ? 1 : count(next) });
  }
  report(`The log shows no ${by > 0 ? "later" : "earlier"} rewrite in this block`);
}

/** Into the rewrites, at the one that made the selected node if there is one, or back to the DAG. */
export async function toggleRewrites() {
  const { rewrite, selected } = view;
  if (rewrite) {
    const before = selected || outside.dag !== state.dag ? undefined : outside;
    await go({ dag: state.dag, node: selected?.card.id ?? before?.node });
    state.camera = before?.camera ?? state.camera;
    return;
  }
  return go({ dag: state.dag, rewrite: rewriteThatMakes(state.node) || 1 });
}

/** @type {(by: number) => unknown} */
export function stepHit(by) {
  const { hits = [], at } = search;
  return hits.length > 0 && goToHit((Math.max(at + by, -1) + hits.length) % hits.length);
}

/** @type {(depth: number) => unknown} With no selection, the root is the node. */
export function setDepth(depth) {
  state.depth = depth;
  return select(state.node || (depth > 0 && rootOf(view.whole)?.key) || "");
}

export function toggleChanges() {
  state.showsChanges = !state.showsChanges;
  strip.tab = state.showsChanges ? "changes" : "nodes";
}

export function toggleTheme() {
  state.theme = isDark() ? "light" : "dark";
}

export function toggleBlocks() {
  part("blocks").hidden = !part("blocks").hidden;
}

/** @type {(choices: string[], chosen: string) => string} */
const after = (choices, chosen) => choices[(choices.indexOf(chosen) + 1) % choices.length];
export const nextOrder = () => after(ORDERS, blockList.order);
export const nextTab = () => after(Object.keys(TABS), strip.tab);

/** Shows what the address names, or else the first failure, or else the first block. */
export async function restore() {
  const { depth, showsChanges, theme, size, partners, camera, shown, ...named } = parseHash(location.hash);
  // Back does not undo the choice of a theme.
  Object.assign(state, { depth, showsChanges, theme: state.theme || theme });
  const first = contents.failures.find((failure) => failure.target)?.target ?? { dag: contents.blocks[0].dags[0] };
  await go(placeOfDag.has(named.dag) ? named : first);
  state.partners = partners.filter((key) => view.whole.byKey.has(key));
  if (camera && named.dag === state.dag) {
    state.camera = camera;
    if (size !== windowSize()) adapt(...shown);
  }
  if (["nodes", "changes"].includes(strip.tab)) strip.tab = showsChanges ? "changes" : "nodes";
  if (named.dag && named.dag !== state.dag) report(`This page has no DAG ${named.dag}`, "warning");
  else if (named.rewrite && !view.rewrite) report(`This phase has no rewrite ${named.rewrite}`, "warning");
  else if (named.node && !view.selected) report(`This DAG has no node ${named.node}`, "warning");
}
