// Each <template> is one phase of one block. A node is named by its id, in the graph and the text.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page should have #${id}`);
  return element;
}

/** @type {(root: ParentNode, selector: string) => (HTMLElement | SVGElement)[]} */
const all = (root, selector) => Array.from(root.querySelectorAll(selector));

const phases = Array.from(document.querySelectorAll("template"));
const functionMenu = byId("function", HTMLSelectElement);
const blockMenu = byId("block", HTMLSelectElement);
const search = byId("search", HTMLInputElement);
const changes = byId("changes", HTMLInputElement);
const graph = byId("graph", HTMLElement);
const text = byId("text", HTMLElement);
const nav = byId("phases", HTMLElement);

let current = 0;
let selected = "";
/** Empty while the page follows the system. */
let chosenTheme = "";
/** The node that was selected in each phase, so that stepping back retraces the steps. */
const trail = /** @type {Map<number, string>} */ (new Map());
const camera = { x: 0, y: 0, scale: 1 };

/** @type {(phase: number) => number} The phase whose picture this one shares. */
function pictureOf(phase) {
  while ("unchanged" in phases[phase].dataset) phase -= 1;
  return phase;
}

/** @type {(phase: number) => (HTMLElement | SVGElement)[]} */
const linesOf = (phase) => all(phases[pictureOf(phase)].content, ".lines div");

/** @type {(a: number, b: number) => boolean} */
const sameBlock = (a, b) => phases[a]?.dataset.block === phases[b]?.dataset.block;

/** @type {(id: string, from: number, to: number) => string} The same node, one phase away. */
function follow(id, from, to) {
  const lines = linesOf(to);
  if (id === "" || lines.some((line) => line.dataset.id === id)) return id;
  const sources = (/** @type {HTMLOrSVGElement | undefined} */ line) =>
    line?.dataset.from?.split(" ") ?? [];
  if (to > from) return lines.find((line) => sources(line).includes(id))?.dataset.id ?? "";
  return sources(linesOf(from).find((line) => line.dataset.id === id))[0] ?? "";
}

/** @type {(to: number) => void} Goes to another phase, and takes the selection along. */
function step(to) {
  if (!sameBlock(current, to)) return;
  const before = selected;
  let id = selected;
  for (let at = current; at !== to; at += Math.sign(to - at)) {
    const next = at + Math.sign(to - at);
    id = trail.get(next) ?? follow(id, at, next);
    trail.set(next, id);
  }
  show(to, id);
  if (before !== "" && id !== before) {
    report(id === "" ? `${before} has no counterpart here` : `followed ${before} to ${id}`);
  }
}

/** @type {(phase: number, id: string) => void} */
function show(phase, id) {
  const isNewPicture = !graph.firstChild || pictureOf(phase) !== pictureOf(current);
  current = phase;
  if (isNewPicture) {
    const [picture, ...lines] = Array.from(phases[pictureOf(phase)].content.children);
    graph.replaceChildren(picture.cloneNode(true));
    text.replaceChildren(...lines.map((part) => part.cloneNode(true)));
    const lineChanges = new Map(all(text, "[data-change]").map((it) => [it.dataset.id, it.dataset.change]));
    for (const node of all(graph, ".node")) {
      if (lineChanges.has(node.dataset.id)) node.dataset.change = lineChanges.get(node.dataset.id);
    }
    fit();
    markMatches();
  }
  showMenus();
  showChanges();
  select(id);
  if (isNewPicture) reveal();
}

function showMenus() {
  const here = phases[current].dataset;
  functionMenu.value = here.function ?? "";
  const firsts = phases.flatMap((it, at) =>
    it.dataset.function === here.function && !sameBlock(at - 1, at) ? [at] : []);
  blockMenu.replaceChildren(...firsts.map((at) => {
    const { name, line } = phases[at].dataset;
    return new Option(name || `at line ${line}`, String(at), false, sameBlock(at, current));
  }));
  nav.replaceChildren(...phases.flatMap(({ dataset }, at) => {
    if (!sameBlock(at, current)) return [];
    const button = document.createElement("button");
    button.textContent = dataset.phase ?? "";
    button.title = `line ${dataset.line}${"unchanged" in dataset ? ", changed nothing" : ""}`;
    button.classList.toggle("unchanged", "unchanged" in dataset);
    button.classList.toggle("failed", "failed" in dataset);
    button.setAttribute("aria-current", String(at === current));
    button.addEventListener("click", () => step(at));
    return [button];
  }));
}

function showChanges() {
  document.body.classList.toggle("show-changes", changes.checked && pictureOf(current) === current);
}

