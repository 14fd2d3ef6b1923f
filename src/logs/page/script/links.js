// The links and lists that the panel is made of.

import { hashOf } from "./address.js";
import { html } from "./dom.js";
/** @import { Child } from "./dom.js" */
/** @import { Target } from "./state.js" */

/** Of a longer list of operands, users or lines, the panel says only how many more there are. */
export const MAX_ITEMS = 500;

/** @type {(target: Target | undefined, text: string) => Child} */
export const linkTo = (target, text) => (target ? html("a", { href: hashOf(target) }, text) : text);

/** @type {<T>(name: string, heading: string, items: T[], item: (item: T, at: number) => HTMLElement) => Child[]} */
export const section = (name, heading, items, item) => {
  const more = items.length > MAX_ITEMS && html("li", {}, `and ${items.length - MAX_ITEMS} more`);
  return items.length === 0 ? [] : [html("h3", {}, heading), html("ul", { class: name }, ...items.slice(0, MAX_ITEMS).map(item), more)];
};
