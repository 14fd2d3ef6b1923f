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

/** @type {(lane: string) => string[]} The bits of a lane, lowest first, with `?` for an undefined one. */
function bitsOf(lane) {
  const digits = lane.slice(2).match(/\[.*?]|./g) ?? [];
  const spelled = digits.map((digit) => digit.length > 1 ? digit.slice(1, -1) : digit === "?" ? "????" : parseInt(digit, 16).toString(2).padStart(4, "0"));
  return Array.from(spelled.join("")).reverse();
}

/** @type {(before: string, after?: string) => boolean} Whether an old lane's text allows the new one's. */
function allows(before, after = "") {
  if (before === "poison" || before === after || (before === "undef" && after !== "poison")) return true;
  if (![before, after].every((lane) => lane.startsWith("0x"))) return false;
  const [was, is] = [before, after].map(bitsOf);
  return [...was, ...is].every((_, at) => ["?", is[at] ?? "0"].includes(was[at] ?? "0"));
}

/** @type {(output: Failure["outputs"][0]) => HTMLElement} A row for each lane, with the old value beside the new. */
function describeOutput([name, ...values]) {
  const [before, after] = values.map((value) => (value.includes(" ") ? [value] : value.split(",")));
  const lanes = before.length === after.length ? before.map((lane, at) => [lane, after[at]]) : [values];
  return html("table", { class: "lanes" },
    html("tr", {}, ...[name, "was", "and is"].map((text) => html("th", {}, text))),
    ...lanes.map(([was, is], at) => html("tr", { class: allows(was, is) ? "" : "differs" },
      ...[`${allows(was, is) ? "" : "≠ "}${lanes.length > 1 ? `[${at}]` : ""}`, was, is].map((text) => html("td", {}, text)))));
}

/** @type {(failure: Failure) => HTMLElement} */
function describeFailure(failure) {
  const { line, message, details, tree, sections, target, links, inputs, outputs } = failure;
  // It makes way once the reader looks at something else.
  const isOpen = inputs
    ? view.fault === failure && !view.selected
    : (target?.dag ?? state.dag) === state.dag && !view.rewrite && [target?.node, ""].includes(state.node);
  const rows = inputs ? [...details, ["For", inputs]] : details;
  return html("details", { class: "failure", ...(isOpen && { open: "" }) },
    html("summary", {}, html("h2", {}, message)),
    html("p", {}, target?.node && linkTo(target, target.node), " ", html("small", {}, `Line ${line}`)),
    html("dl", {}, ...rows.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)])),
    ...outputs.slice(0, MAX_ITEMS).map(describeOutput),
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
  const counts = ["differs", "proved", "sampled", "partial", "unchecked"].map((kind) => `${kind} ${contents.tally?.[kind] ?? 0}`);
  const tally = contents.tally && html("p", { id: "tally" }, html("small", {}, `Pairs of dumps on this page: ${counts.join(", ")}.`));
  return [tally, ...own, elsewhere.length > 0 && html("section", { class: "failure" }, ...elsewhere)];
}