/** @type {(message: string) => void} */
function report(message) {
  const { line, failed } = phases[current].dataset;
  const parts = [`line ${line}`, failed ? `LLVM could not select ${failed}` : "", message];
  byId("status", HTMLElement).textContent = parts.filter(Boolean).join(" · ");
}

/** @type {(id: string) => void} Highlights a node, its operands and its users. */
function select(id) {
  selected = id;
  const wires = all(graph, "[data-def]");
  const operands = wires.filter((wire) => wire.dataset.user === id);
  const operandIds = new Set(operands.map((wire) => wire.dataset.def));
  const userIds = new Set(wires.filter((it) => it.dataset.def === id).map((it) => it.dataset.user));
  for (const node of all(document, "main [data-id]")) {
    node.classList.toggle("selected", node.dataset.id === id);
    node.classList.toggle("operand", operandIds.has(node.dataset.id));
    node.classList.toggle("user", userIds.has(node.dataset.id));
  }
  // An operand's wire is its branch, and its trunk down to there.
  const depths = new Map(operands.map(({ dataset: it }) => [`${it.def}:${it.port}`, Number(it.layer)]));
  for (const wire of wires) {
    const { def, port, layer, user } = wire.dataset;
    const isTrunk = user === undefined && Number(layer) < (depths.get(`${def}:${port}`) ?? 0);
    wire.classList.toggle("lit", def === id || user === id || isTrunk);
  }
  graph.classList.toggle("has-selection", id !== "");
  text.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  report("");
  saveLink();
}

/** @type {(id: string) => void} Selects a node afresh. */
function choose(id) {
  trail.clear();
  trail.set(current, id);
  select(id);
}

/** @type {(phase: number) => void} Opens a block, on its failing node if that is the phase. */
function open(phase) {
  trail.clear();
  show(phase, phases[phase].dataset.failed ?? "");
}

/** @type {() => string[]} An id or a whole opcode matches exactly, and other text anywhere after the `=`. */
function markMatches() {
  const query = search.value.trim().toLowerCase();
  const isId = /^(t\d+|0x[0-9a-f]+)$/.test(query);
  const matches = all(text, ".lines div").filter(({ dataset, textContent: line }) =>
    isId ? dataset.id === query : query !== "" && line?.slice(line.indexOf("=")).toLowerCase().includes(query));
  const named = matches.filter((line) => line.textContent?.toLowerCase().match(/= ([^ <,]+)/)?.[1] === query);
  const ids = (named.length > 0 ? named : matches).map((line) => line.dataset.id ?? "");
  const found = new Set(ids);
  for (const node of all(document, "main [data-id]")) {
    node.classList.toggle("found", found.has(node.dataset.id ?? ""));
  }
  byId("found", HTMLElement).textContent = query === "" ? "" : `${ids.length} found`;
  return ids;
}

/** @type {(ids: string[], by: number) => void} */
function chooseNext(ids, by) {
  if (ids.length === 0) return;
  const at = ids.indexOf(selected);
  choose(ids.at(at < 0 ? Math.min(by, 0) : (at + by) % ids.length) ?? "");
  reveal();
}

function moveCamera() {
  const { x, y, scale } = camera;
  graph.querySelector("g")?.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function fit() {
  const { dataset } = all(graph, "svg")[0];
  const [width, height] = [Number(dataset.width), Number(dataset.height)];
  camera.scale = Math.min(graph.clientWidth / width, graph.clientHeight / height, 1.3);
  camera.x = (graph.clientWidth - width * camera.scale) / 2;
  camera.y = (graph.clientHeight - height * camera.scale) / 2;
  moveCamera();
}

/** @type {(factor: number, x?: number, y?: number) => void} */
function zoom(factor, x = graph.clientWidth / 2, y = graph.clientHeight / 2) {
  const ratio = Math.min(Math.max(camera.scale * factor, 0.001), 4) / camera.scale;
  camera.x = x - (x - camera.x) * ratio;
  camera.y = y - (y - camera.y) * ratio;
  camera.scale *= ratio;
  moveCamera();
}

/** Brings the selected node into view, at a size that can be read. */
function reveal() {
  const node = graph.querySelector(".selected");
  if (!node) return;
  const isTiny = camera.scale < 0.5;
  if (isTiny) zoom(0.9 / camera.scale);
  const [box, frame] = [node.getBoundingClientRect(), graph.getBoundingClientRect()];
  const isInside = box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
  if (isInside && !isTiny) return;
  camera.x += (frame.left + frame.right - box.left - box.right) / 2;
  camera.y += (frame.top + frame.bottom - box.top - box.bottom) / 2;
  moveCamera();
  saveLink();
}

function saveLink() {
  const view = [camera.x, camera.y, camera.scale].map((number) => Number(number.toPrecision(5)));
  const link = new URLSearchParams({ dag: phases[current].dataset.index ?? "", view: view.join("_") });
  if (selected !== "") link.set("node", selected);
  if (changes.checked) link.set("changes", "1");
  if (chosenTheme !== "") link.set("theme", chosenTheme);
  // Each DAG that is opened gets an entry in the history, so that Back returns to the one before.
  const before = new URLSearchParams(location.hash.slice(1)).get("dag");
  const hasMoved = before !== link.get("dag") && phases.some((it) => it.dataset.index === before);
  history[hasMoved ? "pushState" : "replaceState"](null, "", `#${link}`);
}

function restoreLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  chosenTheme ||= link.get("theme") ?? "";
  showTheme();
  const phase = phases.findIndex((it) => it.dataset.index === link.get("dag"));
  if (phase < 0) return open(Math.max(phases.findIndex((it) => it.dataset.failed), 0));
  changes.checked = link.has("changes");
  trail.clear();
  show(phase, link.get("node") ?? "");
  const [x, y, scale] = (link.get("view") ?? "").split("_").map(Number);
  if (scale > 0 && Number.isFinite(x + y + scale)) Object.assign(camera, { x, y, scale });
  moveCamera();
  saveLink();
}

