// Keys and the pointer.

import { ADDRESS_PAUSE_MS, parseHash, saveAddress, saveAddressIfIdle } from "./address.js";
import { blockList, drawBlocks, filter, sortBlocks } from "./blocks.js";
import { fit, graph, pan, zoom } from "./camera.js";
import { go, goToHit, goToPhase, nextOrder, nextTab, openBlock, report, restore, run, select, setDepth, stepBlock } from "./commands.js";
import { stepChange, stepHit, stepNode, stepRewrite, toggleBlocks, toggleChanges, toggleRewrites, toggleTheme } from "./commands.js";
import { contents, placeOfDag } from "./data.js";
import { byId, fill, part } from "./dom.js";
import { describeFailures } from "./failures.js";
import { placeGraph } from "./graph.js";
import { drawLines, strip } from "./lines.js";
import { goToMapPoint, placeFrame } from "./overview.js";
import { prefersDark } from "./screen.js";
import { find, prepareSearch, search } from "./search.js";
import { view } from "./state.js";

const ZOOM_STEP = 1.25;
/** In pixels: a key's pan, the most that a click may move, and the wheel's travel to zoom by e. */
const [PAN_STEP, CLICK_TRAVEL, WHEEL_TRAVEL] = [120, 4, 500];
/** Below this width, as in `page.css`, the list of blocks would leave the graph too little room. */
const NARROW_WINDOW = 900;

const searchBox = byId("search", HTMLInputElement);
let addressTimer = 0;

/** After a gesture has moved the camera. The address changes at once, and again after a pause. */
function followCamera() {
  placeGraph();
  placeFrame();
  if (addressTimer !== 0) return;
  saveAddress();
  addressTimer = window.setTimeout(() => {
    addressTimer = 0;
    saveAddressIfIdle();
  }, ADDRESS_PAUSE_MS);
}

/** @type {Record<string, () => unknown>} Keys that change the view. */
const COMMAND_KEYS = {
  ArrowLeft: () => goToPhase(view.at - 1),
  ArrowRight: () => goToPhase(view.at + 1),
  ArrowUp: () => stepNode(-1),
  ArrowDown: () => stepNode(1),
  "Shift+ArrowLeft": () => pan(-PAN_STEP, 0),
  "Shift+ArrowRight": () => pan(PAN_STEP, 0),
  "Shift+ArrowUp": () => pan(0, -PAN_STEP),
  "Shift+ArrowDown": () => pan(0, PAN_STEP),
  Escape: () => select(""),
  "[": () => stepBlock(-1),
  "]": () => stepBlock(1),
  ",": () => stepRewrite(-1),
  ".": () => stepRewrite(1),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  c: toggleChanges,
  d: () => (strip.tab = nextTab()),
  f: fit,
  l: toggleBlocks,
  n: () => stepChange(1),
  o: () => view.selected?.operands[0] && select(view.selected.operands[0].def.key),
  p: () => stepChange(-1),
  r: toggleRewrites,
  t: toggleTheme,
  u: () => view.selected?.uses[0] && select(view.selected.uses[0].user.key),
  ...Object.fromEntries(Array.from("0123456789", (digit) => [digit, () => setDepth(Number(digit))])),
};

/** @type {Record<string, () => unknown>} Keys that act at once, since typing may follow. */
const FOCUS_KEYS = {
  "/": () => searchBox.select(),
  "?": () => byId("keys", HTMLDialogElement).showModal(),
  g: () => {
    part("blocks").hidden = false;
    filter.select();
  },
  s: () => sortBlocks(nextOrder()),
};

/** @type {(key: string) => unknown} */
const pressKey = (key) => (Object.hasOwn(FOCUS_KEYS, key) ? FOCUS_KEYS[key]() : run(COMMAND_KEYS[key]));

function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
    // Some keyboards type brackets with AltGr, which comes with Ctrl and Alt.
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const isOurs = Object.hasOwn(COMMAND_KEYS, key) || Object.hasOwn(FOCUS_KEYS, key);
    if (!isOurs || isShortcut || event.target instanceof HTMLInputElement || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    pressKey(key);
  });
  for (const box of [searchBox, filter]) {
    box.addEventListener("keydown", (event) => {
      if (["Escape", "ArrowUp", "ArrowDown"].includes(event.key)) event.preventDefault();
      if (event.key === "Escape") box.blur();
    });
  }
}

