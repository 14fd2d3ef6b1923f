// What the panel says of crashes and miscompiles.

import { contents } from "./data.js";
import { html } from "./dom.js";
import { MAX_ITEMS, linkTo, section } from "./links.js";
import { state, view } from "./state.js";
/** @import { Failure } from "./data.js" */
/** @import { Child } from "./dom.js" */

/** @type {(text: string) => HTMLElement} A browser would break an option such as `-C` after its hyphen. */
const finding = (text) =>
  html("li", {}, ...text.split(/(?<= )(-\S+)/).map((piece, at) => (at % 2 ? html("span", { class: "option" }, piece) : piece)));

/** @type {(failure: Failure) => HTMLElement} */
function describeFailure({ line, message, details, tree, sections, target, links, isMismatch }) {
  // It makes way once the reader looks at something else. The values of a miscompile need their inputs.
  const isOpen = isMismatch
    ? view.whole.boxes.some((box) => box.card.value) && !view.selected
    : (target?.dag ?? state.dag) === state.dag && !view.rewrite && [target?.node, ""].includes(state.node);
  return html("details", { class: "failure", ...(isOpen && { open: "" }) },
    html("summary", {}, html("h2", {}, message)),
    html("p", {}, target?.node && linkTo(target, target.node), " ", html("small", {}, `Line ${line}`)),
    html("dl", {}, ...details.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)])),
    ...section("places", "Go to", links, (link) => html("li", { class: "near", title: link.text }, linkTo(link.target, link.text))),
    ...sections.flatMap(({ name, heading, items }) => section(name, heading, items, finding)),
    tree && html("h3", {}, "The node, and each of its operands once"),
    tree && html("pre", {}, tree));
}

/** @type {() => Child[]} Those of this block in full, and a link to each of the others. */
export function describeFailures() {
  const isHere = (/** @type {Failure} */ { target }) => !target || view.listing.dags.includes(target.dag);
  const link = (/** @type {Failure} */ { target, line, message }) => html("li", {}, linkTo(target, `Line ${line}: ${message}`));
  const elsewhere = section("", "Failures in other blocks", contents.failures.filter((failure) => !isHere(failure)), link);
  const own = contents.failures.filter(isHere).slice(0, MAX_ITEMS).map(describeFailure);
  return [...own, elsewhere.length > 0 && html("section", { class: "failure" }, ...elsewhere)];
}
