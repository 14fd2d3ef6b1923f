// What the user can do. Each command changes the state, and `run` then draws it.

import { ORDERS, blockList, listedBlocks, targetOf } from "./blocks.js";
import { holdStill, openScene, reveal } from "./camera.js";
import { contents, loadBlock, placeOfDag } from "./data.js";
import { part } from "./dom.js";
import { follow } from "./history.js";
import { TABS, strip } from "./lines.js";
import { rootOf } from "./scene.js";
import { drawContent, drawControls, isDark } from "./screen.js";
import { search } from "./search.js";
import { moveTo, parseHash, saveAddress, state, view } from "./state.js";
/** @import { Target } from "./state.js" */

/** The node that was selected in each phase, so that stepping back retraces the steps. */
const trail = /** @type {Map<string, string>} */ (new Map());

/** The view from which the reader went into the rewrites. */
let outside = { dag: "", node: "", camera: state.camera };

let queue = Promise.resolve();
let waiting = 0;

/** @type {(message: string) => void} */
function report(message) {
  part("status").textContent = message;
}

/** @type {(command: () => unknown, cause?: "address" | "link") => void} A block unpacks in its own time, so commands queue. */
export function run(command, cause) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    const [dag, wasInRewrites] = [state.dag, state.rewrite > 0];
    if (cause !== "address") saveAddress();
    report("");
    await command();
    drawControls();
    drawContent();
    const hasLeft = dag !== state.dag || wasInRewrites !== state.rewrite > 0;
    saveAddress(cause === "link" || (hasLeft && cause !== "address"));
  }).catch((error) => {
    report(`Something went wrong: ${error}`);
    console.error(error);
  }).finally(() => {
    waiting -= 1;
    document.body.ariaBusy = String(waiting > 0);
  });
}

/** @type {(target: Target) => Promise<void>} Within a block, what is in view stays in view. */
async function show(target) {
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
export function go(target) {
  trail.clear();
  return show(target);
}

/** @type {(node: string) => Promise<void>} */
export const select = (node) => go({ dag: state.dag, rewrite: state.rewrite, node });

/** @type {(to: number) => Promise<void>} Goes to another phase, and takes the selection along. */
export async function goToPhase(to) {
  const { block, listing, at, selected, rewrite } = view;
  const dag = listing.dags[to];
  if (dag === undefined) return;
  if (!selected || rewrite) return go({ dag, node: block.phases[to].failed });
  trail.set(state.dag, selected.key);
  const found = selected.life === null ? undefined : follow(block, selected.life, at, to);
  // A crash's tree has no history, and LLVM shows it with the ids of the dump before.
  const isCrash = block.phases[to].failed !== undefined || view.phase.failed !== undefined;
  const retraced = trail.get(dag);
  await show({ dag, node: retraced ?? found?.id ?? (isCrash ? selected.key : "") });
  if (state.node === "") report(`${selected.key} has no counterpart here`);
  else if (state.node !== selected.key && !retraced) {
    report(`Followed ${selected.key} to ${state.node} (${found?.isInferred ? "inferred" : "logged"})`);
  }
}

/** @type {(target: Target) => Promise<void>} In the phase that is on screen, if it has that and has not failed. */
export async function openBlock(target) {
  const name = view.block.stages[view.phase.stage];
  const listing = placeOfDag.get(target.dag)?.listing;
  if (!listing || target.node) return go(target);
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
  const { block, phase, rewrite, selected } = view;
  if (rewrite) {
    const before = selected || outside.dag !== state.dag ? undefined : outside;
    await go({ dag: state.dag, node: selected?.card.id ?? before?.node });
    state.camera = before?.camera ?? state.camera;
    return;
  }
  const makes = (/** @type {import("./data.js").Rewrite} */ { changes, picture }) =>
    changes.some((it) => it.after !== undefined && block.cards[picture.cards[it.node ?? 0]].id === state.node);
  return go({ dag: state.dag, rewrite: (phase.rewrites?.findIndex(makes) ?? -1) + 1 || 1 });
}

/** @type {(by: number) => unknown} */
export function stepHit(by) {
  const { hits = [], at } = search;
  if (hits.length === 0) return;
  search.at = (Math.max(at + by, -1) + hits.length) % hits.length;
  strip.tab = "found";
  return go({ dag: hits[search.at].dags[0], node: hits[search.at].id });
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
  const { depth, showsChanges, theme, camera, ...named } = parseHash(location.hash);
  // Back does not undo the choice of a theme.
  Object.assign(state, { depth, showsChanges, theme: state.theme || theme });
  const failure = contents.failures.find((it) => it.dag !== undefined);
  const first = { dag: failure?.dag ?? contents.blocks[0].dags[0], node: failure?.node };
  await go(placeOfDag.has(named.dag) ? named : first);
  if (camera && named.dag === state.dag) state.camera = camera;
  if (showsChanges && strip.tab === "nodes") strip.tab = "changes";
  if (named.dag && named.dag !== state.dag) report(`This page has no DAG ${named.dag}`);
  else if (named.node && !view.selected) report(`This DAG has no node ${named.node}`);
}