function showTheme() {
  const isDark = chosenTheme === "" ? matchMedia("(prefers-color-scheme: dark)").matches : chosenTheme === "dark";
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
}

/** @type {(event: Event) => string} */
const idAt = ({ target }) =>
  (target instanceof Element && target.closest("[data-id]")?.getAttribute("data-id")) || "";

function listenToPointer() {
  let travelled = 0;
  graph.addEventListener("pointerdown", () => (travelled = 0));
  graph.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    travelled += Math.hypot(event.movementX, event.movementY);
    camera.x += event.movementX;
    camera.y += event.movementY;
    moveCamera();
  });
  graph.addEventListener("click", (event) => (travelled < 4 ? choose(idAt(event)) : saveLink()));
  let pause = 0;
  graph.addEventListener("wheel", (event) => {
    event.preventDefault();
    const frame = graph.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 500), event.clientX - frame.left, event.clientY - frame.top);
    // Browsers limit how often the address may change.
    if (pause === 0) saveLink();
    clearTimeout(pause);
    pause = window.setTimeout(() => {
      pause = 0;
      saveLink();
    }, 200);
  }, { passive: false });
  text.addEventListener("click", (event) => {
    choose(idAt(event));
    reveal();
  });
}

function listenToControls() {
  const everyId = () => all(text, ".lines div").map((line) => line.dataset.id ?? "");
  const toggleTheme = () => {
    chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    showTheme();
    saveLink();
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => step(current - 1),
    ArrowRight: () => step(current + 1),
    ArrowUp: () => chooseNext(everyId(), -1),
    ArrowDown: () => chooseNext(everyId(), 1),
    Escape: () => choose(""),
    "/": () => search.select(),
    "+": () => zoom(1.25),
    "=": () => zoom(1.25),
    "-": () => zoom(0.8),
    c: () => changes.click(),
    f: fit,
    t: toggleTheme,
  };
  document.addEventListener("keydown", (event) => {
    // A menu keeps the keys that choose in it, which left and right need not be.
    const isChoosing = event.target instanceof HTMLSelectElement && !["ArrowLeft", "ArrowRight"].includes(event.key);
    const isTyping = event.target === search || isChoosing;
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
    saveLink();
  });
  search.addEventListener("input", () => chooseNext(markMatches().slice(0, 1), 0));
  search.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") chooseNext(markMatches(), shiftKey ? -1 : 1);
    if (key === "Escape") search.blur();
  });
  changes.addEventListener("change", () => {
    showChanges();
    saveLink();
  });
  functionMenu.addEventListener("change", () =>
    open(phases.findIndex((it) => it.dataset.function === functionMenu.value)));
  blockMenu.addEventListener("change", () => open(Number(blockMenu.value)));
  byId("fit", HTMLElement).addEventListener("click", () => {
    fit();
    saveLink();
  });
  byId("theme", HTMLElement).addEventListener("click", toggleTheme);
  window.addEventListener("hashchange", restoreLink);
}

showTheme();
if (phases.length > 0) {
  const functions = new Set(phases.map((it) => it.dataset.function ?? ""));
  functionMenu.replaceChildren(...Array.from(functions, (name) => new Option(name || "(unknown)", name)));
  listenToPointer();
  listenToControls();
  restoreLink();
}