function listenToSearch() {
  let searching = Promise.resolve();
  searchBox.addEventListener("focus", prepareSearch);
  searchBox.addEventListener("input", () => {
    strip.tab = searchBox.value.trim() === "" ? "nodes" : "found";
    searching = find(searchBox.value).then(() => run(() => {}, "layout"));
    drawLines();
  });
  searchBox.addEventListener("keydown", ({ key, shiftKey }) => {
    const by = { Enter: shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[key];
    if (by) run(() => searching.then(() => stepHit(by)));
  });
}

function listenToFilter() {
  /** @type {(active: number) => void} */
  const activate = (active) => {
    blockList.active = Math.min(active, blockList.rows.length - 1);
    drawBlocks();
  };
  filter.addEventListener("input", () => activate(0));
  filter.addEventListener("blur", () => (blockList.active = -1));
  filter.addEventListener("keydown", ({ key }) => {
    const { rows, active } = blockList;
    const target = rows[Math.max(active, 0)]?.target;
    if (key === "ArrowDown" || key === "ArrowUp") activate(Math.max(active + (key === "ArrowUp" ? -1 : 1), 0));
    if (key !== "Enter" || !target) return;
    filter.blur();
    run(() => openBlock(target));
  });
}

function listenToButtons() {
  const keys = { "list-toggle": "l", theme: "t", help: "?", changes: "c", previous: ",", next: ".", rewrite: "r", fit: "f" };
  for (const [id, key] of Object.entries(keys)) part(id).addEventListener("click", () => pressKey(key));
  /** @type {(group: string, choose: (value: string) => void) => void} */
  const onChoice = (group, choose) =>
    part(group).addEventListener("click", ({ target }) => target instanceof HTMLButtonElement && choose(target.value));
  part("status").addEventListener("click", () => report(""));
  onChoice("order", sortBlocks);
  onChoice("depth", pressKey);
  onChoice("tabs", (tab) => run(() => (strip.tab = tab)));
  // Every link is an address, so it can be opened in a new tab too. Here it keeps the rest of the view.
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { dag, rewrite, rewriteLine, node, fault } = parseHash(link.hash);
    const isHit = (/** @type {import("./search.js").Hit} */ hit) => hit.dags[0] === dag && hit.id === node && (hit.rewrite ?? 0) === rewrite;
    const hit = link.closest("#lines") && strip.tab === "found" ? (search.hits?.findIndex(isHit) ?? -1) : -1;
    const phase = link.closest("#phases") && placeOfDag.get(dag);
    const open = link.closest("#blocks") ? openBlock : go;
    run(() => (hit >= 0 ? goToHit(hit) : phase ? goToPhase(phase.phase) : open({ dag, rewrite, rewriteLine, node, fault })), "click");
  });
}

function listenToPointer() {
  /** @type {{x: number, y: number, travel: number, id: string} | undefined} */
  let drag;
  graph.addEventListener("pointerdown", ({ button, clientX: x, clientY: y, target, pointerId }) => {
    if (button !== 0) return;
    const id = (target instanceof Element && target.closest("[data-id]")?.getAttribute("data-id")) || "";
    drag = { x, y, travel: 0, id };
    graph.setPointerCapture(pointerId);
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  });
  graph.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
    if (!drag) return;
    pan(drag.x - x, drag.y - y);
    drag = { ...drag, x, y, travel: drag.travel + Math.hypot(drag.x - x, drag.y - y) };
    followCamera();
  });
  graph.addEventListener("lostpointercapture", () => {
    const clicked = drag && drag.travel < CLICK_TRAVEL ? drag.id : undefined;
    drag = undefined;
    // With a depth, selecting nothing would throw the reader back into the whole DAG.
    if (clicked === undefined || (clicked === "" && view.scene !== view.whole)) saveAddress();
    else run(() => select(clicked), "click");
  });
  graph.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { left, right, top, bottom } = graph.getBoundingClientRect();
    pan(event.deltaX, 0);
    zoom(Math.exp(-event.deltaY / WHEEL_TRAVEL), event.clientX - (left + right) / 2, event.clientY - (top + bottom) / 2);
    followCamera();
  }, { passive: false });
  for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
    part("overview").addEventListener(type, (event) => {
      if (event.buttons !== 1) return;
      goToMapPoint(event);
      followCamera();
    });
  }
}

part("blocks").hidden = contents.blocks.length <= 1 || innerWidth < NARROW_WINDOW;
part("differs-key").hidden = !contents.failures.some((failure) => failure.inputs);
if (contents.blocks.length === 0) {
  fill(part("panel"), describeFailures());
  part("status").textContent = "This page has no DAG";
  document.body.ariaBusy = "false";
} else {
  run(restore, "address");
  [listenToKeys, listenToSearch, listenToFilter, listenToButtons, listenToPointer].forEach((listen) => listen());
  window.addEventListener("popstate", () => run(restore, "address"));
  prefersDark.addEventListener("change", () => run(() => {}, "layout"));
  new ResizeObserver(() => run(() => {}, "layout")).observe(graph);
}
