// Bringing every part of the page up to date.

import { hashOf } from "./address.js";
import { drawBlocks } from "./blocks.js";
import { blockName, contents, functionName } from "./data.js";
import { byId, classes, counted, fill, html, part, press } from "./dom.js";
import { drawGraph } from "./graph.js";
import { drawLines } from "./lines.js";
import { drawOverview } from "./overview.js";
import { drawPanel } from "./panel.js";
import { state, view } from "./state.js";

/** LLVM has at most ten phases. Of a longer history, so many are offered on each side of this one. */
const NEAR_PHASES = 10;

export const prefersDark = matchMedia("(prefers-color-scheme: dark)");
export const isDark = () => (state.theme === "" ? prefersDark.matches : state.theme === "dark");

function drawPhases() {
  const { block, listing } = view;
  const first = Math.max(view.at - NEAR_PHASES, 0);
  fill(part("phases"), block.phases.slice(first, view.at + NEAR_PHASES + 1).map((phase, offset) => {
    const dag = listing.dags[first + offset];
    const failed = phase.failed || contents.failures.some(({ target, isError, inputs }) =>
      target?.dag === dag && (inputs || (isError && target.node)));
    const attributes = {
      href: hashOf({ dag }),
      class: classes({ unchanged: phase.isUnchanged, failed }),
      title: `line ${phase.line}, ${phase.isUnchanged ? "changed nothing" : counted(phase.changes?.length ?? 0, "change")}`,
      "aria-current": dag === state.dag,
    };
    return html("a", attributes, block.stages[phase.stage]);
  }));
}

/** What is around the graph. It can change the graph's size, so the camera is set after it. */
export function drawControls() {
  const { listing, phase } = view;
  const rewrites = phase.rewrites?.length ?? 0;
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  fill(part("place"), [`${functionName(listing)} ${listing.name && blockName(listing)}`, html("small", {}, `line ${phase.line} of ${document.title}`)]);
  drawPhases();
  part("changes").setAttribute("aria-pressed", String(state.showsChanges));
  part("list-toggle").setAttribute("aria-pressed", String(!part("blocks").hidden));
  const hasRewrites = view.block.phases.some((other) => other.rewrites?.length);
  for (const id of ["previous", "next"]) byId(id, HTMLButtonElement).disabled = !hasRewrites;
  part("rewrite").textContent = view.rewrite ? `${state.rewrite} of ${rewrites}` : counted(rewrites, "rewrite");
  part("rewrite").setAttribute("aria-pressed", String(state.rewrite > 0));
  byId("rewrite", HTMLButtonElement).disabled = rewrites === 0;
  press("depth", state.depth);
}

export function drawContent() {
  drawGraph();
  drawOverview();
  drawPanel();
  drawLines();
  drawBlocks();
}

/** @type {() => () => void} Notes which link has the focus. The result gives it to the link that is in its place by then. */
export function noteFocus() {
  const link = document.activeElement;
  const area = link instanceof HTMLAnchorElement && link.closest("#phases, #panel");
  if (!(area instanceof HTMLElement) || !link) return () => {};
  const list = link.closest("ul")?.className;
  const siblings = () => Array.from(area.querySelectorAll(list ? `.${list} a` : "a"));
  const at = siblings().indexOf(link);
  return () => {
    if (link.isConnected) return;
    const heir = siblings()[at] ?? siblings().at(-1);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
    if (document.activeElement !== heir) area.focus();
  };
}
